//===- Session.cpp - Parses programs and prints diagnostics ---------------===//

#include "ingot/Compiler/Compiler.h"
#include "ingot/Compiler/Registration.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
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

namespace {
struct Flaw {
  const char *place;
  std::string message;
};
} // namespace

/// Finds what MLIR's parser would crash on, or refuse without naming a
/// character that the user may be unable to see.
static std::optional<Flaw> findFlaw(StringRef source) {
  int depth = 0;
  for (size_t i = 0; i < source.size(); ++i) {
    StringRef rest = source.drop_front(i);
    if (rest.starts_with("//")) {
      i += std::min(rest.find_first_of("\r\n"), rest.size());
    } else if (rest.starts_with("->")) {
      ++i;
    } else if (source[i] == '"') {
      for (++i; i < source.size() && source[i] != '"'; ++i)
        i += source[i] == '\\';
    } else if (StringRef(")]}>").contains(source[i])) {
      depth = std::max(depth - 1, 0);
    } else if (StringRef("([{<").contains(source[i]) && ++depth > maxNesting) {
      return Flaw{
          rest.begin(),
          llvm::formatv("brackets nest more than {0} deep", maxNesting)};
    } else if (source[i] == '\033') {
      return Flaw{rest.begin(), "unexpected escape code; save the program "
                                "without a terminal's colours"};
    } else if (!llvm::isASCII(source[i])) {
      return Flaw{
          rest.begin(),
          "unexpected character that is not ASCII, such as a no-break space or "
          "a curly quote; only strings and comments may hold one"};
    }
  }
  return std::nullopt;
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
  // PowerShell's redirection writes UTF-16.
  std::string converted;
  ArrayRef<char> bytes(source.data(), source.size());
  if (llvm::hasUTF16ByteOrderMark(bytes) &&
      llvm::convertUTF16ToUTF8String(bytes, converted))
    source = converted;
  source.consume_front("\xEF\xBB\xBF"); // A byte order mark.
  unsigned id = sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(source, name), SMLoc());
  source = sources.getMemoryBuffer(id)->getBuffer();
  if (std::optional<Flaw> flaw =
          isBytecode({source, name}) ? std::nullopt : findFlaw(source)) {
    auto [line, column] =
        sources.getLineAndColumn(SMLoc::getFromPointer(flaw->place), id);
    emitError(FileLineColLoc::get(&context, name, line, column))
        << flaw->message;
    return nullptr;
  }
  return parseSourceString<ModuleOp>(source, ParserConfig(&context, verify),
                                     name);
}
