//===- SourceText.cpp - Checks text before MLIR parses it -----------------===//
//
// MLIR recurses on brackets, on the operators of an affine expression, and on
// attributes and types, which aliases can nest without any bracket.
//
//===----------------------------------------------------------------------===//

#include "ingot/Compiler/SourceText.h"

#include "ingot/Dialect/Ingot/IR/Limits.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBufferRef.h"

using namespace llvm;
using namespace ingot;

constexpr size_t maxNesting = 256;
/// How many aliases one may stand for. Each can double the one before.
constexpr size_t maxExpansions = 1 << 16;
/// The lexer reads a list such as 1x2x3 again for each of its sizes.
constexpr size_t maxListedSizes = 256;
/// The time to convert a number grows with the cube of its length.
constexpr size_t maxDigits = 1024;

namespace {
class Scanner {
public:
  Scanner(StringRef text, size_t maxOps) : rest(text), maxOps(maxOps) {}

  std::optional<Flaw> scan();

private:
  struct Alias {
    size_t depth = 0, expansions = 1;
  };

  StringRef takeToken();
  /// These return what is wrong, if anything.
  std::string visit(StringRef token);
  std::string visitAlias(StringRef name);
  std::string nest(size_t depth);
  void endDefinition();

  StringRef rest, previous;
  size_t maxOps, numOps = 0, numOperators = 0, numSizes = 0, numCommas = 0;
  /// The brackets that are open.
  std::string open;
  StringMap<Alias> aliases;
  /// The alias that is being defined, if any, and what it holds so far.
  StringRef defined;
  Alias definition;
};
} // namespace

static bool isInName(char c) {
  return isAlnum(c) || c == '_' || c == '$' || c == '.';
}

/// A comment is a token, and so is each character of white space.
StringRef Scanner::takeToken() {
  size_t length = 1;
  char first = rest.front();
  if (rest.starts_with("//")) {
    length = rest.find_first_of("\r\n");
  } else if (rest.starts_with("->") || rest.starts_with("<=")) {
    length = 2;
  } else if (first == '"') {
    for (; length < rest.size() && rest[length] != '"'; ++length)
      length += rest[length] == '\\';
    ++length;
  } else if (rest.starts_with("0x") && rest.size() > 2 && isHexDigit(rest[2])) {
    length = rest.find_if_not(isHexDigit, 2);
  } else if (isDigit(first)) {
    length = rest.find_if_not(isDigit);
  } else if (first == '#' || first == '!' || first == '%' || first == '^') {
    length =
        rest.find_if_not([](char c) { return isInName(c) || c == '-'; }, 1);
  } else if (first != 'x' && isInName(first)) {
    length = rest.find_if_not(isInName);
  }
  StringRef token = rest.take_front(length);
  rest = rest.substr(length);
  return token;
}

void Scanner::endDefinition() {
  if (!defined.empty())
    aliases[std::exchange(defined, {})] = definition;
}

std::string Scanner::nest(size_t depth) {
  definition.depth = std::max(definition.depth, depth);
  if (depth > maxNesting)
    return formatv("brackets nest more than {0} deep", maxNesting);
  return {};
}

std::string Scanner::visitAlias(StringRef name) {
  if (open.empty() && rest.ltrim().starts_with("=")) {
    endDefinition();
    defined = name;
    definition = {};
    return {};
  }
  auto alias = aliases.find(name);
  if (alias == aliases.end())
    return {};
  if (!defined.empty())
    definition.expansions += alias->second.expansions;
  if (definition.expansions > maxExpansions)
    return formatv("{0} expands to more than {1} aliases", defined,
                   maxExpansions);
  return nest(open.size() + alias->second.depth);
}

std::string Scanner::visit(StringRef token) {
  char first = token.front();
  if (isDigit(first) && token.size() > maxDigits)
    return formatv("a number has more than {0} digits", maxDigits);
  if (token == "x" && ++numSizes > maxListedSizes)
    return formatv("a shape has a rank of more than {0}", maxListedSizes);
  if (is_contained({"+", "-", "*", "mod", "floordiv", "ceildiv"}, token) &&
      ++numOperators > maxOperators)
    return formatv("an expression has more than {0} operators", maxOperators);
  if (token == "=" && previous.starts_with("%") && ++numOps > maxOps)
    return formatv("the program has more than {0} ops", maxOps);
  if (first == ',' && open.ends_with('(') && ++numCommas == maxListLength)
    return formatv("a list has more than {0} entries", maxListLength);
  if (first == '(' || first == ')')
    numCommas = 0;
  if (first == ',' || first == '=' || first == ':')
    numOperators = numSizes = 0;

  if (is_contained({"(", "[", "{", "<"}, token)) {
    open += first;
    return nest(open.size());
  }
  // Elsewhere, a '>' is part of a comparison.
  if (!open.empty() && (first == ')' || first == ']' || first == '}' ||
                        (first == '>' && open.back() == '<')))
    open.pop_back();
  if (first == '#' || first == '!')
    return visitAlias(token);
  if (first == '\033')
    return "unexpected escape code; save the program without a terminal's "
           "colours";
  if (!isASCII(first))
    return "unexpected character that is not ASCII, such as a no-break space "
           "or a curly quote; only strings and comments may hold one";
  return {};
}

std::optional<Flaw> Scanner::scan() {
  while (!rest.empty()) {
    StringRef token = takeToken();
    if (token == "\n" && open.empty() && previous != "=" && previous != defined)
      endDefinition();
    if (isSpace(token.front()) || token.starts_with("//"))
      continue;
    if (std::string message = visit(token); !message.empty())
      return Flaw{token.begin(), message};
    previous = token;
  }
  return std::nullopt;
}

std::optional<Flaw> ingot::findFlaw(StringRef text, size_t maxOps) {
  if (mlir::isBytecode({text, ""}))
    return std::nullopt;
  return Scanner(text, maxOps).scan();
}
