//===- Text.h - Reads text as people's programs save it -------------------===//

#ifndef INGOT_SUPPORT_TEXT_H
#define INGOT_SUPPORT_TEXT_H

#include "llvm/Support/JSON.h"

#include <string>

namespace ingot {

/// Returns a file's text in UTF-8, without a byte order mark. The mark may also
/// be that of UTF-16, which PowerShell's redirection writes.
std::string decodeText(llvm::StringRef bytes);

/// Unlike llvm::json::parse, refuses what would overflow the stack.
llvm::Expected<llvm::json::Value> parseJSON(llvm::StringRef text);

} // namespace ingot

#endif // INGOT_SUPPORT_TEXT_H
