//===- Driver.h - One interface to HIP and the CUDA driver ----------------===//
//
// Most calls of the two differ only in name, so they are bound once, here. The
// subclasses supply the few that really differ. Neither vendor's headers are
// needed: handles and device addresses are all pointer-sized, and results and
// enumerators are all ints.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_LIB_RUNTIME_DRIVER_H
#define INGOT_LIB_RUNTIME_DRIVER_H

#include "ingot/Package/Package.h"

#include <array>
#include <memory>

namespace ingot::runtime {

struct DeviceProperties {
  std::string name;
  /// Without feature suffixes.
  std::string chip;
  int computeUnits = 0;
};

using Grid = std::array<uint32_t, 3>;

/// A kernel on a device, and what loading found out about launching it.
struct LoadedKernel {
  const package::KernelT &info;
  void *function = nullptr;
  /// The most workgroups of a cooperative launch; 0 if there can be none.
  int64_t maxCooperativeGrid = 0;
  /// Whether each kind of launch may start before its predecessor ends.
  bool overlaps = false, overlapsIfCooperative = false;
};

/// A driver library, attached to at most one of its devices.
class Driver {
public:
  /// A function of the library that returns the driver's error code.
  template <typename... Parameters> class Entry {
  public:
    Entry(Driver *driver, const char *name)
        : driver(driver), name(name),
          function(reinterpret_cast<Function>(driver->bind(name))) {}
    Entry(Driver *driver, const char *hipName, const char *cudaName)
        : Entry(driver, driver->isCuda ? cudaName : hipName) {}

    Status operator()(Parameters... parameters) const {
      int error = function(parameters...);
      return error ? driver->makeFailure(name, error) : Status();
    }

    /// For a call that may well be refused: builds no message.
    bool attempt(Parameters... parameters) const {
      return function(parameters...) == 0;
    }

  private:
    using Function = int (*)(Parameters...);
    const Driver *driver;
    const char *name;
    Function function;
  };

  Driver(const Driver &) = delete;
  virtual ~Driver() = default;

  /// Fails if the library lacks a function that an Entry asked for.
  Status checkComplete() const;
  std::string getLibraryPath() const;

  /// Must come first. Fails, saying what to do, if there is no device.
  virtual Status countDevices(int &count) = 0;
  virtual Status describe(int ordinal, DeviceProperties &properties) const = 0;
  virtual Status attach(int ordinal) = 0;

  /// Runs `body` with the attached device current on this thread, as all that
  /// follows requires, and then restores the caller's device.
  template <typename Body> Status onDevice(Body body) const {
    Context previous;
    INGOT_TRY(getCurrent(previous));
    if (previous == attached)
      return body();
    INGOT_TRY(setCurrent(attached));
    struct Restore {
      const Driver &driver;
      Context context;
      // Work is enqueued by now, so its status is the one to report.
      ~Restore() { (void)driver.setCurrent(context); }
    } restore{*this, previous};
    return body();
  }

  /// `code` must outlive the module.
  virtual Status loadModule(package::Bytes code, void *&module) const = 0;
  virtual Status loadKernel(void *module, LoadedKernel &kernel) const = 0;
  /// Fills in the fields about cooperative launches, if the device has them.
  virtual Status measureCooperation(LoadedKernel &kernel) const = 0;
  /// The most workgroups of `kernel` that one launch can have on each axis.
  virtual Grid getMaxGrid(const package::KernelT &kernel) const = 0;
  virtual Status launch(const LoadedKernel &kernel, const Grid &grid,
                        void **parameters, void *stream) const = 0;
  /// Launches with all workgroups resident together. If the driver refuses,
  /// returns false, and has enqueued nothing and left no error behind.
  virtual bool launchCooperatively(const LoadedKernel &kernel, const Grid &grid,
                                   void **parameters, void *stream) const = 0;

  /// Both vendors give these flags the same values.
  static constexpr unsigned streamNonBlocking = 1;
  static constexpr int captureModeThreadLocal = 1;

protected:
  Driver(void *library, bool isCuda) : library(library), isCuda(isCuda) {}

