//===- CudaDriver.cpp - The back end for the CUDA driver ------------------===//

#include "Driver.h"

using namespace ingot;
using namespace ingot::runtime;

namespace {

// The part of cuda.h that is needed here.
constexpr int deviceMultiprocessorCount = 16;
constexpr int deviceComputeCapabilityMajor = 75;
constexpr int deviceComputeCapabilityMinor = 76;
constexpr int functionMaxDynamicSharedBytes = 8;
constexpr int jitErrorLogBuffer = 5;
constexpr int jitErrorLogBufferBytes = 6;
constexpr int launchProgrammaticStreamSerialization = 6;

struct LaunchAttribute {
  int id;
  alignas(8) int value[16];
};

struct LaunchConfig {
  unsigned grid[3];
  unsigned block[3];
  unsigned sharedBytes;
  void *stream;
  LaunchAttribute *attributes;
  unsigned numAttributes;
};

static_assert(sizeof(LaunchAttribute) == 72 && sizeof(LaunchConfig) == 56);

class CudaDriver final : public Driver {
public:
  explicit CudaDriver(void *library) : Driver(library, /*isCuda=*/true) {}

  ~CudaDriver() override {
    if (attached)
      (void)releasePrimaryContext(attachedDevice);
  }

  Status countDevices(int &count) override {
    Status status = initialize(0);
    if (!status.failed())
      status = getDeviceCount(&count);
    if (!status.failed() && count > 0)
      return {};
    return Status(IngotNoDevice, getLibraryPath(), " found no NVIDIA GPU",
                  status.failed() ? " (" + status.getMessage() + ")" : "",
                  "; check that nvidia-smi lists one and that "
                  "CUDA_VISIBLE_DEVICES does not hide it");
  }

  Status describe(int ordinal, DeviceProperties &properties) const override {
    int device = 0, major = 0, minor = 0, units = 0;
    char name[256] = {};
    INGOT_TRY(getDevice(&device, ordinal));
    INGOT_TRY(getName(name, sizeof(name) - 1, device));
    INGOT_TRY(getAttribute(&major, deviceComputeCapabilityMajor, device));
    INGOT_TRY(getAttribute(&minor, deviceComputeCapabilityMinor, device));
    INGOT_TRY(getAttribute(&units, deviceMultiprocessorCount, device));
    // From Hopper on, the "a" target has all of a chip's instructions.
    properties = {name, concatenate("sm_", major, minor, major >= 9 ? "a" : ""),
                  units};
    return {};
  }

  /// The primary context is the one that the CUDA runtime, and so nearly every
  /// engine, uses.
  Status attach(int ordinal) override {
    INGOT_TRY(getDevice(&attachedDevice, ordinal));
    return retainPrimaryContext(&attached, attachedDevice);
  }

  Status loadModule(package::Bytes code, void *&module) const override {
    // PTX needs a terminator, and the driver is done with it on return.
    std::string image(code.begin(), code.end());
    char log[8192] = {};
    int options[] = {jitErrorLogBuffer, jitErrorLogBufferBytes};
    void *values[] = {log, reinterpret_cast<void *>(sizeof(log) - 1)};
    Status status = loadModuleData(&module, image.c_str(), std::size(options),
                                   options, values);
    if (status.failed() && log[0])
      return Status(status.getCode(), status.getMessage(), "\n", log);
    return status;
  }

  Status loadKernel(void *module, const package::KernelT &kernel,
                    void *&function) const override {
    INGOT_TRY(getFunction(&function, module, kernel.name.c_str()));
    if (kernel.dynamicSharedBytes == 0)
      return {};
    // Without this a kernel may use only 48 KiB.
    return setFunctionAttribute(function, functionMaxDynamicSharedBytes,
                                kernel.dynamicSharedBytes);
  }

  Grid getMaxGrid(const package::KernelT &kernel) const override {
    return {INT32_MAX, UINT16_MAX, UINT16_MAX};
  }

  Status launch(void *function, const package::KernelT &kernel,
                const Grid &grid, void **parameters,
                void *stream) const override {
    // Such a kernel touches no memory before it has waited, so it may overlap
    // whatever is before it in the stream, even the caller's own kernels.
    LaunchAttribute overlap{launchProgrammaticStreamSerialization, {1}};
    LaunchConfig config{{grid[0], grid[1], grid[2]},
                        {kernel.block[0], kernel.block[1], kernel.block[2]},
                        kernel.dynamicSharedBytes,
                        stream,
                        &overlap,
                        kernel.overlapsPrevious ? 1u : 0u};
    return launchKernel(&config, function, parameters, /*extra=*/nullptr);
  }

private:
  Status getCurrent(Context &context) const override {
    return getContext(&context);
  }

  Status setCurrent(Context context) const override {
    return setContext(context);
  }

  const char *getErrorText(int error) const override {
    const char *text = nullptr;
    getErrorString(error, &text);
    return text ? text : "unknown error";
  }

  int attachedDevice = 0;

  Entry<unsigned> initialize{this, "cuInit"};
  Entry<int *, int> getDevice{this, "cuDeviceGet"};
  Entry<char *, int, int> getName{this, "cuDeviceGetName"};
  Entry<int *, int, int> getAttribute{this, "cuDeviceGetAttribute"};
  Entry<Context *, int> retainPrimaryContext{this, "cuDevicePrimaryCtxRetain"};
  Entry<int> releasePrimaryContext{this, "cuDevicePrimaryCtxRelease_v2"};
  Entry<Context *> getContext{this, "cuCtxGetCurrent"};
  Entry<Context> setContext{this, "cuCtxSetCurrent"};
  Entry<void **, const void *, unsigned, int *, void **> loadModuleData{
      this, "cuModuleLoadDataEx"};
  Entry<void *, int, int> setFunctionAttribute{this, "cuFuncSetAttribute"};
  Entry<const LaunchConfig *, void *, void **, void **> launchKernel{
      this, "cuLaunchKernelEx"};
  int (*getErrorString)(int, const char **) =
      reinterpret_cast<int (*)(int, const char **)>(bind("cuGetErrorString"));
};

} // namespace

Status runtime::loadCudaDriver(std::unique_ptr<Driver> &driver) {
  std::string candidate = "libcuda.so.1", reason;
  void *library = openLibrary({&candidate, 1}, reason);
  if (!library)
    return Status(IngotNoDriver, "cannot load the CUDA driver (", reason,
                  "); install NVIDIA's driver");
  driver = std::make_unique<CudaDriver>(library);
  return {};
}
