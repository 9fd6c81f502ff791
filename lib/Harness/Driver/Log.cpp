//===- Log.cpp - Finds driver commands in a log ---------------------------===//

#include "ingot/Harness/Driver/Log.h"

#include "ingot/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace ingot::harness;
using llvm::ArrayRef;
using llvm::StringRef;

static StringRef getProgramName(StringRef word) {
  return llvm::sys::path::stem(word.trim("\"'`"),
                               llvm::sys::path::Style::windows);
}

static bool isDriverName(StringRef word) {
  StringRef name = getProgramName(word);
  return name == "MIOpenDriver" || name == "ingot-driver";
}

/// Returns whether `word` starts a comment, a pipe or a redirection.
static bool endsCommand(StringRef word) {
  return StringRef("#|>&;").contains(word[0]) || word.starts_with("2>");
}

/// Returns the arguments of a benchdnn command, or of a line of its results.
static std::vector<std::string> findReorderCommand(ArrayRef<StringRef> words) {
  if (!words[0].starts_with("--")) {
    words = words.drop_until([](StringRef word) {
      return getProgramName(word) == "benchdnn" || word == "__REPRO:" ||
             isDriverName(word);
    });
    words = words.drop_front(words.empty() ? 0 : 1);
  }
  std::vector<std::string> command;
  for (StringRef word : words.take_until(endsCommand))
    command.push_back(word.trim("\"'`").str());
  // Prose names no problem.
  auto isProblem = [](StringRef word) {
    return word.find_first_of("0123456789") == 0 || word.starts_with("--batch");
  };
  if (llvm::none_of(command, isProblem) ||
      !llvm::is_contained(command, "--reorder"))
    return {};
  return command;
}

/// Returns the words of the command in `line`, if there is one.
static std::vector<std::string>
findCommand(StringRef line, llvm::function_ref<bool(StringRef)> isBase) {
  llvm::SmallVector<StringRef> all;
  llvm::SplitString(line, all);
  ArrayRef<StringRef> words = all;
  if (words.empty() || words[0].starts_with("#"))
    return {};
  if (llvm::is_contained(words, "--reorder"))
    return findReorderCommand(words);
  bool isNamed = llvm::any_of(words, isDriverName);
  if (isNamed)
    words = words.drop_until(isDriverName).drop_front();
  // Prose that only mentions the driver or a base has no flag after it.
  if (words.size() < 2 || !words[1].starts_with("-") ||
      !(isNamed || isBase(words[0])))
    return {};

  // Pairs of flag and value, and switches.
  std::vector<std::string> command = {words[0].str()};
  bool isValue = false;
  for (StringRef word : words.drop_front()) {
    if (!isValue && endsCommand(word))
      break;
    isValue = !isValue && !word.starts_with("--no-");
    command.push_back(word.trim("\"'`").str());
  }
  return command;
}

std::string ingot::harness::normalizeText(StringRef bytes) {
  std::string decoded = decodeText(bytes), text;
  StringRef log = decoded;
  while (!log.empty()) {
    if (log.consume_front("\r\n") || log.consume_front("\r"))
      text += '\n';
    else if (log.consume_front("\ufeff") || log.consume_front("\u00a0"))
      text += ' ';
    else if (log.consume_front("\033[")) // A colour code ends with a letter.
      log = log.drop_until(llvm::isAlpha).substr(1);
    else {
      text += log.front();
      log = log.drop_front();
    }
  }
  return text;
}

std::vector<LoggedCommand>
ingot::harness::findCommands(StringRef log,
                             llvm::function_ref<bool(StringRef)> isBase) {
  std::string text = normalizeText(log);
  log = text;

  std::vector<LoggedCommand> commands;
  std::map<std::vector<std::string>, size_t> positions;
  for (int64_t number = 0; !log.empty();) {
    int64_t firstNumber = number + 1;
    std::string line;
    for (bool continues = true; continues; ++number) {
      StringRef piece;
      std::tie(piece, log) = log.split('\n');
      piece = piece.rtrim();
      // As a shell, cmd and PowerShell continue a line.
      continues = piece.consume_back("\\") || piece.consume_back(" ^") ||
                  piece.consume_back(" `");
      line += piece.str() + " ";
    }
    std::vector<std::string> words = findCommand(line, isBase);
    if (words.empty())
      continue;
    auto [position, isNew] = positions.try_emplace(words, commands.size());
    if (isNew)
      commands.push_back({std::move(words), firstNumber});
    else
      ++commands[position->second].count;
  }
  return commands;
}
