//===- ingot-opt.cpp - Runs Ingot's passes on IR --------------------------===//

#include "ingot/Compiler/Registration.h"
#include "ingot/Compiler/SourceText.h"
#include "ingot/Support/Text.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ToolOutputFile.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

/// Reads a program as the compiler does. Returns null after an error.
static std::unique_ptr<MemoryBuffer> readSource(StringRef path) {
  std::string error;
  std::unique_ptr<MemoryBuffer> file = mlir::openInputFile(path, &error);
  if (!file) {
    WithColor::error() << error << "\n";
    return nullptr;
  }
  file = MemoryBuffer::getMemBufferCopy(ingot::decodeText(file->getBuffer()),
                                        file->getBufferIdentifier());
  std::optional<ingot::Flaw> flaw = ingot::findFlaw(file->getBuffer());
  if (!flaw)
    return file;
  SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(file), SMLoc());
  sources.PrintMessage(SMLoc::getFromPointer(flaw->place), SourceMgr::DK_Error,
                       flaw->message);
  return nullptr;
}

static bool run(StringRef input, StringRef output,
                mlir::DialectRegistry &registry) {
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  std::unique_ptr<MemoryBuffer> source =
      config.shouldShowDialects() || config.shouldListPasses()
          ? MemoryBuffer::getMemBuffer("")
          : readSource(input);
  if (!source)
    return false;
  std::string error;
  std::unique_ptr<ToolOutputFile> file = mlir::openOutputFile(output, &error);
  if (!file) {
    WithColor::error() << error << "\n";
    return false;
  }
  if (failed(
          mlir::MlirOptMain(file->os(), std::move(source), registry, config)))
    return false;
  file->keep();
  return true;
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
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
             run(input, output, registry);
  return ran ? 0 : 2;
}
