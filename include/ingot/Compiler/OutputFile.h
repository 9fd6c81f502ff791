//===- OutputFile.h - Writes a file completely or not at all --------------===//

#ifndef INGOT_COMPILER_OUTPUTFILE_H
#define INGOT_COMPILER_OUTPUTFILE_H

#include "llvm/Support/Error.h"

namespace ingot {

/// Replaces the file at `path`, following links. Readers, and a failure at any
/// point, see either the old contents or the new. "-" is standard output.
llvm::Error writeOutputFile(llvm::StringRef path, llvm::StringRef contents);

} // namespace ingot

#endif // INGOT_COMPILER_OUTPUTFILE_H
