//===- Tuner.cpp - Times schedules on a device ----------------------------===//
//
// A trial is one fused region as a function of its own, so that its results can
// be checked before later layers blur a fault.
//
//===----------------------------------------------------------------------===//

#include "ingot/Harness/Tuner.h"

#include "ingot/Compiler/OutputFile.h"
#include "ingot/Compiler/Passes.h"
#include "ingot/Compiler/TunedSchedules.h"
#include "ingot/Conversion/CostModel.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "ingot/Harness/Comparison.h"
#include "ingot/Harness/Errors.h"
#include "ingot/Harness/Runner.h"
#include "ingot/Harness/SeededData.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::harness;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;
using tile::TileDialect;

constexpr size_t maxCandidates = 12;
constexpr int64_t timedReplays = 15;
/// A candidate must beat the cost model's choice by more than noise does.
constexpr double margin = 0.98;

static DenseI64ArrayAttr getTypicalSizes(func::FuncOp function) {
  return TileDialect::TypicalSizesAttrHelper(function.getContext())
      .getAttr(function);
}

/// Returns the variant of `name` that serves `sizes`, or else that function.
static func::FuncOp findVariant(ModuleOp module, StringRef name,
                                ArrayRef<int64_t> sizes) {
  auto found = module.lookupSymbol<func::FuncOp>(name);
  // They are in order, from the largest sizes down.
  for (auto variant : module.getOps<func::FuncOp>()) {
    StringAttr original =
        TileDialect::VariantOfAttrHelper(module.getContext()).getAttr(variant);
    if (original && original == name && getTypicalSizes(variant) &&
        llvm::product_of(sizes, 1.0) <=
            llvm::product_of(getTypicalSizes(variant).asArrayRef(), 1.0))
      found = variant;
  }
  return found;
}

static std::string getTrialName(size_t index) {
  return "trial" + std::to_string(index);
}

/// Returns a copy of `region` that gives each result a tensor of its own, where
/// the original may write into a larger one.
static OwningOpRef<FusedOp> copyWithoutInserts(FusedOp region) {
  OwningOpRef<FusedOp> copy = cast<FusedOp>(OpBuilder(region).clone(*region));
  SmallVector<Value> computed = copy->getComputedValues();
  copy->getBody().front().back().setOperands(computed);
  for (auto [result, value] : llvm::zip_equal(copy->getResults(), computed))
    result.setType(value.getType());
  for (InsertOp insert : llvm::make_early_inc_range(copy->getOps<InsertOp>()))
    insert.erase();
  return copy;
}

/// Returns a module with a function for each schedule, which runs `original`.
static OwningOpRef<ModuleOp> buildTrials(FusedOp original,
                                         ArrayRef<Schedule> schedules) {
  auto parent = original->getParentOfType<func::FuncOp>();
  OwningOpRef<FusedOp> owner = copyWithoutInserts(original);
  FusedOp region = *owner;
  llvm::SetVector<Value> inputs;
  getUsedValuesDefinedAbove(region.getBody(), region.getBody(), inputs);
  OwningOpRef<ModuleOp> module = ModuleOp::create(region.getLoc());
  ImplicitLocOpBuilder builder(region.getLoc(), region.getContext());
  for (auto [index, schedule] : llvm::enumerate(schedules)) {
    builder.setInsertionPointToEnd(module->getBody());
    auto trial = func::FuncOp::create(
        builder, getTrialName(index),
        builder.getFunctionType(ValueRange(inputs.getArrayRef()).getTypes(),
                                region.getResultTypes()));
    for (StringRef name :
         {StringRef(IngotDialect::sizesAttrName),
          StringRef(TileDialect::TypicalSizesAttrHelper::getNameStr())})
      if (Attribute value = parent->getAttr(name))
        trial->setAttr(name, value);
    builder.setInsertionPointToStart(trial.addEntryBlock());
    IRMapping arguments;
    arguments.map(inputs, trial.getArguments());
    auto copy = cast<FusedOp>(builder.clone(*region, arguments));
    for (ContractionOp contraction : copy.getOps<ContractionOp>())
      contraction.setScheduleAttr(schedule.toFullAttr(region.getContext()));
    func::ReturnOp::create(builder, copy.getResults());
  }
  return module;
}

namespace {
/// Runs the trials of one region on the same data.
class Contest {
public:
  Contest(const Device &device, StringRef package, ArrayRef<int64_t> sizes)
      : device(device), package(package), sizes(sizes) {}

  /// Returns the microseconds of a trial. The first, which has the cost model's
  /// choice, gives the results that the others must have.
  Expected<double> time(size_t index);

private:
  Error check(const Runner &runner, ArrayRef<HostTensor> outputs) const;

  const Device &device;
  StringRef package;
  ArrayRef<int64_t> sizes;
  std::vector<HostTensor> inputs, expected;
};
} // namespace

