//===- Session.cpp - Parses programs and prints diagnostics ---------------===//

#include "ingot/Compiler/Compiler.h"
#include "ingot/Compiler/Registration.h"
#include "ingot/Compiler/SourceText.h"
#include "ingot/Dialect/Ingot/IR/Limits.h"
#include "ingot/Support/Text.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace ingot;

Session::Session(raw_ostream &diagnostics)
    : handler(sources, &context, diagnostics) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  // The source line says more to a user than the operation's generic form.
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([&diagnostics](Diagnostic &error) {
    // The ops of an imported model have a node's name, and no source line.
    Location loc = error.getLocation();
    if (loc->findInstanceOf<FileLineColLoc>())
      return failure();
    llvm::WithColor::error(diagnostics);
    if (auto node = loc->findInstanceOf<NameLoc>())
      diagnostics << "at " << node.getName() << ": ";
    diagnostics << error << "\n";
    return success();
  });
}

static std::unique_ptr<llvm::MemoryBuffer> readFile(StringRef path,
                                                    MLIRContext *context) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (file)
    return std::move(*file);
  emitError(UnknownLoc::get(context))
      << "cannot read '" << path << "': " << file.getError().message();
  return nullptr;
}

std::unique_ptr<OnnxModel> Session::parseOnnxFile(StringRef path) {
  std::unique_ptr<llvm::MemoryBuffer> file = readFile(path, &context);
  return file ? OnnxModel::parse(*file, &context) : nullptr;
}

OwningOpRef<ModuleOp> Session::parseFile(StringRef path,
                                         const ImportOptions &options) {
  std::unique_ptr<llvm::MemoryBuffer> file = readFile(path, &context);
  return file ? parseContents(*file, options) : nullptr;
}

OwningOpRef<ModuleOp> Session::parseContents(llvm::MemoryBufferRef file,
                                             const ImportOptions &options) {
  StringRef name = file.getBufferIdentifier();
  if (isOnnxFile(name)) {
    std::unique_ptr<OnnxModel> model = OnnxModel::parse(file, &context);
    return model ? model->import(options) : nullptr;
  }
  if (!options.empty()) {
    emitError(UnknownLoc::get(&context))
        << "the options for precision, sizes, shapes and constants are for "
        << "ONNX models, and '" << name << "' does not end in .onnx";
    return nullptr;
  }
  return parseString(file.getBuffer(), name);
}

OwningOpRef<ModuleOp> Session::parseString(StringRef source, StringRef name,
                                           bool verify) {
  unsigned id = sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(decodeText(source), name), SMLoc());
  source = sources.getMemoryBuffer(id)->getBuffer();
  if (std::optional<Flaw> flaw = findFlaw(source, maxOps)) {
    auto [line, column] =
        sources.getLineAndColumn(SMLoc::getFromPointer(flaw->place), id);
    emitError(FileLineColLoc::get(&context, name, line, column))
        << flaw->message;
    return nullptr;
  }
  return parseSourceString<ModuleOp>(source, ParserConfig(&context, verify),
                                     name);
}
