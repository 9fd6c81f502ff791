//===- Log.cpp - Finds driver commands in a log ---------------------------===//

#include "ingot/Harness/Driver/Log.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace ingot::harness;
using llvm::ArrayRef;
using llvm::StringRef;

static bool isDriverName(StringRef word) {
  StringRef name =
      llvm::sys::path::stem(word.trim("\"'`"), llvm::sys::path::Style::windows);
  return name == "MIOpenDriver" || name == "ingot-driver";
}

/// Returns the words of the command in `line`, if there is one.
static std::vector<std::string>
findCommand(StringRef line, llvm::function_ref<bool(StringRef)> isBase) {
  llvm::SmallVector<StringRef> all;
  llvm::SplitString(line, all);
  ArrayRef<StringRef> words = all;
  if (words.empty() || words[0].starts_with("#"))
    return {};
  bool isNamed = llvm::any_of(words, isDriverName);
  if (isNamed)
    words = words.drop_until(isDriverName).drop_front();
  // Prose that only mentions the driver or a base has no flag after it.
  if (words.size() < 2 || !words[1].starts_with("-") ||
      !(isNamed || isBase(words[0])))
    return {};

  // Pairs of flag and value, up to a comment, a pipe or a redirection.
  std::vector<std::string> command = {words[0].str()};
  for (auto [index, word] : llvm::enumerate(words.drop_front())) {
    if (index % 2 == 0 &&
        (StringRef("#|>&;").contains(word[0]) || word.starts_with("2>")))
      break;
    command.push_back(word.trim("\"'`").str());
  }
  return command;
}

/// Undoes what editors, terminals and web pages do to text.
static std::string normalize(StringRef log) {
  // PowerShell's redirection writes UTF-16.
  std::string converted, text;
  ArrayRef<char> bytes(log.data(), log.size());
  if (llvm::hasUTF16ByteOrderMark(bytes) &&
      llvm::convertUTF16ToUTF8String(bytes, converted))
    log = converted;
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
  std::string text = normalize(log);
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
      continues = piece.consume_back("\\");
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
