//===- CommandLine.cpp - benchdnn's arguments and batch files -------------===//

#include "CommandLine.h"

#include "Options.h"
#include "PerfTemplate.h"
#include "ingot/Harness/Driver/Log.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using llvm::Error;
using llvm::Expected;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace ingot::harness::reorder {

constexpr size_t maxProblems = 200'000, maxBatchFiles = 10'000,
                 maxBatchDepth = 64;
constexpr int64_t thoroughReplays = 20, fastReplays = 3;

/// These choose among oneDNN's engines and implementations, or tune its tool.
constexpr StringRef ignoredOptions[] = {"alg",          "allow-enum-tags-only",
                                        "allow-unimpl", "canonical",
                                        "engine",       "fast-ref",
                                        "fast-ref-gpu", "fix-times-per-prb",
                                        "impl",         "max-ms-per-prb",
                                        "mem-check",    "skip-impl",
                                        "verbose"};

std::string Request::formatOptions(StringRef prefix) const {
  std::vector<std::string> words;
  for (const auto &[option, value] : options)
    if (option.starts_with(prefix))
      words.push_back(("--" + option + "=" + value).str());
  return llvm::join(words, " ");
}

std::string Request::getReproducer() const {
  return "--reorder " + formatOptions("") + (options.empty() ? "" : " ") +
         descriptor;
}

static Expected<Mode> parseMode(StringRef text) {
  Mode mode;
  for (char letter : text.upper()) {
    if (!StringRef("CPFBRIL").contains(letter))
      return badInput("the modes are C, P, F, B, R, I and L");
    mode.lists |= letter == 'L';
    mode.onlyLoads |= letter == 'I';
    mode.verifies |= letter == 'C';
    mode.repeats |= letter == 'B';
    if (letter == 'P' || letter == 'F')
      mode.replays = letter == 'P' ? thoroughReplays : fastReplays;
  }
  if (text.size() > 1 && text.find_first_of("RILril") != StringRef::npos)
    return badInput("R, I and L go with no other mode");
  return mode;
}

namespace {
struct Word {
  std::string text;
  /// Counts from 1 in a file, and is 0 on the command line.
  int64_t line = 0;
};

class Parser {
public:
  Parser() { reset(); }

  Error parse(ArrayRef<Word> words, StringRef file);

  std::vector<Request> requests;

private:
  void reset();
  Error setOption(StringRef name, StringRef value);
  Error setList(const Option &option, StringRef list);
  /// Returns the values of an option, with those that --def-scales adds.
  std::vector<std::string> getValues(const Option &option) const;
  Error addShape(StringRef word);
  Error addCombinations(const Request &request,
                        ArrayRef<std::vector<std::string>> lists);
  /// Returns the words of the batch file that `includer` calls `name`.
  Expected<std::vector<Word>> open(std::string &name, StringRef includer);

  llvm::StringMap<std::string> lists;
  std::string defaultScales;
  // These outlast --reset.
  std::string modeLetters = "C", perfTemplate = "def";

  SmallVector<fs::UniqueID> openFiles;
  size_t numFiles = 0;
};
} // namespace

void Parser::reset() {
  for (const Option &option : getOptions())
    lists[option.name] = option.defaultValue;
  defaultScales = "0.125,0.25,0.5,1,2,4,8";
}

Error Parser::setList(const Option &option, StringRef list) {
  if (list.empty())
    list = option.defaultValue;
  for (StringRef value : llvm::split(list, ',')) {
    Problem scratch;
    if (Error error = option.apply(scratch, value))
      return error;
  }
  lists[option.name] = list;
  return Error::success();
}

Error Parser::setOption(StringRef name, StringRef value) {
  for (const Option &option : getOptions())
    if (option.name == name)
      return setList(option, value);
  if (name == "attr") {
    Expected<llvm::StringMap<std::string>> values = translateAttr(value);
    if (!values)
      return values.takeError();
    for (const auto &[option, text] : *values)
      if (Error error = setOption(option, text))
        return error;
    return Error::success();
  }
  if (name == "mode") {
    modeLetters = value.empty() ? "C" : value.upper();
    return parseMode(modeLetters).takeError();
  }
  if (name == "perf-template") {
    perfTemplate = value.empty() ? "def" : value;
    return formatPerfLine(expandPerfTemplate(perfTemplate), {}, {}).takeError();
  }
  if (name == "def-scales") {
    defaultScales = value;
    return Error::success();
  }
  if (llvm::is_contained(ignoredOptions, name))
    return Error::success();
  return badInput("--reorder has no such option; --help lists them");
}

std::vector<std::string> Parser::getValues(const Option &option) const {
  std::vector<std::string> values;
  for (StringRef value : llvm::split(lists.at(option.name), ',')) {
    auto [policy, scale] = value.split(':');
    StringRef star = scale.consume_back("*") ? "*" : "";
    if (double number = 1; option.name != "attr-oscale" || scale.empty() ||
                           !llvm::to_float(scale, number) || number != 0) {
      values.emplace_back(value);
      continue;
    }
    for (StringRef other : llvm::split(defaultScales, ','))
      values.push_back((policy + ":" + other + star).str());
  }
  return values;
}

/// `lists` are those of the last options, which `request` does not have yet.
Error Parser::addCombinations(const Request &request,
                              ArrayRef<std::vector<std::string>> lists) {
  if (lists.empty()) {
    requests.push_back(request);
    return Error::success();
  }
  const Option &option = getOptions().take_back(lists.size()).front();
  for (const std::string &value : lists.front()) {
    Request next = request;
    if (Error error = option.apply(next.problem, value))
      return badInput("--{0}={1}: {2}", option.name, value,
                      llvm::toString(std::move(error)));
    if (value != option.defaultValue)
      next.options.emplace_back(option.name, value);
    if (Error error = addCombinations(next, lists.drop_front()))
      return error;
  }
  return Error::success();
}

Error Parser::addShape(StringRef word) {
  // As in 2x16x3x3_n"name".
  auto [sizes, name] = word.split("_n");
  Request request = {.mode = llvm::cantFail(parseMode(modeLetters)),
                     .perfTemplate = expandPerfTemplate(perfTemplate).str(),
                     .descriptor = sizes.str(),
                     .name = name.trim('"').str()};
  if (Error error = parseShape(sizes).moveInto(request.problem.shape))
    return error;
  if (modeLetters != "C" && !request.mode.lists)
    request.options.emplace_back("mode", modeLetters);

  std::vector<std::vector<std::string>> values;
  size_t count = 1;
  for (const Option &option : getOptions())
    count = llvm::SaturatingMultiply(
        count, values.emplace_back(getValues(option)).size());
  if (count > maxProblems - requests.size())
    return badInput("the lists give more than {0} problems", maxProblems);
  return addCombinations(request, values);
}

static std::vector<Word> splitBatchFile(StringRef bytes) {
  std::vector<Word> words;
  std::string text = normalizeText(bytes);
  int64_t number = 0;
  bool continues = false;
  for (StringRef line : llvm::split(text, '\n')) {
    ++number;
    SmallVector<StringRef> pieces;
    llvm::SplitString(line, pieces);
    for (StringRef piece : pieces) {
      if (piece.starts_with("#"))
        break;
      // A backslash joins the next word to this one, so lists can span lines.
      if (!std::exchange(continues, piece.consume_back("\\")))
        words.push_back({"", number});
      words.back().text += piece;
    }
  }
  llvm::erase_if(words, [](const Word &word) { return word.text.empty(); });
  return words;
}

Expected<std::vector<Word>> Parser::open(std::string &name,
                                         StringRef includer) {
  llvm::SmallString<128> beside = path::parent_path(includer);
  path::append(beside, name);
  if (path::is_relative(name) && fs::exists(beside))
    name = beside.str();

  fs::UniqueID id;
  if (std::error_code code = fs::getUniqueID(name, id))
    return llvm::createFileError(name, code);
  if (llvm::is_contained(openFiles, id))
    return badInput("'{0}' includes itself", name);
  if (++numFiles > maxBatchFiles || openFiles.size() == maxBatchDepth)
    return badInput("more than {0} batch files, or {1} inside each other",
                    maxBatchFiles, maxBatchDepth);
  auto buffer = llvm::MemoryBuffer::getFile(name);
  if (!buffer)
    return llvm::createFileError(name, buffer.getError());
  openFiles.push_back(id);
  return splitBatchFile((*buffer)->getBuffer());
}

Error Parser::parse(ArrayRef<Word> words, StringRef file) {
  while (!words.empty()) {
    const Word &word = words.consume_front();
    std::string place =
        word.line ? llvm::formatv("{0}:{1}: ", file, word.line).str() : "";
    StringRef text = word.text;
    if (text == "--reset")
      reset();
    if (text == "--reset" || text == "--reorder" || text.starts_with("-v"))
      continue;
    if (!text.consume_front("--")) {
      if (Error error = addShape(text))
        return badInput("{0}{1}", place, llvm::toString(std::move(error)));
      continue;
    }

    auto [name, value] = text.split('=');
    if (name == text) {
      if (words.empty() || StringRef(words.front().text).starts_with("--"))
        return badInput("{0}--{1} is not an option of --reorder, or lacks its "
                        "value",
                        place, name);
      value = words.consume_front().text;
    }
    // A batch file's quotes have met no shell.
    value = value.trim("\"'");
    auto locate = [&](Error error) {
      return badInput("{0}--{1}={2}: {3}", place, name, value,
                      llvm::toString(std::move(error)));
    };
    if (name != "batch") {
      if (Error error = setOption(name, value))
        return locate(std::move(error));
      continue;
    }
    std::string inner = value.str();
    Expected<std::vector<Word>> contents = open(inner, file);
    if (!contents)
      return locate(contents.takeError());
    if (Error error = parse(*contents, inner))
      return error;
    openFiles.pop_back();
  }
  return Error::success();
}

Expected<std::vector<Request>> parseCommandLine(ArrayRef<std::string> words) {
  Parser parser;
  if (Error error = parser.parse(
          llvm::map_to_vector(words, [](auto &text) { return Word{text}; }),
          ""))
    return error;
  if (parser.requests.empty())
    return badInput("--reorder needs a shape such as 2x16x3x3, after the "
                    "options for it");
  return std::move(parser.requests);
}

} // namespace ingot::harness::reorder
