//===- LoadedPlan.cpp - A plan, made ready for one device -----------------===//

#include "LoadedPlan.h"

#include <algorithm>
#include <alloca.h>
#include <set>

using namespace ingot;
using namespace ingot::package;
using namespace ingot::runtime;

//===----------------------------------------------------------------------===//
// Loading
//===----------------------------------------------------------------------===//

LoadedPlan::LoadedPlan(const FunctionT &function, const PlanT &plan,
                       std::span<const LoadedKernel> kernels,
                       std::span<const BlobT> constants, int computeUnits,
                       const Driver &driver)
    : function(function), driver(driver),
      formulas(function.sizes.size(), computeUnits),
      preparedBytes(addBytes(plan.prepared)),
      workspaceBytes(addBytes(plan.workspace)) {
  for (const auto *tensors : {&function.arguments, &function.results})
    for (const TensorT &tensor : *tensors)
      tensorBytes.push_back(addBytes(tensor));
  for (const LaunchT &launch : plan.prepareLaunches)
    prepareLaunches.push_back(
        load(launch, plan, kernels[launch.kernel], constants));
  for (const LaunchT &launch : plan.launches)
    launches.push_back(load(launch, plan, kernels[launch.kernel], constants));
}

LoadedPlan::Id LoadedPlan::addBytes(const TensorT &tensor) {
  Id bytes = formulas.addConstant(getElementBytes(tensor.type));
  for (const ExprT &dimension : tensor.shape) {
    Id extent = formulas.add(dimension.terms);
    bytes = formulas.addRequiring(formulas.addBinary(Op::Mul, bytes, extent),
                                  extent);
  }
  return bytes;
}

LoadedPlan::Id LoadedPlan::addBytes(std::span<const SlotT> arena) {
  std::set<Id> ends;
  for (const SlotT &slot : arena) {
    Id offset = formulas.add(slot.offset), bytes = formulas.add(slot.bytes);
    Id misalignment = formulas.addBinary(Op::Mod, offset,
                                         formulas.addConstant(bufferAlignment));
    offset = formulas.addRequiring(
        formulas.addRequiring(offset, offset),
        formulas.addBinary(Op::Mul, misalignment, formulas.addConstant(-1)));
    ends.insert(formulas.addBinary(Op::Add, offset,
                                   formulas.addRequiring(bytes, bytes)));
  }
  Id total = formulas.addConstant(0);
  for (Id end : ends)
    total = formulas.addBinary(Op::Max, total, end);
  return total;
}

LoadedPlan::Launch LoadedPlan::load(const LaunchT &launch, const PlanT &plan,
                                    const LoadedKernel &kernel,
                                    std::span<const BlobT> constants) {
  Launch loaded{kernel, driver.getMaxGrid(kernel.info)};
  for (const ExprT &guard : launch.guards)
    loaded.guards.push_back(formulas.add(guard.terms));
  for (size_t axis = 0; axis < loaded.grid.size(); ++axis)
    loaded.grid[axis] = formulas.add(launch.grid[axis].terms);
  if (!launch.phases.empty())
    loaded.phases = formulas.add(launch.phases);

  Id zero = formulas.addConstant(0);
  loaded.soundness = loaded.phases.value_or(zero);
  for (const OperandT &operand : launch.operands) {
    Id value = zero;
    if (operand.kind == OperandKind::Constant) {
      value = formulas.addConstant(constants[operand.index].offset);
    } else if (operand.kind == OperandKind::Prepared) {
      value = formulas.add(plan.prepared[operand.index].offset);
    } else if (operand.kind == OperandKind::Workspace) {
      value = formulas.add(plan.workspace[operand.index].offset);
    } else if (operand.kind == OperandKind::Scalar) {
      value = formulas.add(operand.value);
      // A scalar may have any sign.
      loaded.soundness = formulas.addRequiring(
          loaded.soundness, formulas.addBinary(Op::Max, value, zero));
    }
    loaded.operands.push_back({operand.kind, operand.index, value});
  }
  return loaded;
}

//===----------------------------------------------------------------------===//
// Checking a call
//===----------------------------------------------------------------------===//

Status LoadedPlan::readNeeds(const int64_t *values,
                             IngotMemoryNeeds &needs) const {
  int64_t prepared = values[preparedBytes], workspace = values[workspaceBytes];
  if (prepared < 0 || workspace < 0)
    return invalid("at these sizes a buffer of the ",
                   prepared < 0 ? "prepared storage" : "workspace",
                   " is negative, misaligned or too large");
  needs = {size_t(prepared), size_t(workspace)};
  return {};
}

Status LoadedPlan::getMemoryNeeds(const int64_t *sizes,
                                  IngotMemoryNeeds &needs) const {
  auto *values =
      static_cast<int64_t *>(alloca(formulas.size() * sizeof(int64_t)));
  formulas.evaluate(sizes, values);
  return readNeeds(values, needs);
}

