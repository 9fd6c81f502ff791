//===- ingot-driver.cpp - Runs MIOpenDriver's command lines ---------------===//

#include "ingot/Harness/Conformance.h"
#include "ingot/Harness/Driver/Driver.h"
#include "llvm/Support/InitLLVM.h"

using namespace ingot::harness;

constexpr llvm::StringLiteral usage = R"(Usage:
  ingot-driver BASE FLAGS...            Run a MIOpenDriver command line
  ingot-driver --reorder OPTIONS...     Run a benchdnn reorder command line
  ingot-driver --replay LOG [FLAGS...]  Run every command in a log
  ingot-driver --check [FLAGS...]       Run the conformance suite and benchmarks

Options:
  --device D   hip:N, cuda:N or sim:CHIP (default: INGOT_DEVICE, a GPU, or the
               simulator)
  --target T   Only compile, for the chip T, such as gfx942
  --seed N     Seed of the data and of the random problems (default: 0)
  --emit-mlir  Print the programs instead of running them
  --version    Print the version
  --help       Print this text; after a base, --reorder or --check, list its
               flags
)";

/// Returns the arguments, with `--name=value` as two words.
static std::vector<std::string> splitWords(ArrayRef<char *> arguments) {
  std::vector<std::string> words;
  for (StringRef argument : arguments) {
    auto [name, value] = argument.split('=');
    bool isJoined = name.starts_with("--") && name != argument;
    words.emplace_back(isJoined ? name : argument);
    if (isJoined)
      words.emplace_back(value);
  }
  return words;
}

static llvm::Expected<ExitStatus> run(ArrayRef<std::string> words) {
  DriverOptions options;
  std::optional<std::string> log;
  bool check = false, help = false;
  std::vector<std::string> rest;
  while (!words.empty()) {
    const std::string &word = words.consume_front();
    if (llvm::is_contained({"--device", "--target", "--seed", "--replay"},
                           word) &&
        words.empty())
      return badInput("{0} needs a value", word);
    if (word == "--device") {
      options.device = words.consume_front();
    } else if (word == "--target") {
      options.target = words.consume_front();
    } else if (word == "--seed") {
      if (StringRef text = words.consume_front();
          text.getAsInteger(10, options.seed))
        return badInput("--seed must be a natural number, but is '{0}'", text);
    } else if (word == "--replay") {
      log = words.consume_front();
    } else if (word == "--emit-mlir") {
      options.emitMLIR = true;
    } else if (word == "--check") {
      check = true;
    } else if (word == "--help" || word == "-h") {
      help = true;
    } else if (word == "--version") {
      llvm::outs() << "ingot-driver " INGOT_VERSION "\n";
      return ExitStatus::Success;
    } else {
      rest.push_back(word);
    }
  }

  if (help) {
    llvm::outs() << usage;
    if (check)
      printFlags(getCheckFlags(), llvm::outs() << "\nFlags of --check:\n");
    else
      printDriverHelp(rest.empty() ? "" : rest.front(), llvm::outs());
    return ExitStatus::Success;
  }
  if (!options.device.empty() && !options.target.empty())
    return badInput("--device and --target do not go together");
  if (check && log)
    return badInput("--check and --replay do not go together");
  if (check)
    return runCheck(rest, options);
  if (log)
    return replayLog(*log, rest, options);
  if (rest.empty())
    return badInput("expected a base, --replay or --check\n{0}", usage.rtrim());
  return runCommand(rest, options);
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  return finish(run(splitWords(ArrayRef(argv, argc).drop_front())));
}
