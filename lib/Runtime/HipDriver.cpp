//===- HipDriver.cpp - The back end for HIP and for the simulator ---------===//

#include "Driver.h"

#include <dlfcn.h>
#include <filesystem>

using namespace ingot;
using namespace ingot::runtime;

namespace {

/// ROCm 5's hipDeviceProp_t. The symbol hipGetDeviceProperties keeps to it in
/// later versions, whose headers rename the call to reach a newer layout.
struct alignas(8) HipProperties {
  char name[256];
  char unused0[80];
  int multiProcessorCount;
  char unused1[56];
  char gcnArchName[256];
  char unused2[4];
  int cooperativeLaunch;
  char unused3[132];
};

static_assert(offsetof(HipProperties, multiProcessorCount) == 336 &&
              offsetof(HipProperties, gcnArchName) == 396 &&
              offsetof(HipProperties, cooperativeLaunch) == 656 &&
              sizeof(HipProperties) == 792);

class HipDriver final : public Driver {
public:
  explicit HipDriver(void *library) : Driver(library, /*isCuda=*/false) {}

  Status countDevices(int &count) override {
    Status status = getDeviceCount(&count);
    if (!status.failed() && count > 0)
      return {};
    return Status(
        IngotNoDevice, getLibraryPath(), " found no AMD GPU",
        status.failed() ? " (" + status.getMessage() + ")" : "",
        "; check that the amdgpu kernel driver is loaded, that this user may "
        "open /dev/kfd and that HIP_VISIBLE_DEVICES does not hide the GPU, or "
        "use a simulated device such as sim:gfx942");
  }

  Status describe(int ordinal, DeviceProperties &properties) const override {
    HipProperties hip{};
    INGOT_TRY(getProperties(&hip, ordinal));
    properties = {hip.name, std::string(getBareChip(hip.gcnArchName)),
                  hip.multiProcessorCount};
    return {};
  }

  Status attach(int ordinal) override {
    attached = ordinal;
    return {};
  }

  Status loadModule(package::Bytes code, void *&module) const override {
    return loadModuleData(&module, code.data());
  }

  Status loadKernel(void *module, LoadedKernel &kernel) const override {
    if (kernel.info.clusterSize > 1)
      return Status(IngotWrongTarget, "AMD GPUs have no clusters");
    return getFunction(&kernel.function, module, kernel.info.name.c_str());
  }

  Status measureCooperation(LoadedKernel &kernel) const override {
    HipProperties hip{};
    INGOT_TRY(getProperties(&hip, int(attached)));
    if (!launchCooperativeKernel || !hip.cooperativeLaunch)
      return {};
    const std::vector<uint32_t> &block = kernel.info.block;
    int occupancy = 0;
    INGOT_TRY(getOccupancy(&occupancy, kernel.function,
                           block[0] * block[1] * block[2],
                           kernel.info.dynamicSharedBytes));
    kernel.maxCooperativeGrid = int64_t(occupancy) * hip.multiProcessorCount;
    return {};
  }

  Grid getMaxGrid(const package::KernelT &kernel) const override {
    // A dispatch packet counts threads, not workgroups, in 32 bits.
    return {std::min<uint32_t>(INT32_MAX, UINT32_MAX / kernel.block[0]),
            UINT16_MAX, UINT16_MAX};
  }

  Status launch(const LoadedKernel &kernel, const Grid &grid, void **parameters,
                void *stream) const override {
    const std::vector<uint32_t> &block = kernel.info.block;
    return launchKernel(kernel.function, grid[0], grid[1], grid[2], block[0],
                        block[1], block[2], kernel.info.dynamicSharedBytes,
                        stream, parameters, /*extra=*/nullptr);
  }

