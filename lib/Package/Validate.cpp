//===- Validate.cpp - Checks that a package makes sense -------------------===//

#include "ingot/Package/Package.h"

#include <algorithm>
#include <unordered_set>

using namespace ingot;
using namespace ingot::package;

template <typename... Parts> static Status invalid(const Parts &...parts) {
  return Status(IngotInvalidPackage, parts...);
}

static Status checkIndex(const char *what, size_t index, size_t count) {
  if (index >= count)
    return invalid("there is no ", what, " ", index, ", only ", count);
  return {};
}

/// Runs `check` on each item, and names the first that fails.
template <typename Item, typename Check>
static Status checkEach(const char *what, const std::vector<Item> &items,
                        Check check) {
  for (size_t i = 0; i < items.size(); ++i)
    INGOT_TRY(check(items[i]).within(what, " ", i));
  return {};
}

static bool isStatic(const Terms &terms) { return !contains(terms, Op::Size); }

static Status validateFunction(const FunctionT &function) {
  for (const SizeT &size : function.sizes)
    if (size.min < 0 || size.min > size.max)
      return invalid("size '", size.name, "' has bounds ", size.min, " to ",
                     size.max);
  auto validateTensor = [&](const TensorT &tensor) {
    if (tensor.type > ElementType::MAX)
      return invalid("unknown element type");
    for (const ExprT &extent : tensor.shape) {
      INGOT_TRY(validateExpression(extent.terms, function.sizes.size()));
      if (contains(extent.terms, Op::ComputeUnits))
        return invalid("its shape depends on the device");
    }
    // What depends on run-time sizes is checked at each call: the bounds of
    // several sizes need not be reachable together.
    if (std::all_of(tensor.shape.begin(), tensor.shape.end(),
                    [](const ExprT &e) { return isStatic(e.terms); }) &&
        !getTensorBytes(tensor, {}))
      return invalid("its shape is negative or too large");
    return Status();
  };
  INGOT_TRY(
      checkEach("reshape", function.reshapes, [&](const ReshapeT &reshape) {
        INGOT_TRY(validateExpression(reshape.before, function.sizes.size()));
        return validateExpression(reshape.after, function.sizes.size());
      }));
  INGOT_TRY(checkEach("argument", function.arguments, validateTensor));
  return checkEach("result", function.results, validateTensor);
}

static Status validateKernel(const KernelT &kernel, const TargetT &target) {
  if (kernel.name.empty())
    return invalid("it has no name");
  INGOT_TRY(checkIndex("module", kernel.moduleIndex, target.modules.size()));
  if (kernel.block.size() != 3)
    return invalid("its block needs three dimensions");
  uint64_t threads = 1;
  for (uint32_t extent : kernel.block) {
    threads *= extent;
    if (threads == 0 || threads > maxBlockThreads)
      return invalid("its block must have 1 to ", maxBlockThreads, " threads");
  }
  if (kernel.clusterSize < 1 || kernel.clusterSize > maxClusterSize)
    return invalid("its cluster must have 1 to ", maxClusterSize,
                   " workgroups");
  return {};
}

namespace {

/// Checks one plan against its function, target and package.
struct PlanValidator {
  const Package &package;
  const TargetT &target;
  const FunctionT &function;
  const PlanT &plan;

  Status validateTerms(const Terms &terms) const {
    return validateExpression(terms, function.sizes.size());
  }

  Status validateSlot(const SlotT &slot) const {
    INGOT_TRY(validateTerms(slot.offset));
    INGOT_TRY(validateTerms(slot.bytes));
    if (isStatic(slot.offset) && isStatic(slot.bytes) &&
        !getArenaBytes({&slot, 1}, {}))
      return invalid("it is negative, misaligned or too large");
    return {};
  }

