//===- LaunchPlan.cpp - Turns host functions into a package's plans -------===//

#include "LaunchPlan.h"
#include "PackageTypes.h"
#include "Workspace.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot;
using package::OperandKind;

/// A constant of one repeated value is short in the IR, but whole in a package.
constexpr int64_t maxSplatBytes = int64_t(1) << 32;

namespace {

/// The launches that run once, or those of every call.
struct Phase {
  OperandKind storage;
  std::vector<package::LaunchT> launches;
  SmallVector<Operation *> ops;
  SmallVector<Temporary> temporaries;
  /// The launch that writes each value.
  DenseMap<Value, unsigned> writers{};
  /// The launches that have each value of getLikeness.
  DenseMap<llvm::hash_code, SmallVector<unsigned, 1>> similar{};
};

/// Plans one function, or one variant of it. Its checks matter to programs that
/// were written at the tile stage; the earlier passes produce nothing that
/// fails them.
class FunctionPlanner {
public:
  FunctionPlanner(func::FuncOp function, const Chip &chip,
                  SymbolTableCollection &symbols, LaunchPlans &plans,
                  ConstantPool &constants, Phase &prepare)
      : function(function), chip(chip), symbols(symbols), plans(plans),
        constants(constants), prepare(prepare),
        inheritedLaunches(prepare.launches.size()) {
    for (SizeAttr size : getSizes(function)) {
      leastSizes.push_back(size.getMin());
      expectedSizes.push_back(size.getMax());
    }
    if (DenseI64ArrayAttr typical =
            tile::TileDialect::TypicalSizesAttrHelper(function.getContext())
                .getAttr(function);
        typical && size_t(typical.size()) == expectedSizes.size())
      expectedSizes.assign(typical.asArrayRef());
  }

  /// Adds the function's launches to `prepare` and to its own `call`.
  LogicalResult run();

  const Phase &getCall() const { return call; }
  ArrayRef<int64_t> getExpectedSizes() const { return expectedSizes; }

private:
  /// Where a tensor lives.
  struct Buffer {
    OperandKind kind;
    unsigned index;
  };

  LogicalResult checkType(Value value);
  LogicalResult checkKernel(tile::LaunchOp launch, FunctionOpInterface kernel);
  LogicalResult checkGrid(tile::LaunchOp launch);
  LogicalResult bindSignature();
  LogicalResult bindConstant(ConstantOp constant);
  bool runsOnce(tile::LaunchOp launch);
  bool bindToPrepared(tile::LaunchOp launch, const package::LaunchT &planned);
  LogicalResult addLaunch(tile::LaunchOp launch);

  func::FuncOp function;
  const Chip &chip;
  SymbolTableCollection &symbols;
  LaunchPlans &plans;
  ConstantPool &constants;
  /// All variants of a function share it. The first launches are another's.
  Phase &prepare;
  size_t inheritedLaunches;
  Phase call{OperandKind::Workspace};
  SmallVector<int64_t> leastSizes, expectedSizes;
  DenseMap<Value, Buffer> buffers;
};

} // namespace

LogicalResult FunctionPlanner::checkType(Value value) {
  auto error = [&] {
    return emitError(value.getLoc())
           << "a value of type " << value.getType() << " ";
  };
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || !toElementType(type.getElementType()))
    return error() << "cannot be kept in a device buffer";
  if (!type.hasStaticShape() && !type.getEncoding())
    return error() << "needs its symbolic shape as its encoding";
  return isEmptyTensor(type) ? success() : verifyTensorType(type, error);
}

