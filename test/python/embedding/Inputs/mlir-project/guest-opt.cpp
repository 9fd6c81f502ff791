//===- guest-opt.cpp - Another project's tool, with Ingot's dialects ------===//

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;

namespace {
#include "Patterns.inc"

struct SquarePass : PassWrapper<SquarePass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SquarePass)
  StringRef getArgument() const override { return "square"; }
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateWithGenerated(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<ingot::IngotDialect, ingot::tile::TileDialect,
                  func::FuncDialect>();
  ingot::registerFusionPasses();
  PassRegistration<SquarePass>();
  return asMainReturnCode(MlirOptMain(argc, argv, "guest-opt", registry));
}
