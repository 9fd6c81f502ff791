//===- ingot-opt.cpp - Runs Ingot's passes on IR --------------------------===//

#include "ingot/Compiler/Registration.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  ingot::registerDialects(registry);
  ingot::registerPasses();

  // MlirOptMain could parse the options too, but exits with 1 on a bad one.
  cl::opt<std::string> input(cl::Positional, cl::init("-"),
                             cl::desc("<input.mlir>"));
  cl::opt<std::string> output("o", cl::init("-"), cl::value_desc("file"),
                              cl::desc("The output file"));
  mlir::MlirOptMainConfig::registerCLOptions(registry);
  mlir::registerAsmPrinterCLOptions();
  mlir::registerMLIRContextCLOptions();
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();
  bool ran = cl::ParseCommandLineOptions(
                 argc, argv, "Runs Ingot's passes on IR\n", &errs()) &&
             succeeded(mlir::MlirOptMain(argc, argv, input, output, registry));
  return ran ? 0 : 2;
}
