//===- ingot-opt.cpp - Runs Ingot's passes on IR --------------------------===//

#include "ingot/Compiler/Registration.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  ingot::registerDialects(registry);
  ingot::registerPasses();
  return failed(mlir::MlirOptMain(argc, argv, "Ingot optimizer\n", registry))
             ? 2
             : 0;
}