bool LoadedPlan::isOn(const Launch &launch, const int64_t *values) {
  return std::ranges::all_of(launch.guards,
                             [&](Id guard) { return values[guard] >= 0; }) &&
         std::ranges::all_of(launch.grid,
                             [&](Id count) { return values[count] > 0; });
}

Status LoadedPlan::check(const Launch &launch, const int64_t *values) {
  auto refuse = [&](const auto &...parts) {
    return invalid("kernel '", launch.kernel.info.name, "': ", parts...);
  };
  auto overflow = [&] { return refuse("its plan overflows at these sizes"); };
  for (Id guard : launch.guards)
    if (values[guard] < 0)
      return values[guard] == Formulas::invalid ? overflow() : Status();
  for (size_t axis = 0; axis < launch.grid.size(); ++axis) {
    int64_t count = values[launch.grid[axis]];
    if (count == Formulas::invalid)
      return overflow();
    if (count < 0 || count > launch.maxGrid[axis])
      return refuse("these sizes need ", count, " workgroups along axis ", axis,
                    "; the device allows ", launch.maxGrid[axis]);
  }
  uint32_t cluster = launch.kernel.info.clusterSize;
  if (cluster > 1 && values[launch.grid[0]] % cluster != 0)
    return refuse("these sizes need ", values[launch.grid[0]],
                  " workgroups, which do not form clusters of ", cluster);
  return values[launch.soundness] < 0 && isOn(launch, values) ? overflow()
                                                              : Status();
}

//===----------------------------------------------------------------------===//
// Launching
//===----------------------------------------------------------------------===//

/// Fills in the last two of `parameters`. Workgroups wait only for earlier
/// phases, so a launch of one phase needs no other workgroup to be resident.
static Status launchPhases(const Driver &driver, const LoadedKernel &kernel,
                           const Grid &grid, int64_t phases,
                           std::span<void *> parameters, void *stream) {
  int64_t first = 0, last = phases;
  parameters.end()[-2] = &first;
  parameters.end()[-1] = &last;
  if (phases <= 1)
    return driver.launch(kernel, grid, parameters.data(), stream);
  if (int64_t(grid[0]) * grid[1] * grid[2] <= kernel.maxCooperativeGrid &&
      driver.launchCooperatively(kernel, grid, parameters.data(), stream))
    return {};
  for (; first < phases; ++first) {
    last = first + 1;
    INGOT_TRY(driver.launch(kernel, grid, parameters.data(), stream));
  }
  return {};
}

static void *getBase(OperandKind kind, size_t index, const IngotCall &call,
                     void *constants) {
  switch (kind) {
  case OperandKind::Argument:
    return call.arguments[index].data;
  case OperandKind::Result:
    return call.results[index].data;
  case OperandKind::Constant:
    return constants;
  case OperandKind::Prepared:
    return call.prepared.data;
  case OperandKind::Workspace:
    return call.workspace.data;
  case OperandKind::Scalar:
    return nullptr;
  }
  __builtin_unreachable();
}

Status LoadedPlan::start(const Launch &launch, const IngotCall &call,
                         void *constants, const int64_t *values) const {
  uintptr_t words[maxOperands];
  void *parameters[maxOperands];
  size_t count = 0;
  for (auto [kind, index, value] : launch.operands) {
    void *base = getBase(kind, index, call, constants);
    words[count] = reinterpret_cast<uintptr_t>(base) + values[value];
    parameters[count] = &words[count];
    ++count;
  }
  Grid grid;
  std::ranges::transform(launch.grid, grid.begin(),
                         [&](Id id) { return uint32_t(values[id]); });
  if (!launch.phases)
    return driver.launch(launch.kernel, grid, parameters, call.stream);
  return launchPhases(driver, launch.kernel, grid, values[*launch.phases],
                      {parameters, count + 2}, call.stream);
}

Status LoadedPlan::enqueue(const IngotCall &call, Phase phase,
                           void *constants) const {
  auto *values =
      static_cast<int64_t *>(alloca(formulas.size() * sizeof(int64_t)));
  formulas.evaluate(call.sizes, values);
  const std::vector<Launch> &list =
      phase == Phase::Run ? launches : prepareLaunches;

  // A call that is refused must not have launched anything.
  CallBuffers buffers{function, call, phase, values, tensorBytes};
  INGOT_TRY(readNeeds(values, buffers.needs));
  INGOT_TRY(buffers.check().within("function '", function.name, "'"));
  for (const Launch &launch : list)
    INGOT_TRY(check(launch, values));

  // The list's order meets the launches' dependencies, so one stream serves.
  return driver.onDevice([&] {
    for (const Launch &launch : list)
      if (isOn(launch, values))
        if (Status status = start(launch, call, constants, values);
            status.failed())
          return status.within("kernel '", launch.kernel.info.name, "'");
    return Status();
  });
}
