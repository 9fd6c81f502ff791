//===- Session.cpp - Parses programs and prints diagnostics ---------------===//

#include "ingot/Compiler/Compiler.h"
#include "ingot/Compiler/Registration.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace ingot;

/// MLIR's parser recurses on brackets, and would overflow the stack.
constexpr int maxNesting = 256;

Session::Session(raw_ostream &diagnostics)
    : handler(sources, &context, diagnostics) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  // The source line says more to a user than the operation's generic form.
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([&diagnostics](Diagnostic &error) {
    if (!isa<UnknownLoc>(error.getLocation()))
      return failure();
    llvm::WithColor::error(diagnostics) << error << "\n";
    return success();
  });
}

/// Returns where the brackets of `source` first nest too deeply, or null.
static const char *findExcessNesting(StringRef source) {
  int depth = 0;
  for (size_t i = 0; i < source.size(); ++i) {
    StringRef rest = source.drop_front(i);
    if (rest.starts_with("//")) {
      i += std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("->")) {
      ++i;
    } else if (source[i] == '"') {
      for (++i; i < source.size() && source[i] != '"'; ++i)
        i += source[i] == '\\';
    } else if (StringRef(")]}>").contains(source[i])) {
      depth = std::max(depth - 1, 0);
    } else if (StringRef("([{<").contains(source[i]) && ++depth > maxNesting) {
      return rest.data();
    }
  }
  return nullptr;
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
  source = sources.getMemoryBuffer(id)->getBuffer();
  if (const char *excess = findExcessNesting(source)) {
    auto [line, column] =
        sources.getLineAndColumn(SMLoc::getFromPointer(excess), id);
    emitError(FileLineColLoc::get(&context, name, line, column))
        << "brackets nest more than " << maxNesting << " deep";
    return nullptr;
  }
  return parseSourceString<ModuleOp>(source, &context, name);
}
