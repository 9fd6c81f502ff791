//===- OutputFile.h - Writes a file completely or not at all --------------===//

#ifndef INGOT_COMPILER_OUTPUTFILE_H
#define INGOT_COMPILER_OUTPUTFILE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// Replaces the file at `path`, following links. Readers, and a failure at any
/// point, see either the old contents or the new. "-" is standard output.
llvm::Error writeOutputFile(llvm::StringRef path, llvm::StringRef contents);

/// The same, for contents in several pieces.
llvm::Error writeOutputPieces(llvm::StringRef path,
                              llvm::ArrayRef<llvm::StringRef> pieces);

} // namespace ingot

#endif // INGOT_COMPILER_OUTPUTFILE_H