  /// What a thread has current: a HIP device ordinal or a CUDA context.
  using Context = intptr_t;
  virtual Status getCurrent(Context &context) const = 0;
  virtual Status setCurrent(Context context) const = 0;
  virtual const char *getErrorText(int error) const = 0;

  /// Looks up a function, and notes it for `checkComplete` if it is missing.
  void *bind(const char *name);
  /// Looks up a function that older libraries lack.
  void *bindIfPresent(const char *name) const;

  Context attached = 0;

private:
  Status makeFailure(const char *name, int error) const;

  void *library;
  bool isCuda;
  const char *missingFunction = nullptr;

public:
  // clang-format off
  Entry<int *> getDeviceCount{this, "hipGetDeviceCount", "cuDeviceGetCount"};
  Entry<> synchronizeDevice{this, "hipDeviceSynchronize", "cuCtxSynchronize"};

  Entry<void **, void *, const char *> getFunction{
      this, "hipModuleGetFunction", "cuModuleGetFunction"};
  Entry<void *> unloadModule{this, "hipModuleUnload", "cuModuleUnload"};
  Entry<int *, void *, int, size_t> getOccupancy{
      this, "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor",
      "cuOccupancyMaxActiveBlocksPerMultiprocessor"};

  Entry<void **, size_t> allocate{this, "hipMalloc", "cuMemAlloc_v2"};
  Entry<void *> free{this, "hipFree", "cuMemFree_v2"};
  Entry<void *, const void *, size_t, void *> copyToDevice{
      this, "hipMemcpyHtoDAsync", "cuMemcpyHtoDAsync_v2"};
  Entry<void *, const void *, size_t, void *> copyToHost{
      this, "hipMemcpyDtoHAsync", "cuMemcpyDtoHAsync_v2"};
  Entry<void *, unsigned char, size_t, void *> fill{
      this, "hipMemsetD8Async", "cuMemsetD8Async"};

  Entry<void **, unsigned> createStream{
      this, "hipStreamCreateWithFlags", "cuStreamCreate"};
  Entry<void *> destroyStream{this, "hipStreamDestroy", "cuStreamDestroy_v2"};
  Entry<void *> synchronizeStream{
      this, "hipStreamSynchronize", "cuStreamSynchronize"};

  Entry<void **, unsigned> createEvent{
      this, "hipEventCreateWithFlags", "cuEventCreate"};
  Entry<void *> destroyEvent{this, "hipEventDestroy", "cuEventDestroy_v2"};
  Entry<void *, void *> recordEvent{this, "hipEventRecord", "cuEventRecord"};
  Entry<void *> synchronizeEvent{
      this, "hipEventSynchronize", "cuEventSynchronize"};
  Entry<float *, void *, void *> getElapsedTime{
      this, "hipEventElapsedTime", "cuEventElapsedTime"};

  Entry<void *, int> beginCapture{
      this, "hipStreamBeginCapture", "cuStreamBeginCapture_v2"};
  Entry<void *, void **> endCapture{
      this, "hipStreamEndCapture", "cuStreamEndCapture"};
  Entry<void **, void *, unsigned long long> instantiateGraph{
      this, "hipGraphInstantiateWithFlags", "cuGraphInstantiateWithFlags"};
  Entry<void *> destroyGraph{this, "hipGraphDestroy", "cuGraphDestroy"};
  Entry<void *, void *> launchExecutableGraph{
      this, "hipGraphLaunch", "cuGraphLaunch"};
  Entry<void *> destroyExecutableGraph{
      this, "hipGraphExecDestroy", "cuGraphExecDestroy"};
  // clang-format on
};

/// Opens the first of `candidates` that the process has loaded already, or else
/// the first that loads. Returns null, with the loader's words in `reason`.
void *openLibrary(std::span<const std::string> candidates, std::string &reason);

/// Drops the features from a name such as "gfx942:sramecc+:xnack-".
std::string_view getBareChip(std::string_view name);

Status loadHipDriver(std::unique_ptr<Driver> &driver);
Status loadSimulatorDriver(std::unique_ptr<Driver> &driver);
Status loadCudaDriver(std::unique_ptr<Driver> &driver);

} // namespace ingot::runtime

#endif // INGOT_LIB_RUNTIME_DRIVER_H
