//===- Program.cpp - Loads a package on a device and launches its plans ---===//

#include "Call.h"
#include "Device.h"
#include "LoadedPackage.h"

#include <algorithm>
#include <cstdlib>
#include <set>

using namespace ingot;
using namespace ingot::package;
using namespace ingot::runtime;

/// Nothing here changes after `load`, so any number of threads may run it.
struct IngotProgram {
  IngotProgram(const IngotPackage &package, const IngotDevice &device)
      : package(package.shared), device(device.shared),
        driver(*device.shared->driver) {}
  IngotProgram(const IngotProgram &) = delete;
  ~IngotProgram();

  Status load();
  Status getMemoryNeeds(size_t function, const int64_t *sizes,
                        IngotMemoryNeeds &needs) const;
  Status enqueue(size_t function, const IngotCall &call, Phase phase) const;

private:
  Status selectTarget();
  Status loadKernels();
  Status measureCooperation();
  Status uploadConstants();

  Status evaluateGrid(const LaunchT &launch, const Bindings &bindings,
                      Grid &grid) const;
  std::optional<int64_t> evaluateOperand(const OperandT &operand,
                                         const PlanT &plan,
                                         const IngotCall &call,
                                         const Bindings &bindings) const;
  Status launchPhases(const LoadedKernel &kernel, const Grid &grid,
                      int64_t phases, std::span<void *> parameters,
                      void *stream) const;
  Status visitLaunches(const PlanT &plan, const IngotCall &call, Phase phase,
                       bool dryRun) const;

  std::shared_ptr<const LoadedPackage> package;
  std::shared_ptr<const Device> device;
  const Driver &driver;
  const TargetT *target = nullptr;
  /// The driver's handles for the target's modules and kernels.
  std::vector<void *> modules;
  std::vector<LoadedKernel> kernels;
  /// A copy of the package's whole blob section.
  void *constants = nullptr;
};

Status IngotProgram::selectTarget() {
  const std::string &chip = device->properties.chip;
  std::string chips;
  for (const TargetT &candidate : package->contents.manifest.targets) {
    if (candidate.chip == chip) {
      target = &candidate;
      return {};
    }
    chips += concatenate(chips.empty() ? "" : ", ", candidate.chip);
  }
  return Status(IngotWrongTarget, "the package was compiled for ", chips,
                ", but device ", device->id, " is a ", chip,
                "; compile it again with --target ", chip);
}

Status IngotProgram::loadKernels() {
  modules.reserve(target->modules.size());
  for (const ModuleT &module : target->modules) {
    void *handle = nullptr;
    INGOT_TRY(driver.loadModule(module.code, handle)
                  .within("cannot load the code for ", target->chip));
    modules.push_back(handle);
  }
  for (const KernelT &kernel : target->kernels) {
    kernels.push_back({kernel});
    INGOT_TRY(driver.loadKernel(modules[kernel.moduleIndex], kernels.back())
                  .within("cannot load kernel '", kernel.name, "'"));
  }
  return {};
}

/// Finds out how large a cooperative grid each kernel with phases can have.
Status IngotProgram::measureCooperation() {
  const char *setting = std::getenv("INGOT_COOPERATIVE");
  std::string_view choice = setting && *setting ? setting : "1";
  if (choice == "0")
    return {};
  if (choice != "1")
    return Status(IngotInvalidArgument, "INGOT_COOPERATIVE is '", choice,
                  "'; expected 0 or 1");
  std::set<uint32_t> phased;
  for (const PlanT &plan : target->plans)
    for (const auto *launches : {&plan.prepareLaunches, &plan.launches})
      for (const LaunchT &launch : *launches)
        if (!launch.phases.empty())
          phased.insert(launch.kernel);
  for (uint32_t index : phased)
    INGOT_TRY(
        driver.measureCooperation(kernels[index])
            .within("cannot load kernel '", kernels[index].info.name, "'"));
  return {};
}

