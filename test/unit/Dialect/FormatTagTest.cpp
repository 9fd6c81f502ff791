//===- FormatTagTest.cpp - Reading format tags, and their maps ------------===//

#include "ingot/Dialect/Ingot/IR/FormatTag.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace ingot;
using Sizes = SmallVector<int64_t>;

static std::string read(StringRef text, unsigned rank) {
  llvm::Expected<FormatTag> tag = FormatTag::parse(text, rank);
  return tag ? tag->str() : toString(tag.takeError());
}

TEST(FormatTag, ExpandsShorthandsAndNames) {
  const std::tuple<StringRef, unsigned, StringRef> cases[] = {
      {"abx", 4, "abcd"},
      {"axb", 5, "acdeb"},
      {"xba", 4, "cdba"},
      {"abx", 1, "a"},
      {"x", 1, "a"},
      {"aBx16b", 1, "a"},
      {"aBCx4b4c", 5, "aBCde4b4c"},
      {"nc", 2, "ab"},
      {"nhwc", 4, "acdb"},
      {"chwn", 4, "bcda"},
      {"hwio", 4, "cdba"},
      {"hwigo", 5, "decab"},
      {"nChw16c", 4, "aBcd16b"},
      {"gOIhw4i16o4i", 5, "aBCde4c16b4c"},
      {"ntc", 3, "bac"},
      {"ldnc", 4, "abcd"},
      {"ldgoi", 5, "abdec"}};
  for (auto [text, rank, expected] : cases)
    EXPECT_EQ(read(text, rank), expected) << text.str();
}

TEST(FormatTag, NamesWhatIsWrong) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "names 0 dimensions, but the shape has 3"},
      {"ab", "names 2 dimensions, but the shape has 3"},
      {"abb", "has 'b' twice"},
      {"abz", "has the unknown dimension 'z'"},
      {"aBc", "has 'B' in upper case, but no block for it"},
      {"abc8b", "has a block of 'b', which needs 'B' before it"},
      {"aBc0b", "has '0b' where a block such as 16b belongs"},
      {"aBc8b4", "has '4' where a block such as 16b belongs"},
      {"aBc256b256b", "has blocks of more than 16384 elements"}};
  for (const auto &[text, cause] : cases)
    EXPECT_EQ(read(text, 3),
              (llvm::Twine("the format tag '") + text + "' " + cause).str());
  EXPECT_EQ(read("abx", 13),
            "the format tag 'abx' needs a shape of 1 to 12 dimensions, not 13");
}

TEST(FormatTag, RepeatedBlocksPutTheHighDigitFirst) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  FormatTag tag = llvm::cantFail(FormatTag::parse("ABc4b2a3b", 3));
  Sizes shape = {3, 13, 2};
  EXPECT_EQ(tag.getPaddedShape(shape), (Sizes{4, 24, 2}));
  EXPECT_TRUE(tag.hasPadding(shape));
  Sizes physical = tag.getPhysicalShape(shape);
  EXPECT_EQ(physical, (Sizes{2, 2, 2, 4, 2, 3}));

  AffineMap toPhysical = tag.getPhysicalMap(&context);
  EXPECT_EQ(toPhysical.compose(Sizes{1, 19, 1}), (Sizes{0, 1, 1, 2, 1, 1}));
  for (int64_t offset : llvm::seq(computeProduct(physical))) {
    Sizes at = delinearize(offset, computeStrides(physical));
    EXPECT_EQ(toPhysical.compose(tag.getLogicalMap(&context).compose(at)), at);
  }
}
