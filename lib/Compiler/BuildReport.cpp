//===- BuildReport.cpp - Traces launches back to the user's ops -----------===//
//
// Every pass gives what it builds the location of what it replaces, and a
// launch has those of all the ops in its kernel. So a location identifies a
// user's op.
//
//===----------------------------------------------------------------------===//

#include "BuildReport.h"
#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::package;

/// Visits the locations that `loc` was fused from, or else itself.
static void visitParts(Location loc, function_ref<void(Location)> visit) {
  auto fused = dyn_cast<FusedLoc>(loc);
  if (!fused)
    return visit(loc);
  for (Location part : fused.getLocations())
    visitParts(part, visit);
}

static std::string getPlace(Location loc) {
  if (auto named = loc->findInstanceOf<NameLoc>())
    return named.getName().str();
  if (auto file = loc->findInstanceOf<FileLineColLoc>())
    return llvm::formatv("{0}:{1}:{2}", file.getFilename().strref(),
                         file.getLine(), file.getColumn());
  return {};
}

static bool readsOnlyConstants(Operation *op) {
  return llvm::all_of(op->getOperands(), [](Value operand) {
    return isa_and_present<ConstantOp>(operand.getDefiningOp());
  });
}

static std::string formatType(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  std::string text;
  for (int64_t extent : tensor.getShape())
    text += ShapedType::isDynamic(extent) ? "?x" : std::to_string(extent) + "x";
  return text + debugString(tensor.getElementType());
}

namespace {
class FunctionReporter {
public:
  FunctionReporter(func::FuncOp source, const FunctionT &signature);

  void addPlan(const PlanT &plan, const PlanSource &source);

  Report::Function report;

private:
  Report::Launch describe(const LaunchT &launch, Operation *op,
                          const PlanSource &source);

  DenseMap<Location, unsigned> opIndices;
};
} // namespace

FunctionReporter::FunctionReporter(func::FuncOp source,
                                   const FunctionT &signature)
    : report{signature.name} {
  for (const SizeT &size : signature.sizes)
    report.sizeNames.push_back(size.name);
  std::vector<llvm::SetVector<StringRef>> kinds;
  DenseMap<unsigned, bool> onlyConvertsWeights;
  source.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<func::FuncOp, FusedOp>(op))
      return WalkResult::advance();
    if (isa<ConstantOp, ExternalConstantOp>(op) ||
        op->hasTrait<OpTrait::IsTerminator>())
      return WalkResult::skip();
    visitParts(op->getLoc(), [&](Location part) {
      if (opIndices.try_emplace(part, kinds.size()).second) {
        report.ops.push_back({"", getPlace(part)});
        kinds.emplace_back();
      }
      unsigned index = opIndices[part];
      // What a node does to its weights first says little about it.
      if (onlyConvertsWeights[index])
        kinds[index].clear();
      onlyConvertsWeights[index] =
          kinds[index].empty() && readsOnlyConstants(op);
      kinds[index].insert(op->getName().stripDialect());
    });
    return WalkResult::skip();
  });
  for (auto [op, names] : llvm::zip_equal(report.ops, kinds))
    op.kind = llvm::join(names, "/");
}

Report::Launch FunctionReporter::describe(const LaunchT &launch, Operation *op,
                                          const PlanSource &source) {
  Report::Launch described{launch.kernel};
  visitParts(op->getLoc(), [&](Location part) {
    if (auto found = opIndices.find(part); found != opIndices.end())
      described.ops.push_back(found->second);
  });
  llvm::sort(described.ops);
  described.ops.erase(llvm::unique(described.ops), described.ops.end());
  if (auto fused = dyn_cast<FusedLocWith<StringAttr>>(op->getLoc()))
    described.boundary = fused.getMetadata().str();
  for (const ExprT &count : launch.grid)
    described.grid.push_back(evaluate(count.terms, {source.sizes}).value_or(0));
  for (Type type : op->getResultTypes())
    described.results.push_back(formatType(type));
  return described;
}

void FunctionReporter::addPlan(const PlanT &plan, const PlanSource &source) {
  Report::Plan &described = report.plans.emplace_back();
  if (plan.greatestProduct)
    described.greatestProduct = plan.greatestProduct;
  described.sizes.assign(source.sizes.begin(), source.sizes.end());
  described.workspaceBytes =
      getArenaBytes(plan.workspace, {source.sizes}).value_or(0);
  described.peakBytes = source.peakBytes;

  // The last launch that wrote each buffer.
  DenseMap<std::pair<OperandKind, unsigned>, unsigned> writers;
  for (auto [launch, op] : llvm::zip_equal(
           llvm::concat<const LaunchT>(plan.prepareLaunches, plan.launches),
           source.launches)) {
    unsigned position = described.launches.size();
    Report::Launch &added =
        described.launches.emplace_back(describe(launch, op, source));
    added.prepares = position < plan.prepareLaunches.size();
    for (auto [index, operand] : llvm::enumerate(launch.operands)) {
      std::pair buffer(operand.kind, operand.index);
      if (index >= op->getNumOperands())
        writers[buffer] = position;
      else if (writers.contains(buffer) &&
               !llvm::is_contained(added.inputs, writers[buffer]))
        added.inputs.push_back(writers[buffer]);
    }
  }
}

Report::Target ingot::buildReport(ModuleOp source, const LaunchPlans &plans,
                                  const Chip &chip) {
  Report::Target target{chip.name.str()};
  for (FunctionOpInterface kernel : plans.kernels.getValues()) {
    Attribute schedule =
        tile::TileDialect::ScheduleAttrHelper(source.getContext())
            .getAttr(kernel);
    target.kernels.push_back(
        {kernel.getName().str(), schedule ? debugString(schedule) : ""});
  }
  SymbolTable symbols(source);
  for (auto [function, plan, sources] :
       llvm::zip_equal(plans.functions, plans.plans, plans.sources)) {
    FunctionReporter reporter(symbols.lookup<func::FuncOp>(function.name),
                              function);
    for (auto [variant, origin] : llvm::zip(plan.variants, sources))
      reporter.addPlan(variant, origin);
    reporter.addPlan(plan, sources.back());
    target.functions.push_back(std::move(reporter.report));
  }
  return target;
}

void ingot::addResources(Report::Target &report, const TargetT &compiled) {
  for (auto [described, kernel] :
       llvm::zip_equal(report.kernels, compiled.kernels)) {
    described.threads = llvm::product_of(kernel.block);
    for (const ResourceT &resource : kernel.resources)
      described.resources.emplace_back(resource.name, resource.count);
  }
}
