//===- ingot-run.cpp - Runs, verifies and times a program -----------------===//

#include "ingot/Harness/Onnx.h"
#include "ingot/Harness/Run.h"
#include "ingot/Import/Flags.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

#include <cmath>

using namespace ingot::harness;
namespace cl = llvm::cl;

namespace {
struct CommandLine {
  cl::OptionCategory category{"ingot-run options"};

  cl::opt<std::string> program{cl::Positional, cl::Required,
                               cl::desc("<.mlir, .onnx or .ingot file>"),
                               cl::cat(category)};
  cl::opt<std::string> device{
      "device", cl::value_desc("hip:N|cuda:N|sim:CHIP"),
      cl::desc("Device (default: INGOT_DEVICE, a GPU, or the simulator)"),
      cl::cat(category)};
  cl::opt<std::string> function{
      "function", cl::value_desc("name"),
      cl::desc("Function to run, if there are several"), cl::cat(category)};
  cl::list<std::string> sizes{
      "size", cl::value_desc("name=value"),
      cl::desc("Run-time size that no input gives (default: its least)"),
      cl::cat(category)};
  cl::list<std::string> inputs{
      "input", cl::value_desc("file.npy"),
      cl::desc("The next argument; the rest are seeded random data"),
      cl::cat(category)};
  cl::list<std::string> outputs{"output", cl::value_desc("file.npy"),
                                cl::desc("Where to write the next result"),
                                cl::cat(category)};
  cl::list<std::string> expected{"expect", cl::value_desc("file.npy"),
                                 cl::desc("What the next result should be"),
                                 cl::cat(category)};
  cl::opt<double> tolerance{
      "tolerance",
      cl::desc("Relative tolerance of --expect (default: by type)"),
      cl::cat(category)};
  cl::opt<bool> verify{"verify", cl::desc("Compare with the f64 reference"),
                       cl::cat(category)};
  cl::opt<std::string> reference{
      "reference", cl::value_desc("file.mlir"),
      cl::desc("Verify against this program instead of the input"),
      cl::cat(category)};
  cl::list<std::string> data{
      "data", cl::value_desc("kind,..."), cl::CommaSeparated,
      cl::desc("Verify on these kinds of data (default: random,integer)"),
      cl::cat(category)};
  cl::opt<uint64_t> seed{"seed", cl::desc("Seed of the random data"),
                         cl::value_desc("number"), cl::cat(category)};
  cl::opt<bool> benchmark{"benchmark", cl::desc("Time graph replays"),
                          cl::cat(category)};
  cl::opt<bool> profile{"profile", cl::desc("Show the simulator's counters"),
                        cl::cat(category)};
  cl::opt<bool> kernelTimes{"kernel-times", cl::desc("Time each kernel"),
                            cl::cat(category)};
  cl::opt<std::string> trace{"trace", cl::value_desc("file.json"),
                             cl::desc("Write those times for Perfetto"),
                             cl::cat(category)};
  cl::opt<std::string> tune{
      "tune", cl::value_desc("file.json"),
      cl::desc("Time schedules, add the winners to this file, and use them"),
      cl::cat(category)};
  cl::opt<std::string> schedules{"schedules", cl::value_desc("file.json"),
                                 cl::desc("Use what --tune has found"),
                                 cl::cat(category)};
  cl::opt<bool> json{"json", cl::desc("Report as JSON"), cl::cat(category)};
  cl::opt<bool> cases{"onnx-cases",
                      cl::desc("Run ONNX's backend tests in the given folder"),
                      cl::cat(category)};
  ingot::ImportFlags importFlags{category};

  llvm::Expected<ExitStatus> run();
};
} // namespace

llvm::Expected<ExitStatus> CommandLine::run() {
  if (cases)
    return runOnnxCases(program, device);
  RunOptions options = {.program = program,
                        .reference = reference,
                        .function = function,
                        .device = device,
                        .inputs = inputs,
                        .outputs = outputs,
                        .expected = expected,
                        .schedules = schedules,
                        .tune = tune,
                        .trace = trace,
                        .seed = seed,
                        .verify = verify || !reference.empty() || !data.empty(),
                        .benchmark = benchmark,
                        .profile = profile,
                        .kernelTimes = kernelTimes,
                        .json = json};
  for (llvm::StringRef size : sizes) {
    auto [name, value] = size.rsplit('=');
    if (value.getAsInteger(10, options.sizes[name]))
      return badInput("--size takes name=integer, but got '{0}'", size);
  }
  for (llvm::StringRef name : data)
    if (llvm::Error error =
            parseDataKind(name).moveInto(options.data.emplace_back()))
      return error;
  if (llvm::Error error = importFlags.getOptions({}).moveInto(options.import))
    return error;
  if (tolerance < 0 || !std::isfinite(tolerance.getValue()))
    return badInput("--tolerance must be finite and not negative");
  if (tolerance.getNumOccurrences())
    options.tolerance = tolerance;
  return runProgram(options);
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  CommandLine commandLine;
  cl::HideUnrelatedOptions(commandLine.category);
  cl::SetVersionPrinter(
      [](llvm::raw_ostream &os) { os << "ingot-run " INGOT_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(
          argc, argv, "Runs, verifies and times an Ingot program\n",
          &llvm::errs()))
    return int(ExitStatus::BadInput);
  return finish(commandLine.run());
}
