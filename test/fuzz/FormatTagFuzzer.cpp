//===- FormatTagFuzzer.cpp - Reads format tags and uses their maps --------===//

#include "Fuzzer.h"
#include "ingot/Dialect/Ingot/IR/FormatTag.h"
#include "mlir/IR/MLIRContext.h"

using namespace mlir;
using ingot::FormatTag;
using ingot::fuzz::require;

/// The input is a byte for the rank, and the tag.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0)
    return 0;
  unsigned rank = data[0];
  std::optional<FormatTag> tag = llvm::expectedToOptional(FormatTag::parse(
      {reinterpret_cast<const char *>(data + 1), size - 1}, rank));
  if (!tag)
    return 0;
  require(llvm::expectedToOptional(FormatTag::parse(tag->str(), rank)) == tag,
          "the tag changes when it is printed");

  MLIRContext context(MLIRContext::Threading::DISABLED);
  SmallVector<int64_t> shape(rank, 37), last(rank, 36);
  SmallVector<int64_t> place(tag->getPhysicalMap(&context).compose(last));
  require(llvm::all_of_zip(place, tag->getPhysicalShape(shape), std::less()),
          "an element lies outside the physical shape");
  require(tag->getLogicalMap(&context).compose(place) == last,
          "the two maps are not each other's inverse");
  return 0;
}
