//===- runtime.h - C API that loads and runs .ingot packages --------------===//
//
// Open a device, load a package, join the two into a program, and run the
// program's functions on buffers and a stream of your own. docs/runtime.md has
// a worked example.
//
// Handles are immutable, may be shared between threads and may be released in
// any order; releasing null does nothing. No call prints, throws, exits or
// changes the thread's current device. A call that fails leaves its output
// parameters alone.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_C_RUNTIME_H
#define INGOT_C_RUNTIME_H

#include "ingot-c/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define INGOT_API __attribute__((visibility("default")))

/// Every buffer in an IngotCall starts at a multiple of this many bytes.
#define INGOT_BUFFER_ALIGNMENT 16

/// The extent of a dimension that depends on run-time sizes.
#define INGOT_DYNAMIC (-1)

/// A parsed and validated .ingot file. It belongs to no device.
typedef struct IngotPackage IngotPackage;
/// One GPU, or one chip of the simulator.
typedef struct IngotDevice IngotDevice;
/// A package's code and constants, loaded on one device.
typedef struct IngotProgram IngotProgram;

/// The driver's own handles, so that an engine can pass in those it has: a
/// hipStream_t or CUstream (null is the default stream), a hipEvent_t or
/// CUevent, and a hipGraphExec_t or CUgraphExec.
typedef void *IngotStream;
typedef void *IngotEvent;
typedef void *IngotGraph;

//===----------------------------------------------------------------------===//
// Packages
//===----------------------------------------------------------------------===//

typedef enum IngotElementType {
  IngotF32 = 0,
  IngotF16 = 1,
  IngotBF16 = 2,
  IngotF64 = 3,
  IngotI8 = 4,
  IngotU8 = 5,
  IngotI32 = 6,
  IngotI64 = 7,
  IngotF8E4M3FN = 8,
  IngotF8E5M2 = 9,
  IngotF8E4M3FNUZ = 10,
  IngotF8E5M2FNUZ = 11,
  IngotI16 = 12,
  IngotU16 = 13,
  IngotU32 = 14,
  IngotU64 = 15
} IngotElementType;

/// A run-time size and its inclusive bounds.
typedef struct IngotSizeInfo {
  const char *name;
  int64_t min;
  int64_t max;
} IngotSizeInfo;

/// A dense row-major argument or result.
typedef struct IngotTensorInfo {
  const char *name;
  IngotElementType type;
  size_t elementBytes;
  size_t rank;
  /// `rank` extents, each of which may be INGOT_DYNAMIC.
  const int64_t *shape;
  /// The argument must keep its contents from ingotProgramPrepare onwards.
  bool immutable;
} IngotTensorInfo;

typedef struct IngotFunctionInfo {
  const char *name;
  size_t numSizes;
  const IngotSizeInfo *sizes;
  size_t numArguments;
  const IngotTensorInfo *arguments;
  size_t numResults;
  const IngotTensorInfo *results;
} IngotFunctionInfo;

/// Elsewhere, `function` is an index into `functions`.
typedef struct IngotPackageInfo {
  size_t numFunctions;
  const IngotFunctionInfo *functions;
  size_t numTargets;
  const char *const *targets;
} IngotPackageInfo;

typedef struct IngotShape {
  size_t rank;
  const int64_t *extents;
} IngotShape;

/// Reads and validates a package. A package is executable code: the checksum
/// finds damage, but says nothing about who wrote the file.
INGOT_API IngotStatus ingotPackageLoadFile(const char *path,
                                           IngotPackage **package);

/// The same, from a copy of `data`.
INGOT_API IngotStatus ingotPackageLoadMemory(const void *data, size_t bytes,
                                             IngotPackage **package);

INGOT_API void ingotPackageRelease(IngotPackage *package);

/// The result lives as long as the handle. Returns null for null.
INGOT_API const IngotPackageInfo *
ingotPackageGetInfo(const IngotPackage *package);

INGOT_API IngotStatus ingotPackageFindFunction(const IngotPackage *package,
                                               const char *name,
                                               size_t *function);

/// Checks one shape for each argument against the function's signature, and
/// writes the function's `numSizes` run-time sizes.
INGOT_API IngotStatus ingotPackageInferSizes(const IngotPackage *package,
                                             size_t function,
                                             const IngotShape *arguments,
                                             size_t numArguments,
                                             int64_t *sizes);

/// Write the `rank` extents of argument or result number `index`, given the
/// function's `numSizes` run-time sizes.
INGOT_API IngotStatus ingotPackageGetArgumentShape(const IngotPackage *package,
                                                   size_t function,
                                                   size_t index,
                                                   const int64_t *sizes,
                                                   int64_t *shape);
INGOT_API IngotStatus ingotPackageGetResultShape(const IngotPackage *package,
                                                 size_t function, size_t index,
                                                 const int64_t *sizes,
                                                 int64_t *shape);

//===----------------------------------------------------------------------===//
// Devices
//===----------------------------------------------------------------------===//

typedef struct IngotDeviceInfo {
  /// What ingotDeviceOpen takes: "hip:0", "cuda:0" or "sim:gfx942".
  const char *id;
  /// The product's name.
  const char *name;
  /// The target to compile for: "gfx942" or "sm_90a".
  const char *chip;
  /// The path of the driver library that serves the device.
  const char *library;
  int computeUnits;
} IngotDeviceInfo;

/// Counts the devices of `backend`: "hip", "cuda" or "sim". A back end without
/// any gives IngotNoDriver or IngotNoDevice, with the reason.
INGOT_API IngotStatus ingotCountDevices(const char *backend, int *count);

