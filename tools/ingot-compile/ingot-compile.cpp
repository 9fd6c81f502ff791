//===- ingot-compile.cpp - Compiles a program to a package or a stage -----===//

#include "ingot/Compiler/Compiler.h"
#include "ingot/Compiler/OutputFile.h"
#include "ingot/Compiler/Passes.h"
#include "ingot/Compiler/Progress.h"
#include "ingot/Compiler/Report.h"
#include "ingot/Compiler/TunedSchedules.h"
#include "ingot/Import/Flags.h"
#include "ingot/Target/Chip.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace ingot;

constexpr int badInput = 2;

namespace {
struct Options {
  cl::OptionCategory category{"ingot-compile options"};
  cl::opt<std::string> input{cl::Positional, cl::Required,
                             cl::desc("<.mlir or .onnx file>"),
                             cl::cat(category)};
  cl::list<std::string> targets{
      "target", cl::CommaSeparated, cl::value_desc("chip,..."),
      cl::desc("The chips to compile for; --version lists them"),
      cl::cat(category)};
  cl::opt<std::string> output{
      "o", cl::init("-"), cl::value_desc("file"),
      cl::desc("The output file; text goes to standard output by default"),
      cl::cat(category)};
  cl::opt<Stage> stage{"emit", cl::desc("Write one stage, not a package"),
                       getStageNames(), cl::cat(category)};
  cl::list<std::string> reports{
      "report", cl::value_desc("file"),
      cl::desc("Say which ops went into which kernel: as .json, as .dot for "
               "Graphviz, or else as text; - is standard output"),
      cl::cat(category)};
  cl::opt<std::string> schedules{
      "schedules", cl::value_desc("file.json"),
      cl::desc("Use the schedules that ingot-run --tune has found"),
      cl::cat(category)};
  cl::opt<bool> noCache{"no-cache",
                        cl::desc("Neither read nor write the cache"),
                        cl::cat(category)};
  cl::list<std::string> sizes{
      "size", cl::value_desc("name=value|least..greatest"),
      cl::desc("ONNX: fix or bound a size that the model leaves open"),
      cl::cat(category)};
  ImportFlags importFlags{category};

  bool wantsPackage() const { return stage.getNumOccurrences() == 0; }
  bool wantsOnlyReports() const {
    return !reports.empty() && output.getNumOccurrences() == 0;
  }
};
} // namespace

static std::string listTargets() {
  return join(map_range(getChips(), [](const Chip &chip) { return chip.name; }),
              ", ");
}

static void printVersion(raw_ostream &os) {
  os << "ingot-compile " INGOT_VERSION " (LLVM " LLVM_VERSION_STRING ")\n"
     << "Targets: " << listTargets() << "\n";
}

/// Returns what is wrong with the combination of `options`, if anything.
static std::string findMistake(const Options &options) {
  bool isPackage = options.wantsPackage();
  if (options.targets.empty() && (isPackage || options.stage > Stage::Fused))
    return "--target is missing; the targets are " + listTargets();
  for (const std::string &target : options.targets)
    if (!lookupChip(target))
      return "unknown target '" + target + "'; the targets are " +
             listTargets();
  if (!isPackage && options.stage > Stage::Fused && options.targets.size() > 1)
    return "this stage differs between chips, so --emit takes one target";
  bool isHsaco = options.stage == Stage::Binary;
  if (isHsaco && lookupChip(options.targets.front())->vendor != Vendor::AMD)
    return "an HSACO is for AMD chips; --emit=asm gives PTX";
  if (!isPackage && !options.reports.empty())
    return "a report describes a package, so --report cannot go with --emit";
  if ((isPackage || isHsaco) && options.output.getNumOccurrences() == 0 &&
      options.reports.empty())
    return "the output is binary, so name its file with -o";
  for (const std::string &read :
       {options.input.getValue(), options.schedules.getValue()}) {
    if (sys::fs::equivalent(read, options.output))
      return "the output would overwrite the input";
    for (const std::string &report : options.reports)
      if (sys::fs::equivalent(read, report))
        return "the report would overwrite the input";
  }
  if (!options.wantsOnlyReports() &&
      is_contained(options.reports, options.output.getValue()))
    return "the report and the output need different files";
  return {};
}

static int fail(const Twine &message) {
  WithColor::error() << message << "\n";
  return badInput;
}

static std::string formatReport(const Report &report, StringRef path) {
  std::string text, extension = sys::path::extension(path).lower();
  raw_string_ostream os(text);
  if (extension == ".json")
    report.printJSON(os);
  else if (extension == ".dot" || extension == ".gv")
    report.printDot(os);
  else
    report.print(os);
  return text;
}

static FailureOr<SharedBytes> translate(const Options &options,
                                        const ImportOptions &importOptions,
                                        const TunedSchedules *tuned,
                                        Report &report) {
  ProgressDisplay progress;
  Session session;
  if (options.wantsPackage())
    return compileFile(session, options.input, importOptions, options.targets,
                       {.useCache = !options.noCache,
                        .tuned = tuned,
                        .report = options.reports.empty() ? nullptr : &report,
                        .onProgress = progress.getListener()});

  progress.show("Compiling");
  mlir::OwningOpRef<mlir::ModuleOp> module =
      session.parseFile(options.input, importOptions);
  if (!module)
    return failure();
  FailureOr<std::string> text =
      emit(*module, options.stage,
           options.targets.empty() ? "" : options.targets.front(), tuned);
  if (failed(text))
    return failure();
  return SharedBytes::own(std::move(*text));
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  Options options;
  cl::HideUnrelatedOptions(options.category);
  cl::SetVersionPrinter(printVersion);
  if (!cl::ParseCommandLineOptions(
          argc, argv, "Compiles tensor programs to fused GPU kernels\n",
          &errs()))
    return badInput;
  if (std::string mistake = findMistake(options); !mistake.empty())
    return fail(mistake);

  Expected<ImportOptions> importOptions =
      options.importFlags.getOptions(options.sizes);
  if (!importOptions)
    return fail(toString(importOptions.takeError()));

  std::optional<TunedSchedules> tuned;
  if (!options.schedules.empty())
    if (Error error = TunedSchedules::read(options.schedules).moveInto(tuned))
      return fail(toString(std::move(error)));
  Report report;
  FailureOr<SharedBytes> bytes =
      translate(options, *importOptions, tuned ? &*tuned : nullptr, report);
  if (failed(bytes))
    return badInput;

  std::vector<std::pair<std::string, SharedBytes>> files;
  if (!options.wantsOnlyReports())
    files.emplace_back(options.output, std::move(*bytes));
  for (const std::string &path : options.reports)
    files.emplace_back(path, SharedBytes::own(formatReport(report, path)));
  for (const auto &[path, contents] : files)
    if (Error error = writeOutputFile(path, contents.bytes))
      return fail("cannot write '" + path + "': " + toString(std::move(error)));
  return 0;
}
