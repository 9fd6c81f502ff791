//===- FileTest.cpp - Tests of writing and reading package files ----------===//

#include "SamplePackage.h"

#include <gmock/gmock.h>

using namespace ingot::package;
using namespace ingot::package::sample;
using testing::ElementsAreArray;
using testing::HasSubstr;

static std::string getError(const std::vector<uint8_t> &file) {
  Package package;
  return readPackage(file, package).getMessage();
}

TEST(File, RoundTrips) {
  Package written = makePackage(), read;
  std::vector<uint8_t> file = serialize(written);
  ASSERT_EQ(readPackage(file, read).getMessage(), "");
  EXPECT_EQ(read.manifest.functions[0].sizes[0].max, maxRows);
  EXPECT_TRUE(read.manifest.functions[0].arguments[1].immutable);
  ASSERT_EQ(read.constants.size(), 2u);
  for (size_t i = 0; i < 2; ++i) {
    EXPECT_TRUE(std::ranges::equal(read.constants[i], written.constants[i]));
    EXPECT_EQ((read.constants[i].data() - file.data()) % blobAlignment, 0u);
  }
  EXPECT_THAT(serialize(read), ElementsAreArray(file));
}

TEST(File, RejectsEveryOtherLength) {
  std::vector<uint8_t> file = serialize(makePackage());
  for (size_t bytes = 0; bytes < file.size(); ++bytes)
    ASSERT_THAT(getError({file.begin(), file.begin() + bytes}),
                HasSubstr(bytes < 8 ? "not an Ingot package" : "cut off"));
  file.push_back(0);
  EXPECT_THAT(getError(file), HasSubstr("too long"));
}

TEST(File, NoticesEveryChangedByte) {
  std::vector<uint8_t> file = serialize(makePackage());
  for (size_t i = 0; i < file.size(); ++i)
    for (unsigned change = 1; change < 256; ++change) {
      file[i] ^= change;
      ASSERT_NE(getError(file), "") << "byte " << i << " ^ " << change;
      file[i] ^= change;
    }
}

TEST(File, ValidatesBehindAMatchingChecksum) {
  const std::vector<uint8_t> original = serialize(makePackage());
  size_t rejected = 0;
  for (size_t i = 0; i < original.size(); ++i) {
    std::vector<uint8_t> file = original;
    file[i] ^= 0x84;
    updateChecksum(file);
    Package package;
    if (readPackage(file, package).failed()) {
      ++rejected;
      continue;
    }
    // A change to a name or a number can leave a different, valid package.
    for (Bytes constant : package.constants)
      ASSERT_LE(constant.data() + constant.size(), file.data() + file.size());
    ASSERT_EQ(getError(serialize(package)), "") << "byte " << i;
  }
  EXPECT_GT(rejected, original.size() / 4);
}

TEST(File, SaysThatANewerVersionIsNewer) {
  std::vector<uint8_t> file = serialize(makePackage());
  file[8] = formatVersion + 1;
  EXPECT_THAT(getError(file), HasSubstr("newer than this runtime's version"));
}

TEST(File, WritesNothingForAnInvalidPackage) {
  std::vector<uint8_t> file = {7};
  EXPECT_TRUE(writePackage(makePackage({}), file).failed());
  EXPECT_EQ(file, std::vector<uint8_t>{7});
}
