//===- Program.cpp - Loads a package on a device and launches its plans ---===//

#include "Device.h"
#include "LoadedPackage.h"
#include "LoadedPlan.h"

#include <cstdlib>
#include <map>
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
  Status loadPlan(const FunctionT &function, const PlanT &plan);
  Status loadPlans();
  const LoadedPlan &getPlan(size_t function, const int64_t *sizes) const;

  std::shared_ptr<const LoadedPackage> package;
  std::shared_ptr<const Device> device;
  const Driver &driver;
  const TargetT *target = nullptr;
  /// The driver's handles for the target's modules and kernels.
  std::vector<void *> modules;
  std::vector<LoadedKernel> kernels;
  /// The functions' plans and their variants.
  std::map<const PlanT *, LoadedPlan> plans;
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
  for (const auto &[plan, loaded] : plans)
    for (const auto *launches : {&plan->prepareLaunches, &plan->launches})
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

Status IngotProgram::loadPlan(const FunctionT &function, const PlanT &plan) {
  auto [entry, isNew] = plans.try_emplace(
      &plan, function, plan, kernels, package->contents.manifest.constants,
      device->properties.computeUnits, driver);
  if (entry->second.getNumValues() > LoadedPlan::maxValues)
    return Status(IngotInvalidPackage, "the plan of '", function.name,
                  "' has more than ", LoadedPlan::maxValues,
                  " distinct values");
  for (const PlanT &variant : plan.variants)
    INGOT_TRY(loadPlan(function, variant));
  return {};
}

Status IngotProgram::loadPlans() {
  for (size_t i = 0; i < target->plans.size(); ++i)
    INGOT_TRY(
        loadPlan(package->contents.manifest.functions[i], target->plans[i]));
  return {};
}

Status IngotProgram::load() {
  INGOT_TRY(selectTarget());
  return driver.onDevice([&] {
    INGOT_TRY(loadKernels());
    INGOT_TRY(loadPlans());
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

const LoadedPlan &IngotProgram::getPlan(size_t function,
                                        const int64_t *sizes) const {
  size_t numSizes = package->contents.manifest.functions[function].sizes.size();
  return plans.at(&selectPlan(target->plans[function], {sizes, numSizes}));
}

Status IngotProgram::getMemoryNeeds(size_t function, const int64_t *sizes,
                                    IngotMemoryNeeds &needs) const {
  const FunctionT *signature;
  INGOT_TRY(package->getFunction(function, signature));
  INGOT_TRY(checkSizes(*signature, sizes));
  return getPlan(function, sizes).getMemoryNeeds(sizes, needs);
}

Status IngotProgram::enqueue(size_t function, const IngotCall &call,
                             Phase phase) const {
  const FunctionT *signature;
  INGOT_TRY(package->getFunction(function, signature));
  INGOT_TRY(checkSignature(*signature, call, phase)
                .within("function '", signature->name, "'"));
  return getPlan(function, call.sizes).enqueue(call, phase, constants);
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