LogicalResult FunctionPlanner::checkKernel(tile::LaunchOp launch,
                                           FunctionOpInterface kernel) {
  if (!gpu::GPUDialect::isKernel(kernel) ||
      !isa<gpu::GPUModuleOp>(kernel->getParentOp()))
    return launch.emitOpError()
           << "names " << launch.getKernel() << ", which is not a kernel";
  size_t tensors = launch->getNumOperands() + launch->getNumResults();
  size_t phaseBounds = launch.getPhases() ? 2 : 0;
  if (kernel.getNumArguments() != tensors + leastSizes.size() + phaseBounds)
    return launch.emitOpError()
           << "passes " << tensors << " buffers and " << leastSizes.size()
           << " sizes" << (phaseBounds ? ", then first and last," : "")
           << " to a kernel with " << kernel.getNumArguments() << " arguments";
  return success();
}

/// Refuses a grid that is too large even at the least run-time sizes.
LogicalResult FunctionPlanner::checkGrid(tile::LaunchOp launch) {
  AffineMap grid = launch.getGrid();
  if (grid.getNumSymbols() > leastSizes.size())
    return launch.emitOpError() << "has a grid with " << grid.getNumSymbols()
                                << " symbols, but the function has "
                                << leastSizes.size() << " sizes";
  if (std::optional<AffineMap> phases = launch.getPhases();
      phases && phases->getNumSymbols() > leastSizes.size())
    return launch.emitOpError() << "has phases with " << phases->getNumSymbols()
                                << " symbols, but the function has "
                                << leastSizes.size() << " sizes";
  for (auto [axis, expr] : llvm::enumerate(grid.getResults())) {
    int64_t limit =
        axis > 0 && chip.vendor == Vendor::NVIDIA ? UINT16_MAX : INT32_MAX;
    std::optional<int64_t> count =
        package::evaluate(toTerms(expr), {leastSizes});
    if (!count || *count < 0 || *count > limit)
      return launch.emitOpError()
             << "needs between 0 and " << limit << " workgroups along "
             << StringRef("xyz").substr(axis, 1) << " on " << chip.name;
  }
  return success();
}

LogicalResult FunctionPlanner::bindSignature() {
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("must have a body of one block");
  for (BlockArgument argument : function.getArguments()) {
    if (failed(checkType(argument)))
      return failure();
    buffers[argument] = {OperandKind::Argument, argument.getArgNumber()};
  }
  Operation *terminator = function.front().getTerminator();
  for (OpOperand &result : terminator->getOpOperands()) {
    Buffer buffer{OperandKind::Result, result.getOperandNumber()};
    if (isEmptyTensor(result.get().getType()))
      continue;
    for (Value value = result.get(); value;
         value = tile::LaunchOp::getContinued(value))
      if (!value.getDefiningOp<tile::LaunchOp>() ||
          !buffers.try_emplace(value, buffer).second)
        return terminator->emitOpError()
               << "operand #" << buffer.index
               << " must be a result of a launch, returned only once";
  }
  return success();
}

LogicalResult FunctionPlanner::bindConstant(ConstantOp constant) {
  if (isEmptyTensor(constant.getType()))
    return checkType(constant);
  buffers[constant] = {OperandKind::Constant,
                       constants.getIndex(constant.getValue())};
  return success();
}

/// A `prepare` launch that gives a result of the function, or follows from one,
/// still has to run in every call. So does one that fills scratch.
bool FunctionPlanner::runsOnce(tile::LaunchOp launch) {
  auto isFixed = [&](Value input) {
    auto [kind, index] = buffers.at(input);
    if (kind == OperandKind::Argument)
      return bool(function.getArgAttr(index, IngotDialect::immutableAttrName));
    return kind == OperandKind::Constant || kind == OperandKind::Prepared;
  };
  auto isUpdated = [](OpOperand &use) {
    auto user = dyn_cast<tile::LaunchOp>(use.getOwner());
    return user &&
           llvm::is_contained(user.getUpdates(), use.getOperandNumber());
  };
  auto isReturned = [&](Value result) { return buffers.contains(result); };
  return launch.getPrepare() && llvm::all_of(launch.getInputs(), isFixed) &&
         llvm::none_of(launch.getResults(), isReturned) &&
         llvm::none_of(launch->getUses(), isUpdated);
}