  Status validateOperand(const OperandT &operand, bool preparing) const {
    size_t index = operand.index;
    switch (operand.kind) {
    case OperandKind::Argument:
      INGOT_TRY(checkIndex("argument", index, function.arguments.size()));
      if (preparing && !function.arguments[index].immutable)
        return invalid("argument ", index, " is not immutable");
      return {};
    case OperandKind::Result:
      if (preparing)
        return invalid("results do not exist yet");
      return checkIndex("result", index, function.results.size());
    case OperandKind::Constant:
      return checkIndex("constant", index, package.constants.size());
    case OperandKind::Prepared:
      return checkIndex("prepared slot", index, plan.prepared.size());
    case OperandKind::Workspace:
      return checkIndex("workspace slot", index, plan.workspace.size());
    case OperandKind::Scalar:
      return validateTerms(operand.value);
    }
    return invalid("unknown kind");
  }

  Status validateLaunch(const LaunchT &launch, size_t position,
                        bool preparing) const {
    INGOT_TRY(checkIndex("kernel", launch.kernel, target.kernels.size()));
    if (launch.grid.size() != 3)
      return invalid("its grid needs three dimensions");
    bool isPhased = !launch.phases.empty();
    size_t operands = launch.operands.size() + (isPhased ? 2 : 0);
    if (operands > maxOperands)
      return invalid("it has ", operands, " operands; the limit is ",
                     maxOperands);
    if (isPhased)
      INGOT_TRY(validateTerms(launch.phases).within("phases"));
    for (uint32_t dependency : launch.dependencies)
      INGOT_TRY(checkIndex("earlier launch", dependency, position));
    auto validateExpr = [&](const ExprT &expr) {
      return validateTerms(expr.terms);
    };
    INGOT_TRY(checkEach("grid dimension", launch.grid, validateExpr));
    INGOT_TRY(checkEach("guard", launch.guards, validateExpr));
    return checkEach("operand", launch.operands, [&](const OperandT &operand) {
      return validateOperand(operand, preparing);
    });
  }

  Status validateLaunches(const std::vector<LaunchT> &launches,
                          bool preparing) const {
    size_t position = 0;
    return checkEach(preparing ? "prepare launch" : "launch", launches,
                     [&](const LaunchT &launch) {
                       return validateLaunch(launch, position++, preparing);
                     });
  }

  Status validate() const {
    auto checkSlot = [&](const SlotT &slot) { return validateSlot(slot); };
    INGOT_TRY(checkEach("prepared slot", plan.prepared, checkSlot));
    INGOT_TRY(checkEach("workspace slot", plan.workspace, checkSlot));
    INGOT_TRY(validateLaunches(plan.prepareLaunches, /*preparing=*/true));
    INGOT_TRY(validateLaunches(plan.launches, /*preparing=*/false));
    return checkEach("variant", plan.variants, [&](const PlanT &variant) {
      if (!variant.variants.empty())
        return invalid("it has variants of its own");
      if (variant.prepared != plan.prepared)
        return invalid("its prepared storage is not that of the plan");
      return PlanValidator{package, target, function, variant}.validate();
    });
  }
};

} // namespace

static Status validateTarget(const TargetT &target, const Package &package) {
  for (const ModuleT &module : target.modules)
    if (module.code.empty())
      return invalid("a module has no code");
  INGOT_TRY(checkEach("kernel", target.kernels, [&](const KernelT &kernel) {
    return validateKernel(kernel, target);
  }));
  const std::vector<FunctionT> &functions = package.manifest.functions;
  if (target.plans.size() != functions.size())
    return invalid("it has ", target.plans.size(), " plans for ",
                   functions.size(), " functions");
  for (size_t i = 0; i < functions.size(); ++i) {
    PlanValidator validator{package, target, functions[i], target.plans[i]};
    INGOT_TRY(validator.validate().within("plan of '", functions[i].name, "'"));
  }
  return {};
}

Status package::validate(const Package &package) {
  std::unordered_set<std::string_view> functions, chips;
  for (const FunctionT &function : package.manifest.functions) {
    if (!functions.insert(function.name).second)
      return invalid("two functions are called '", function.name, "'");
    INGOT_TRY(
        validateFunction(function).within("function '", function.name, "'"));
  }
  if (package.manifest.targets.empty())
    return invalid("the package has no target");
  for (const TargetT &target : package.manifest.targets) {
    if (!chips.insert(target.chip).second)
      return invalid("two targets are called '", target.chip, "'");
    INGOT_TRY(validateTarget(target, package).within("target ", target.chip));
  }
  return {};
}