  bool launchCooperatively(const LoadedKernel &kernel, const Grid &grid,
                           void **parameters, void *stream) const override {
    if (!canCooperateOn(stream))
      return false;
    const std::vector<uint32_t> &block = kernel.info.block;
    if (launchCooperativeKernel(
            kernel.function, grid[0], grid[1], grid[2], block[0], block[1],
            block[2], kernel.info.dynamicSharedBytes, stream, parameters) == 0)
      return true;
    // Otherwise the caller's next hipGetLastError would report the refusal.
    (void)takeLastError.attempt();
    return false;
  }

private:
  /// Before ROCm 7, a capture may miss a cooperative launch, or replay it as an
  /// ordinary one.
  bool canCooperateOn(void *stream) const {
    constexpr int rocm7 = 70'000'000;
    int version = 0, captureStatus = 0;
    if (getRuntimeVersion.attempt(&version) && version >= rocm7)
      return true;
    return getCaptureStatus.attempt(stream, &captureStatus) && !captureStatus;
  }

  Status getCurrent(Context &context) const override {
    int ordinal = 0;
    INGOT_TRY(getDevice(&ordinal));
    context = ordinal;
    return {};
  }

  Status setCurrent(Context context) const override {
    return setDevice(int(context));
  }

  const char *getErrorText(int error) const override {
    return getErrorString(error);
  }

  Entry<HipProperties *, int> getProperties{this, "hipGetDeviceProperties"};
  Entry<int *> getDevice{this, "hipGetDevice"};
  Entry<int> setDevice{this, "hipSetDevice"};
  Entry<void **, const void *> loadModuleData{this, "hipModuleLoadData"};
  Entry<void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
        unsigned, void *, void **, void **>
      launchKernel{this, "hipModuleLaunchKernel"};
  using CooperativeLaunch = int (*)(void *, unsigned, unsigned, unsigned,
                                    unsigned, unsigned, unsigned, unsigned,
                                    void *, void **);
  /// Since ROCm 5.5.
  CooperativeLaunch launchCooperativeKernel =
      reinterpret_cast<CooperativeLaunch>(
          bindIfPresent("hipModuleLaunchCooperativeKernel"));
  Entry<int *> getRuntimeVersion{this, "hipRuntimeGetVersion"};
  Entry<void *, int *> getCaptureStatus{this, "hipStreamIsCapturing"};
  Entry<> takeLastError{this, "hipGetLastError"};
  const char *(*getErrorString)(int) =
      reinterpret_cast<const char *(*)(int)>(bind("hipGetErrorString"));
};

} // namespace

static std::vector<std::string> getHipCandidates() {
  if (const char *path = std::getenv("INGOT_HIP_LIBRARY"); path && *path)
    return {path};
  const char *rocm = std::getenv("ROCM_PATH");
  std::string rocmFolder = concatenate(rocm ? rocm : "/opt/rocm", "/lib/");
  std::vector<std::string> candidates;
  for (const std::string &folder : {std::string(), rocmFolder})
    for (const char *version : {".7", ".6", ".5", ""})
      candidates.push_back(concatenate(folder, "libamdhip64.so", version));
  return candidates;
}

Status runtime::loadHipDriver(std::unique_ptr<Driver> &driver) {
  std::string reason;
  void *library = openLibrary(getHipCandidates(), reason);
  if (!library)
    return Status(IngotNoDriver, "cannot load the HIP library (", reason,
                  "); install ROCm 5.2 or later, set INGOT_HIP_LIBRARY to the "
                  "path of libamdhip64.so, or use a simulated device such as "
                  "sim:gfx942");
  driver = std::make_unique<HipDriver>(library);
  return {};
}

Status runtime::loadSimulatorDriver(std::unique_ptr<Driver> &driver) {
  Dl_info self;
  dladdr(reinterpret_cast<void *>(&loadSimulatorDriver), &self);
  std::string candidate = std::filesystem::path(self.dli_fname)
                              .replace_filename("libingot-sim.so")
                              .string();
  std::string reason;
  void *library = openLibrary({&candidate, 1}, reason);
  if (!library)
    return Status(IngotNoDriver, "cannot load the simulator (", reason,
                  "); libingot-sim.so belongs beside libingot-runtime.so");
  driver = std::make_unique<HipDriver>(library);
  return {};
}
