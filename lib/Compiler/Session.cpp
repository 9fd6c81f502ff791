//===- Session.cpp - Parses programs and prints diagnostics ---------------===//

#include "ingot/Compiler/Compiler.h"
#include "ingot/Compiler/Registration.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace ingot;

Session::Session(raw_ostream &diagnostics)
    : handler(sources, &context, diagnostics) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  // The source line says more to a user than the operation's generic form.
  context.printOpOnDiagnostic(false);
}

OwningOpRef<ModuleOp> Session::parseFile(StringRef path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file) {
    emitError(UnknownLoc::get(&context))
        << "cannot read '" << path << "': " << file.getError().message();
    return nullptr;
  }
  return parseString((*file)->getBuffer(), (*file)->getBufferIdentifier());
}

OwningOpRef<ModuleOp> Session::parseString(StringRef source, StringRef name) {
  source.consume_front("\xEF\xBB\xBF"); // A byte order mark.
  unsigned id = sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(source, name), SMLoc());
  return parseSourceString<ModuleOp>(sources.getMemoryBuffer(id)->getBuffer(),
                                     &context, name);
}
