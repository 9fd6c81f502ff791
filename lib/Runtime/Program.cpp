//===- Program.cpp - Loads a package on a device and launches its plans ---===//

#include "Call.h"
#include "Device.h"
#include "LoadedPackage.h"

#include <algorithm>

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
  Status uploadConstants();

  Status evaluateGrid(const LaunchT &launch, const Bindings &bindings,
                      Grid &grid) const;
  std::optional<int64_t> evaluateOperand(const OperandT &operand,
                                         const PlanT &plan,
                                         const IngotCall &call,
                                         const Bindings &bindings) const;
  Status visitLaunches(const PlanT &plan, const IngotCall &call, Phase phase,
                       bool dryRun) const;

  std::shared_ptr<const LoadedPackage> package;
  std::shared_ptr<const Device> device;
  const Driver &driver;
  const TargetT *target = nullptr;
  /// The driver's handles for the target's modules and kernels.
  std::vector<void *> modules;
  std::vector<void *> kernels;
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
    void *handle = nullptr;
    INGOT_TRY(driver.loadKernel(modules[kernel.moduleIndex], kernel, handle)
                  .within("cannot load kernel '", kernel.name, "'"));
    kernels.push_back(handle);
  }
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
      target->plans[function],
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
  Grid limit = driver.getMaxGrid(target->kernels[launch.kernel]);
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
    return dryRun ? Status()
                  : driver.launch(kernels[launch.kernel],
                                  target->kernels[launch.kernel], grid,
                                  parameters, call.stream);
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
  const PlanT &plan = target->plans[function];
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
