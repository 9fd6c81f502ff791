//===- CudaDriver.cpp - The back end for the CUDA driver ------------------===//

#include "Driver.h"

using namespace ingot;
using namespace ingot::runtime;

namespace {

// The part of cuda.h that is needed here.
constexpr int deviceMultiprocessorCount = 16;
constexpr int deviceComputeCapabilityMajor = 75;
constexpr int deviceComputeCapabilityMinor = 76;
constexpr int deviceCooperativeLaunch = 95;
constexpr int functionMaxDynamicSharedBytes = 8;
constexpr int functionNonPortableClusterSizeAllowed = 14;
constexpr int jitErrorLogBuffer = 5;
constexpr int jitErrorLogBufferBytes = 6;
constexpr int launchCooperative = 2;
constexpr int launchClusterDimension = 4;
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

constexpr uint32_t maxPortableClusterSize = 8;

/// A configuration together with the attributes that it points to.
struct Launch : LaunchConfig {
  Launch(const package::KernelT &kernel, const Grid &grid, void *stream,
         bool isCooperative, bool overlaps)
      : LaunchConfig{{grid[0], grid[1], grid[2]},
                     {kernel.block[0], kernel.block[1], kernel.block[2]},
                     kernel.dynamicSharedBytes,
                     stream,
                     storage,
                     0} {
    if (kernel.clusterSize > 1)
      storage[numAttributes++] = {launchClusterDimension,
                                  {int(kernel.clusterSize), 1, 1}};
    if (isCooperative)
      storage[numAttributes++] = {launchCooperative, {1}};
    // Such a kernel touches no memory before it has waited, so it may overlap
    // whatever is before it in the stream, even the caller's own kernels.
    if (overlaps)
      storage[numAttributes++] = {launchProgrammaticStreamSerialization, {1}};
  }
  Launch(const Launch &) = delete;

  LaunchAttribute storage[3];
};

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

  Status loadKernel(void *module, LoadedKernel &kernel) const override {
    const package::KernelT &info = kernel.info;
    INGOT_TRY(getFunction(&kernel.function, module, info.name.c_str()));
    // Without this a kernel may use only 48 KiB.
    if (info.dynamicSharedBytes > 0)
      INGOT_TRY(setFunctionAttribute(kernel.function,
                                     functionMaxDynamicSharedBytes,
                                     info.dynamicSharedBytes));
    kernel.overlaps = info.overlapsPrevious;
    if (info.clusterSize == 1)
      return {};

    if (info.clusterSize > maxPortableClusterSize)
      INGOT_TRY(setFunctionAttribute(kernel.function,
                                     functionNonPortableClusterSizeAllowed, 1));
    int resident = 0;
    Status status = countResident(kernel, resident);
    if (resident == 0)
      return Status(IngotWrongTarget, "this device cannot host a cluster of ",
                    info.clusterSize, " of its workgroups",
                    status.failed() ? " (" + status.getMessage() + ")" : "",
                    "; it may be a partition of a GPU");
    kernel.overlaps &= accepts(kernel, info.clusterSize,
                               /*isCooperative=*/false, /*overlaps=*/true);
    return {};
  }

  Status measureCooperation(LoadedKernel &kernel) const override {
    int isSupported = 0, resident = 0;
    INGOT_TRY(
        getAttribute(&isSupported, deviceCooperativeLaunch, attachedDevice));
    if (!isSupported)
      return {};
    INGOT_TRY(countResident(kernel, resident));
    // A process that shares the GPU may be allowed less than all of it.
    while (resident > 0 && !accepts(kernel, resident, /*isCooperative=*/true,
                                    /*overlaps=*/false))
      resident -= kernel.info.clusterSize;
    kernel.maxCooperativeGrid = resident;
    kernel.overlapsIfCooperative =
        resident > 0 && kernel.overlaps &&
        accepts(kernel, resident, /*isCooperative=*/true, /*overlaps=*/true);
    return {};
  }

  Grid getMaxGrid(const package::KernelT &kernel) const override {
    return {INT32_MAX, UINT16_MAX, UINT16_MAX};
  }

  Status launch(const LoadedKernel &kernel, const Grid &grid, void **parameters,
                void *stream) const override {
    Launch launch(kernel.info, grid, stream, /*isCooperative=*/false,
                  kernel.overlaps);
    return launchKernel(&launch, kernel.function, parameters,
                        /*extra=*/nullptr);
  }

  bool launchCooperatively(const LoadedKernel &kernel, const Grid &grid,
                           void **parameters, void *stream) const override {
    auto attempt = [&](bool overlaps) {
      Launch launch(kernel.info, grid, stream, /*isCooperative=*/true,
                    overlaps);
      return launchKernel.attempt(&launch, kernel.function, parameters,
                                  /*extra=*/nullptr);
    };
    return (kernel.overlapsIfCooperative && attempt(/*overlaps=*/true)) ||
           attempt(/*overlaps=*/false);
  }

private:
  /// Counts the workgroups of `kernel` that the device holds at once.
  Status countResident(const LoadedKernel &kernel, int &count) const {
    const package::KernelT &info = kernel.info;
    int groups = 0, groupSize = info.clusterSize;
    if (info.clusterSize > 1) {
      Launch launch(info, {info.clusterSize, 1, 1}, /*stream=*/nullptr,
                    /*isCooperative=*/false, /*overlaps=*/false);
      INGOT_TRY(getClusterOccupancy(&groups, kernel.function, &launch));
    } else {
      INGOT_TRY(
          getAttribute(&groups, deviceMultiprocessorCount, attachedDevice));
      INGOT_TRY(getOccupancy(&groupSize, kernel.function,
                             info.block[0] * info.block[1] * info.block[2],
                             info.dynamicSharedBytes));
    }
    count = groups * groupSize;
    return {};
  }

  /// Returns whether the driver takes such a launch, even into a graph. A
  /// refusal could spoil the caller's capture, so it is provoked beforehand, in
  /// a graph that never runs.
  bool accepts(const LoadedKernel &kernel, uint32_t workgroups,
               bool isCooperative, bool overlaps) const {
    void *stream = nullptr, *graph = nullptr, *executable = nullptr;
    if (!createStream.attempt(&stream, streamNonBlocking))
      return false;
    int64_t zero = 0;
    std::vector<void *> parameters(package::maxOperands, &zero);
    Launch launch(kernel.info, {workgroups, 1, 1}, stream, isCooperative,
                  overlaps);
    auto enqueue = [&] {
      return launchKernel.attempt(&launch, kernel.function, parameters.data(),
                                  /*extra=*/nullptr);
    };
    // Overlap needs a predecessor.
    bool isEnqueued = beginCapture.attempt(stream, captureModeThreadLocal) &&
                      enqueue() && enqueue();
    bool isAccepted = endCapture.attempt(stream, &graph) && isEnqueued &&
                      instantiateGraph.attempt(&executable, graph, 0);
    if (isAccepted)
      (void)destroyExecutableGraph(executable);
    if (graph)
      (void)destroyGraph(graph);
    (void)destroyStream(stream);
    return isAccepted;
  }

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
  Entry<int *, void *, const LaunchConfig *> getClusterOccupancy{
      this, "cuOccupancyMaxActiveClusters"};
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