/// Hashes the kernel and the operands that `launch` has so far.
static llvm::hash_code getLikeness(const package::LaunchT &launch) {
  llvm::hash_code hash = llvm::hash_value(launch.kernel);
  for (const package::OperandT &operand : launch.operands)
    hash = llvm::hash_combine(hash, operand.kind, operand.index);
  return hash;
}

/// Looks for a launch by which another variant has prepared the same results.
/// `planned` has only the inputs as operands.
bool FunctionPlanner::bindToPrepared(tile::LaunchOp launch,
                                     const package::LaunchT &planned) {
  size_t inputs = planned.operands.size();
  for (unsigned position : prepare.similar[getLikeness(planned)]) {
    const package::LaunchT &other = prepare.launches[position];
    if (position >= inheritedLaunches)
      break;
    if (other.kernel != planned.kernel || other.grid != planned.grid ||
        ArrayRef(other.operands).take_front(inputs) !=
            ArrayRef(planned.operands))
      continue;
    for (auto [result, operand] : llvm::zip(
             launch.getResults(), llvm::drop_begin(other.operands, inputs))) {
      buffers[result] = {operand.kind, operand.index};
      prepare.writers[result] = position;
    }
    return true;
  }
  return false;
}

LogicalResult FunctionPlanner::addLaunch(tile::LaunchOp launch) {
  auto kernel = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
      launch, launch.getKernel());
  if (failed(checkKernel(launch, kernel)) || failed(checkGrid(launch)))
    return failure();

  Phase &phase = runsOnce(launch) ? prepare : call;
  unsigned position = phase.launches.size();
  package::LaunchT planned;
  planned.kernel = plans.kernels.getIndex(kernel);
  planned.grid = toExprs(launch.getGrid().getResults());
  if (std::optional<AffineMap> phases = launch.getPhases())
    planned.phases = toTerms(phases->getResult(0));
  auto pass = [&](Buffer buffer) {
    planned.operands.push_back({{}, buffer.kind, buffer.index});
  };

  for (Value input : launch.getInputs()) {
    Buffer buffer = buffers.at(input);
    pass(buffer);
    if (buffer.kind == phase.storage)
      phase.temporaries[buffer.index].readers.push_back(position);
    auto writer = phase.writers.find(input);
    if (writer != phase.writers.end() &&
        !llvm::is_contained(planned.dependencies, writer->second))
      planned.dependencies.push_back(writer->second);
  }
  if (&phase == &prepare) {
    if (bindToPrepared(launch, planned))
      return success();
    prepare.similar[getLikeness(planned)].push_back(position);
  }
  for (Value result : launch.getResults()) {
    if (failed(checkType(result)))
      return failure();
    if (Value continued = tile::LaunchOp::getContinued(result))
      buffers.try_emplace(result, Buffer(buffers.at(continued)));
    Buffer temporary{phase.storage, unsigned(phase.temporaries.size())};
    if (buffers.try_emplace(result, temporary).second)
      phase.temporaries.push_back({countBytes(result), position});
    pass(buffers.at(result));
    phase.writers[result] = position;
  }
  for (unsigned size = 0; size < leastSizes.size(); ++size)
    planned.operands.push_back(
        {{}, OperandKind::Scalar, 0, package::makeSize(size)});
  phase.launches.push_back(std::move(planned));
  phase.ops.push_back(launch);
  return success();
}

LogicalResult FunctionPlanner::run() {
  if (failed(bindSignature()))
    return failure();
  for (Operation &op : function.front().without_terminator()) {
    LogicalResult added =
        llvm::TypeSwitch<Operation *, LogicalResult>(&op)
            .Case([&](ConstantOp constant) { return bindConstant(constant); })
            .Case([&](tile::LaunchOp launch) { return addLaunch(launch); })
            .Default([](Operation *other) -> LogicalResult {
              return other->emitOpError("cannot be compiled to a launch");
            });
    if (failed(added))
      return failure();
  }
  return success();
}

