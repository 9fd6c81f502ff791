//===- ingot-lsp-server.cpp - Serves editors of Ingot programs ------------===//

#include "ingot/Compiler/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  ingot::registerDialects(registry);
  return failed(mlir::MlirLspServerMain(argc, argv, registry));
}