Error Contest::check(const Runner &runner, ArrayRef<HostTensor> outputs) const {
  double tolerance = getOrderTolerance(runner.getSignature());
  for (auto [output, right] : llvm::zip_equal(outputs, expected)) {
    // Most schedules add in the same order.
    if (output.getBytes() == right.getBytes())
      continue;
    Comparison comparison = compare(output, allowTolerance(right, tolerance));
    if (comparison.numWrong > 0)
      return llvm::make_error<DeviceError>(
          formatv("{0} elements differ from the default schedule's: {1}",
                  comparison.numWrong, comparison.examples.front()));
  }
  return Error::success();
}

Expected<double> Contest::time(size_t index) {
  Expected<Function> function = Function::find(package, getTrialName(index));
  if (!function)
    return function.takeError();
  Expected<Signature> signature = function->getSignature(sizes);
  if (!signature)
    return signature.takeError();
  Expected<Runner> runner = Runner::create(device, *function, *signature);
  if (!runner)
    return runner.takeError();
  for (size_t input = inputs.size(); input < signature->inputs.size(); ++input)
    inputs.push_back(
        makeRandomTensor(signature->inputs[input], RandomBits(0).fork(input)));

  Expected<std::vector<HostTensor>> outputs = runner->run(inputs);
  if (!outputs)
    return outputs.takeError();
  if (index == 0)
    expected = std::move(*outputs);
  else if (Error error = check(*runner, *outputs))
    return error;
  Expected<Timing> timing = runner->benchmark(timedReplays);
  if (!timing)
    return timing.takeError();
  return timing->microseconds;
}

static Expected<TunedSchedules::Winner>
tuneRegion(FusedOp region, const ContractionTraits &problem, const Chip &chip,
           const Device &device, ArrayRef<int64_t> sizes) {
  SmallVector<Schedule> schedules = rankSchedules(problem, chip, maxCandidates);
  FailureOr<std::string> package =
      compile(*buildTrials(region, schedules), {chip.name.str()});
  if (failed(package))
    return llvm::make_error<DiagnosedError>();

  Contest contest(device, *package, sizes);
  TunedSchedules::Winner winner{.device = device.getInfo().name,
                                .isEstimate = device.isSimulated()};
  for (auto [index, schedule] : llvm::enumerate(schedules)) {
    std::string text = debugString(schedule.toFullAttr(region.getContext()));
    Expected<double> microseconds = contest.time(index);
    if (!microseconds)
      return llvm::make_error<DeviceError>(
          formatv("{0} fails with {1}: {2}", problem.getKey(), text,
                  toString(microseconds.takeError())));
    if (index == 0)
      winner.defaultMicroseconds = *microseconds;
    else if (*microseconds >=
             std::min(winner.microseconds, margin * winner.defaultMicroseconds))
      continue;
    winner.schedule = text;
    winner.microseconds = *microseconds;
  }
  return winner;
}

Error harness::tune(ModuleOp module, StringRef function,
                    ArrayRef<int64_t> sizes, const Device &device,
                    StringRef path, llvm::raw_ostream &log) {
  TunedSchedules tuned;
  if (llvm::sys::fs::exists(path))
    if (Error error = TunedSchedules::read(path).moveInto(tuned))
      return error;
  // After each kernel, so that an interrupted run keeps what it has found.
  auto save = [&]() -> Error {
    if (Error error = writeOutputFile(path, tuned.toJSON()))
      return llvm::createFileError(path, std::move(error));
    return Error::success();
  };
  if (Error error = save())
    return error;

  OwningOpRef<ModuleOp> fused = module.clone();
  PassManager passes(module.getContext());
  buildPipeline(passes, Stage::Ingot, Stage::Fused, "");
  passes.addPass(createSpecializeSizesPass());
  if (failed(passes.run(*fused)))
    return llvm::make_error<DiagnosedError>();
  func::FuncOp variant = findVariant(*fused, function, sizes);
  if (DenseI64ArrayAttr typical = getTypicalSizes(variant))
    sizes = typical;

  log << (device.isSimulated() ? "Tuning by the simulator's estimates, which "
                                 "are not hardware's times"
                               : "Tuning")
      << "\n  default us   tuned us  problem and schedule\n";
  const Chip &chip = *lookupChip(device.getInfo().chip);
  llvm::StringSet<> seen;
  for (FusedOp region : variant.getOps<FusedOp>()) {
    std::optional<ContractionTraits> problem =
        getContractionTraits(region, chip);
    if (!problem || region.getPrepare() ||
        (*region.getOps<ContractionOp>().begin()).getSchedule() ||
        !seen.insert(problem->getKey()).second)
      continue;
    Expected<TunedSchedules::Winner> winner =
        tuneRegion(region, *problem, chip, device, sizes);
    if (!winner)
      return winner.takeError();
    log << formatv("  {0,10:f2} {1,10:f2}  {2}  {3}\n",
                   winner->defaultMicroseconds, winner->microseconds,
                   problem->getKey(), winner->schedule);
    log.flush();
    tuned.set(chip.name, problem->getKey(), *winner);
    if (Error error = save())
      return error;
  }
  log << "Kernels tuned: " << seen.size() << "\n";
  return Error::success();
}