Status IngotProgram::uploadConstants() {
  const std::vector<Bytes> &blobs = package->contents.constants;
  size_t bytes = blobs.empty() ? 0 : blobs.back().end() - blobs.front().begin();
  if (bytes == 0)
    return {};
  void *memory = nullptr;
  INGOT_TRY(driver.allocate(&memory, bytes));
  constants = memory;
  INGOT_TRY(driver.copyToDevice(constants, blobs.front().data(), bytes,
                                /*stream=*/nullptr));
  return driver.synchronizeStream(nullptr);
}

Status IngotProgram::load() {
  INGOT_TRY(selectTarget());
  return driver.onDevice([&] {
    INGOT_TRY(loadKernels());
    INGOT_TRY(measureCooperation());
    return uploadConstants().within("cannot upload the constants");
  });
}

IngotProgram::~IngotProgram() {
  if (modules.empty() && !constants)
    return;
  // There is nobody to report to, so free as much as the driver allows.
  (void)driver.onDevice([&] {
    (void)driver.synchronizeDevice();
    for (void *module : modules)
      (void)driver.unloadModule(module);
    return constants ? driver.free(constants) : Status();
  });
}

Status IngotProgram::getMemoryNeeds(size_t function, const int64_t *sizes,
                                    IngotMemoryNeeds &needs) const {
  const FunctionT *signature;
  INGOT_TRY(package->getFunction(function, signature));
  INGOT_TRY(checkSizes(*signature, sizes));
  return measure(
      selectPlan(target->plans[function], {sizes, signature->sizes.size()}),
      {{sizes, signature->sizes.size()}, device->properties.computeUnits},
      needs);
}

static Status makeOverflow() {
  return Status(IngotInvalidArgument, "its plan overflows at these sizes");
}

/// Leaves `grid` empty if a guard turns the launch off.
Status IngotProgram::evaluateGrid(const LaunchT &launch,
                                  const Bindings &bindings, Grid &grid) const {
  grid = {};
  for (const ExprT &guard : launch.guards) {
    std::optional<int64_t> value = evaluate(guard.terms, bindings);
    if (!value)
      return makeOverflow();
    if (*value < 0)
      return {};
  }
  const KernelT &kernel = target->kernels[launch.kernel];
  Grid limit = driver.getMaxGrid(kernel);
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    std::optional<int64_t> count = evaluate(launch.grid[axis].terms, bindings);
    if (!count)
      return makeOverflow();
    if (*count < 0 || *count > limit[axis])
      return Status(IngotInvalidArgument, "these sizes need ", *count,
                    " workgroups along axis ", axis, "; the device allows ",
                    limit[axis]);
    grid[axis] = *count;
  }
  if (grid[0] % kernel.clusterSize != 0)
    return Status(IngotInvalidArgument, "these sizes need ", grid[0],
                  " workgroups, which do not form clusters of ",
                  kernel.clusterSize);
  return {};
}

std::optional<int64_t>
IngotProgram::evaluateOperand(const OperandT &operand, const PlanT &plan,
                              const IngotCall &call,
                              const Bindings &bindings) const {
  auto getAddress = [](void *base, uint64_t offset = 0) {
    return int64_t(reinterpret_cast<uintptr_t>(base) + offset);
  };
  // checkCall has evaluated every slot already.
  auto getSlot = [&](IngotBuffer arena, const std::vector<SlotT> &slots) {
    return getAddress(arena.data,
                      *evaluate(slots[operand.index].offset, bindings));
  };
  switch (operand.kind) {
  case OperandKind::Argument:
    return getAddress(call.arguments[operand.index].data);
  case OperandKind::Result:
    return getAddress(call.results[operand.index].data);
  case OperandKind::Constant:
    return getAddress(
        constants, package->contents.manifest.constants[operand.index].offset);
  case OperandKind::Prepared:
    return getSlot(call.prepared, plan.prepared);
  case OperandKind::Workspace:
    return getSlot(call.workspace, plan.workspace);
  case OperandKind::Scalar:
    return evaluate(operand.value, bindings);
  }
  __builtin_unreachable();
}