/// Callers size the workspace once, for their largest call, so a plan asks for
/// no less than the one for smaller sizes did at `sizes`, the top of its range.
static void coverSmaller(package::PlanT &plan, const package::PlanT &smaller,
                         ArrayRef<int64_t> sizes) {
  auto getArena = [&](const package::PlanT &of) {
    return package::getArenaBytes(of.workspace, {sizes}).value_or(0);
  };
  if (getArena(plan) < getArena(smaller))
    plan.workspace.push_back({{},
                              package::makeConstant(0),
                              package::makeConstant(getArena(smaller))});
}

/// Plans an entry point with its `variants`, from the largest sizes down.
static LogicalResult planFunction(func::FuncOp function,
                                  ArrayRef<func::FuncOp> variants,
                                  const Chip &chip,
                                  SymbolTableCollection &symbols,
                                  LaunchPlans &plans, ConstantPool &constants) {
  Phase prepare{OperandKind::Prepared};
  std::vector<FunctionPlanner> planners;
  for (func::FuncOp each :
       llvm::concat<const func::FuncOp>(ArrayRef(function), variants)) {
    FunctionPlanner planner(each, chip, symbols, plans, constants, prepare);
    if (failed(planner.run()))
      return failure();
    if (planners.empty() ||
        planner.getCall().launches != planners.back().getCall().launches)
      planners.push_back(std::move(planner));
  }

  std::vector<package::PlanT> made;
  std::vector<PlanSource> &sources = plans.sources.emplace_back();
  for (const FunctionPlanner &planner : llvm::reverse(planners)) {
    const Phase &call = planner.getCall();
    ArrayRef<int64_t> sizes = planner.getExpectedSizes();
    package::PlanT plan;
    plan.prepareLaunches = prepare.launches;
    plan.prepared = placeApart(prepare.temporaries);
    plan.launches = call.launches;
    plan.workspace = placeTemporaries(call.temporaries, plan.launches, sizes);
    if (!made.empty()) {
      ArrayRef<int64_t> smaller = sources.back().sizes;
      made.back().greatestProduct = llvm::product_of(smaller, uint64_t(1));
      coverSmaller(plan, made.back(), smaller);
    }
    made.push_back(std::move(plan));
    sources.push_back({prepare.ops, llvm::to_vector(sizes),
                       getPeakBytes(call.temporaries, sizes)});
    sources.back().launches.append(call.ops);
  }
  plans.functions.push_back(describeFunction(function));
  plans.plans.push_back(std::move(made.back()));
  made.pop_back();
  plans.plans.back().variants = std::move(made);
  return success();
}

static LogicalResult checkSplats(const ConstantPool &constants, Location loc) {
  int64_t bytes = 0;
  for (ElementsAttr constant : constants.getValues()) {
    ShapedType type = constant.getShapedType();
    if (constant.isSplat())
      bytes += type.getNumElements() * type.getElementTypeBitWidth() / 8;
    if (bytes > maxSplatBytes)
      return emitError(loc)
             << "constants that repeat one value, such as one of type " << type
             << ", take more than 4 GiB";
  }
  return success();
}

FailureOr<LaunchPlans> ingot::planLaunches(ModuleOp module, const Chip &chip,
                                           ConstantPool &constants) {
  DenseMap<StringAttr, SmallVector<func::FuncOp>> variants;
  for (auto function : module.getOps<func::FuncOp>())
    if (StringAttr original =
            tile::TileDialect::VariantOfAttrHelper(module.getContext())
                .getAttr(function))
      variants[original].push_back(function);

  LaunchPlans plans;
  SymbolTableCollection symbols;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() &&
        failed(planFunction(function, variants[function.getSymNameAttr()], chip,
                            symbols, plans, constants)))
      return failure();
  if (plans.functions.empty())
    return emitError(module.getLoc(), "there is no public function to compile");
  if (failed(checkSplats(constants, module.getLoc())))
    return failure();
  return plans;
}
