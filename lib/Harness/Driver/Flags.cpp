//===- Flags.cpp - MIOpenDriver's flag syntax -----------------------------===//

#include "ingot/Harness/Driver/Flags.h"

#include "ingot/Harness/Errors.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace ingot::harness;
using llvm::ArrayRef;
using llvm::StringRef;

static std::string getSpellings(const Flag &flag, StringRef separator) {
  std::string text;
  for (char letter : flag.shortNames)
    text += std::string{'-', letter} + separator.str();
  return text + "--" + flag.name.str();
}

void ingot::harness::printFlags(ArrayRef<Flag> table, llvm::raw_ostream &os) {
  for (const Flag &flag : table) {
    StringRef note = flag.kind == Flag::Ignored       ? " (ignored)"
                     : flag.kind == Flag::Unsupported ? " (not supported)"
                                                      : "";
    os << llvm::formatv("  {0,-27} {1,-8} {2}{3}\n", getSpellings(flag, ", "),
                        flag.kind == Flag::Switch ? "" : flag.defaultValue,
                        flag.help, note);
  }
}

static bool isSpelledAs(const Flag &flag, StringRef word) {
  if (word.consume_front("--"))
    return word == flag.name;
  return word.size() == 2 && word[0] == '-' &&
         flag.shortNames.contains(word[1]);
}

static llvm::Error checkValue(const Flag &flag, StringRef value) {
  std::string name = getSpellings(flag, "/");
  if (flag.kind == Flag::Positive || flag.kind == Flag::Natural) {
    int64_t number, least = flag.kind == Flag::Positive;
    if (value.getAsInteger(10, number) || number < least || number > flag.max)
      return badInput("{0} must be an integer from {1} to {2}, but is '{3}'",
                      name, least, flag.max, value);
  }
  double real;
  if (flag.kind == Flag::Real &&
      (value.getAsDouble(real) || !std::isfinite(float(real))))
    return badInput("{0} must be a finite number, but is '{1}'", name, value);
  if (flag.kind == Flag::Unsupported && value != flag.defaultValue)
    return badInput("{0} {1} is not supported ({2})", name, value, flag.help);
  return llvm::Error::success();
}

llvm::Expected<FlagValues> FlagValues::parse(ArrayRef<Flag> table,
                                             ArrayRef<std::string> words) {
  FlagValues result;
  for (const Flag &flag : table)
    result.values[flag.name] = flag.defaultValue;
  for (; !words.empty(); words = words.drop_front()) {
    const Flag *flag = llvm::find_if(
        table, [&](const Flag &flag) { return isSpelledAs(flag, words[0]); });
    if (flag == table.end())
      return badInput("unknown flag '{0}'; --help after the base lists them",
                      words[0]);
    if (flag->kind == Flag::Switch) {
      result.values[flag->name] = "1";
      continue;
    }
    words = words.drop_front();
    if (words.empty())
      return badInput("{0} needs a value", getSpellings(*flag, "/"));
    result.values[flag->name] = words[0];
  }
  for (const Flag &flag : table)
    if (llvm::Error error = checkValue(flag, result.getText(flag.name)))
      return error;
  return result;
}

int64_t FlagValues::getInteger(const llvm::Twine &name) const {
  int64_t value = 0;
  llvm::to_integer(getText(name), value, 10);
  return value;
}

double FlagValues::getReal(const llvm::Twine &name) const {
  double value = 0;
  getText(name).getAsDouble(value);
  return value;
}