/// Fills in the last two of `parameters`. Workgroups wait only for earlier
/// phases, so a launch of one phase needs no other workgroup to be resident.
Status IngotProgram::launchPhases(const LoadedKernel &kernel, const Grid &grid,
                                  int64_t phases, std::span<void *> parameters,
                                  void *stream) const {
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

/// A plan lists its launches in an order that meets their dependencies, so one
/// stream serves.
Status IngotProgram::visitLaunches(const PlanT &plan, const IngotCall &call,
                                   Phase phase, bool dryRun) const {
  Bindings bindings{{call.sizes, call.numSizes},
                    device->properties.computeUnits};
  int64_t values[maxOperands];
  void *parameters[maxOperands];
  auto visit = [&](const LaunchT &launch) {
    Grid grid;
    INGOT_TRY(evaluateGrid(launch, bindings, grid));
    if (std::find(grid.begin(), grid.end(), 0) != grid.end())
      return Status();
    for (size_t i = 0; i < launch.operands.size(); ++i) {
      std::optional<int64_t> value =
          evaluateOperand(launch.operands[i], plan, call, bindings);
      if (!value)
        return makeOverflow();
      values[i] = *value;
      parameters[i] = &values[i];
    }
    const LoadedKernel &kernel = kernels[launch.kernel];
    if (launch.phases.empty())
      return dryRun ? Status()
                    : driver.launch(kernel, grid, parameters, call.stream);
    std::optional<int64_t> phases = evaluate(launch.phases, bindings);
    if (!phases || *phases < 0)
      return makeOverflow();
    return dryRun ? Status()
                  : launchPhases(kernel, grid, *phases,
                                 {parameters, launch.operands.size() + 2},
                                 call.stream);
  };
  for (const LaunchT &launch :
       phase == Phase::Run ? plan.launches : plan.prepareLaunches)
    INGOT_TRY(visit(launch).within("kernel '",
                                   target->kernels[launch.kernel].name, "'"));
  return {};
}

Status IngotProgram::enqueue(size_t function, const IngotCall &call,
                             Phase phase) const {
  const FunctionT *signature;
  INGOT_TRY(package->getFunction(function, signature));
  const PlanT &plan = selectPlan(
      target->plans[function],
      {call.sizes,
       call.sizes ? std::min(call.numSizes, signature->sizes.size()) : 0});
  INGOT_TRY(
      checkCall(*signature, plan, device->properties.computeUnits, call, phase)
          .within("function '", signature->name, "'"));
  // A call that is refused must not have launched anything.
  INGOT_TRY(visitLaunches(plan, call, phase, /*dryRun=*/true));
  return driver.onDevice(
      [&] { return visitLaunches(plan, call, phase, /*dryRun=*/false); });
}

IngotStatus ingotProgramLoad(const IngotPackage *package,
                             const IngotDevice *device,
                             IngotProgram **program) {
  return enterApi([&] {
    INGOT_REQUIRE(package, device, program);
    auto loaded = std::make_unique<IngotProgram>(*package, *device);
    INGOT_TRY(loaded->load());
    *program = loaded.release();
    return Status();
  });
}

void ingotProgramRelease(IngotProgram *program) { delete program; }

IngotStatus ingotProgramGetMemoryNeeds(const IngotProgram *program,
                                       size_t function, const int64_t *sizes,
                                       IngotMemoryNeeds *needs) {
  return enterApi([&] {
    INGOT_REQUIRE(program, needs);
    return program->getMemoryNeeds(function, sizes, *needs);
  });
}

IngotStatus ingotProgramPrepare(const IngotProgram *program, size_t function,
                                const IngotCall *call) {
  return enterApi([&] {
    INGOT_REQUIRE(program, call);
    return program->enqueue(function, *call, Phase::Prepare);
  });
}

IngotStatus ingotProgramRun(const IngotProgram *program, size_t function,
                            const IngotCall *call) {
  return enterApi([&] {
    INGOT_REQUIRE(program, call);
    return program->enqueue(function, *call, Phase::Run);
  });
}
