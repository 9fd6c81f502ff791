//===- Text.cpp - Reads text as people's programs save it -----------------===//

#include "ingot/Support/Text.h"

#include "llvm/Support/ConvertUTF.h"

using namespace llvm;

constexpr int maxJSONNesting = 64;

std::string ingot::decodeText(StringRef bytes) {
  // The conversion reads 16-bit words, so they must be aligned.
  std::string text = bytes.str(), converted;
  ArrayRef<char> aligned(text.data(), text.size());
  if (hasUTF16ByteOrderMark(aligned) &&
      convertUTF16ToUTF8String(aligned, converted))
    return converted;
  if (bytes.consume_front("\xEF\xBB\xBF"))
    return bytes.str();
  return text;
}

Expected<json::Value> ingot::parseJSON(StringRef text) {
  int64_t depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\')
      ++i;
    else if (text[i] == '"')
      inString = !inString;
    else if (!inString && (text[i] == ']' || text[i] == '}'))
      --depth;
    else if (!inString && (text[i] == '[' || text[i] == '{') &&
             ++depth > maxJSONNesting)
      return createStringError("brackets nest more than " +
                               Twine(maxJSONNesting) + " deep");
  }
  return json::parse(text);
}
