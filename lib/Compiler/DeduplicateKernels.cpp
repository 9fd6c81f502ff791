//===- DeduplicateKernels.cpp - Keeps one of identical kernels ------------===//

#include "ingot/Compiler/Passes.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "ingot/Target/Kernel.h"

namespace ingot {
#define GEN_PASS_DEF_DEDUPLICATEKERNELSPASS
#include "ingot/Compiler/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Returns a hash that equivalent bodies share.
static llvm::hash_code hashBody(FunctionOpInterface kernel) {
  llvm::hash_code hash(0);
  kernel.getFunctionBody().walk([&](Operation *op) {
    hash =
        llvm::hash_combine(hash, OperationEquivalence::computeHash(
                                     op, OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

/// Erases the duplicates in `module`, and records what stands in for each.
static void eraseDuplicates(gpu::GPUModuleOp module,
                            DenseMap<Attribute, SymbolRefAttr> &replacements) {
  auto getReference = [&](FunctionOpInterface kernel) {
    return SymbolRefAttr::get(module.getNameAttr(),
                              FlatSymbolRefAttr::get(kernel));
  };
  // By their attributes, which include the signature, and their body's hash.
  DenseMap<std::pair<DictionaryAttr, size_t>, SmallVector<FunctionOpInterface>>
      kept;
  for (FunctionOpInterface kernel : getKernels(module)) {
    NamedAttrList attributes = kernel->getAttrDictionary();
    attributes.erase(SymbolTable::getSymbolAttrName());
    auto &similar =
        kept[{attributes.getDictionary(module.getContext()), hashBody(kernel)}];
    auto *original = llvm::find_if(similar, [&](FunctionOpInterface other) {
      return OperationEquivalence::isRegionEquivalentTo(
          &kernel.getFunctionBody(), &other.getFunctionBody(),
          OperationEquivalence::IgnoreLocations);
    });
    if (original == similar.end()) {
      similar.push_back(kernel);
      continue;
    }
    replacements[getReference(kernel)] = getReference(*original);
    kernel.erase();
  }
}

namespace {
struct DeduplicateKernels
    : ingot::impl::DeduplicateKernelsPassBase<DeduplicateKernels> {
  void runOnOperation() override {
    DenseMap<Attribute, SymbolRefAttr> replacements;
    for (auto module : getOperation().getOps<gpu::GPUModuleOp>())
      eraseDuplicates(module, replacements);
    getOperation().walk([&](tile::LaunchOp launch) {
      if (SymbolRefAttr original = replacements.lookup(launch.getKernel()))
        launch.setKernelAttr(original);
    });
  }
};
} // namespace
