//===- SourceText.h - Checks text before MLIR parses it -------------------===//

#ifndef INGOT_COMPILER_SOURCETEXT_H
#define INGOT_COMPILER_SOURCETEXT_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace ingot {

struct Flaw {
  /// Points into the text.
  const char *place;
  std::string message;
};

/// Finds what MLIR's parser would crash or spend minutes on, or refuse without
/// naming a character that the user may be unable to see. The text may have
/// `maxOps` ops with results. Bytecode is not looked at.
std::optional<Flaw> findFlaw(llvm::StringRef text, size_t maxOps = SIZE_MAX);

} // namespace ingot

#endif // INGOT_COMPILER_SOURCETEXT_H
