//===- OutputFile.cpp - Writes a file completely or not at all ------------===//

#include "ingot/Compiler/OutputFile.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Process.h"

using namespace llvm;

// llvm::writeToOutput would abort on a full disk, and replace a pipe or a link.

static Error write(raw_fd_ostream &stream, ArrayRef<StringRef> pieces) {
  for (StringRef piece : pieces)
    stream << piece;
  stream.flush();
  std::error_code code = stream.error();
  stream.clear_error();
  return errorCodeToError(code);
}

Error ingot::writeOutputFile(StringRef path, StringRef contents) {
  return writeOutputPieces(path, contents);
}

Error ingot::writeOutputPieces(StringRef path, ArrayRef<StringRef> pieces) {
  if (path == "-" ||
      (sys::fs::exists(path) && !sys::fs::is_regular_file(path))) {
    std::error_code code;
    raw_fd_ostream stream(path, code);
    return code ? errorCodeToError(code) : write(stream, pieces);
  }

  SmallString<128> target;
  if (sys::fs::real_path(path, target))
    target = path;
  // TempFile would take a '%' in the path for a placeholder.
  std::string partial =
      (target + ".part" + Twine(sys::Process::GetRandomNumber())).str();
  std::error_code code;
  raw_fd_ostream stream(partial, code, sys::fs::CD_CreateNew);
  if (code)
    return errorCodeToError(code);
  FileRemover removePartial(partial);
  if (Error error = write(stream, pieces))
    return error;
  return errorCodeToError(sys::fs::rename(partial, target));
}