/// Opens "hip:N", "cuda:N", "sim:N" or "sim:CHIP"; a bare back end means its
/// device 0. Null opens the first real GPU, and never the simulator.
INGOT_API IngotStatus ingotDeviceOpen(const char *id, IngotDevice **device);

INGOT_API void ingotDeviceRelease(IngotDevice *device);

/// The result lives as long as the handle. Returns null for null.
INGOT_API const IngotDeviceInfo *ingotDeviceGetInfo(const IngotDevice *device);

//===----------------------------------------------------------------------===//
// Programs
//===----------------------------------------------------------------------===//

/// Device memory. `bytes` is how much of it the call may use.
typedef struct IngotBuffer {
  void *data;
  size_t bytes;
} IngotBuffer;

/// Everything that one call of a function needs. Arguments may overlap each
/// other; a buffer that the call writes may overlap nothing else.
typedef struct IngotCall {
  size_t numSizes;
  const int64_t *sizes;
  size_t numArguments;
  const IngotBuffer *arguments;
  size_t numResults;
  const IngotBuffer *results;
  /// Written by ingotProgramPrepare and only read by runs, which may share it.
  IngotBuffer prepared;
  /// Scratch memory with any contents. Concurrent calls each need their own.
  IngotBuffer workspace;
  IngotStream stream;
} IngotCall;

typedef struct IngotMemoryNeeds {
  size_t preparedBytes;
  size_t workspaceBytes;
} IngotMemoryNeeds;

/// Picks the package's target for the device, loads its code and uploads the
/// constants.
INGOT_API IngotStatus ingotProgramLoad(const IngotPackage *package,
                                       const IngotDevice *device,
                                       IngotProgram **program);

/// Waits for the device's work to end, and then unloads the program. Graphs
/// that captured its runs must not be replayed afterwards.
INGOT_API void ingotProgramRelease(IngotProgram *program);

/// Gives the storage that the function needs at its `numSizes` run-time sizes.
INGOT_API IngotStatus ingotProgramGetMemoryNeeds(const IngotProgram *program,
                                                 size_t function,
                                                 const int64_t *sizes,
                                                 IngotMemoryNeeds *needs);

/// Enqueues the work that fills `call->prepared` from the immutable arguments.
/// Call it before the first run, and again if one of those changes. The other
/// arguments and the results are not looked at.
INGOT_API IngotStatus ingotProgramPrepare(const IngotProgram *program,
                                          size_t function,
                                          const IngotCall *call);

/// Checks the call and enqueues the function on `call->stream`. It allocates
/// nothing, never waits for the device and can be captured into a graph.
INGOT_API IngotStatus ingotProgramRun(const IngotProgram *program,
                                      size_t function, const IngotCall *call);

//===----------------------------------------------------------------------===//
// Helpers for callers that do not use HIP or CUDA themselves
//===----------------------------------------------------------------------===//

/// Zero bytes give a null pointer, which may be freed.
INGOT_API IngotStatus ingotMemoryAllocate(const IngotDevice *device,
                                          size_t bytes, void **data);
INGOT_API IngotStatus ingotMemoryFree(const IngotDevice *device, void *data);

/// Copy after the stream's earlier work, and return when the copy is complete.
INGOT_API IngotStatus ingotMemoryUpload(const IngotDevice *device,
                                        void *destination, const void *source,
                                        size_t bytes, IngotStream stream);
INGOT_API IngotStatus ingotMemoryDownload(const IngotDevice *device,
                                          void *destination, const void *source,
                                          size_t bytes, IngotStream stream);

/// Enqueues setting every byte to `value`.
INGOT_API IngotStatus ingotMemoryFill(const IngotDevice *device, void *data,
                                      uint8_t value, size_t bytes,
                                      IngotStream stream);

/// The new stream does not synchronise with the default stream.
INGOT_API IngotStatus ingotStreamCreate(const IngotDevice *device,
                                        IngotStream *stream);
INGOT_API IngotStatus ingotStreamDestroy(const IngotDevice *device,
                                         IngotStream stream);
/// Waits for the stream's work. A kernel's fault shows here at the latest.
INGOT_API IngotStatus ingotStreamSynchronize(const IngotDevice *device,
                                             IngotStream stream);

INGOT_API IngotStatus ingotEventCreate(const IngotDevice *device,
                                       IngotEvent *event);
INGOT_API IngotStatus ingotEventDestroy(const IngotDevice *device,
                                        IngotEvent event);
INGOT_API IngotStatus ingotEventRecord(const IngotDevice *device,
                                       IngotEvent event, IngotStream stream);
/// Waits for `end`, and gives the time since `start`.
INGOT_API IngotStatus ingotEventGetMilliseconds(const IngotDevice *device,
                                                IngotEvent start,
                                                IngotEvent end,
                                                float *milliseconds);

/// Between these two calls, on one thread, work enqueued on `stream` (not the
/// default stream) is recorded instead of run.
INGOT_API IngotStatus ingotGraphBeginCapture(const IngotDevice *device,
                                             IngotStream stream);
INGOT_API IngotStatus ingotGraphEndCapture(const IngotDevice *device,
                                           IngotStream stream,
                                           IngotGraph *graph);
INGOT_API IngotStatus ingotGraphLaunch(const IngotDevice *device,
                                       IngotGraph graph, IngotStream stream);
INGOT_API IngotStatus ingotGraphDestroy(const IngotDevice *device,
                                        IngotGraph graph);

#ifdef __cplusplus
}
#endif

#endif // INGOT_C_RUNTIME_H
