//===- PackageFuzzer.cpp - Loads packages and asks about their shapes -----===//

#include "Fuzzer.h"
#include "ingot-c/runtime.h"
#include "ingot/Package/Package.h"

using namespace ingot;
using fuzz::require;

/// Makes the header's length and checksum right, so that the rest is read.
static void seal(std::vector<uint8_t> &file) {
  constexpr size_t lengthOffset = 16, headerBytes = 32;
  uint64_t length = file.size();
  if (length < headerBytes)
    return;
  std::memcpy(&file[lengthOffset], &length, sizeof(length));
  package::updateChecksum(file);
}

static void askForShapes(const IngotPackage *loaded, size_t index,
                         int64_t IngotSizeInfo::*bound) {
  const IngotFunctionInfo &function =
      ingotPackageGetInfo(loaded)->functions[index];
  std::vector<int64_t> sizes(function.numSizes);
  for (size_t i = 0; i < sizes.size(); ++i)
    sizes[i] = function.sizes[i].*bound;
  for (size_t i = 0; i < function.numResults; ++i) {
    std::vector<int64_t> shape(function.results[i].rank);
    (void)ingotPackageGetResultShape(loaded, index, i, sizes.data(),
                                     shape.data());
  }
  std::vector<std::vector<int64_t>> extents(function.numArguments);
  std::vector<IngotShape> shapes(extents.size());
  for (size_t i = 0; i < extents.size(); ++i) {
    extents[i].resize(function.arguments[i].rank);
    (void)ingotPackageGetArgumentShape(loaded, index, i, sizes.data(),
                                       extents[i].data());
    shapes[i] = {extents[i].size(), extents[i].data()};
  }
  (void)ingotPackageInferSizes(loaded, index, shapes.data(), shapes.size(),
                               sizes.data());
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::vector<uint8_t> file(data, data + size);
  seal(file);
  IngotPackage *loaded = nullptr;
  if (ingotPackageLoadMemory(file.data(), size, &loaded).code != IngotOk)
    return 0;
  for (size_t i = 0; i < ingotPackageGetInfo(loaded)->numFunctions; ++i)
    for (auto bound : {&IngotSizeInfo::min, &IngotSizeInfo::max})
      askForShapes(loaded, i, bound);
  ingotPackageRelease(loaded);

  package::Package first, second;
  std::vector<uint8_t> copy;
  require(!package::readPackage(file, first).failed() &&
              !package::writePackage(first, copy).failed() &&
              !package::readPackage(copy, second).failed() &&
              first.manifest == second.manifest,
          "the package changes when it is written again");
  return 0;
}
