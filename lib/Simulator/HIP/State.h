//===- State.h - The objects behind HIP's handles -------------------------===//
//
// One lock covers every call, and work runs inside the call that enqueues it.
// That is one of the orders that streams allow, and a launch uses all cores
// anyway.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_SIMULATOR_HIP_STATE_H
#define INGOT_SIMULATOR_HIP_STATE_H

#include "Machine/Launch.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Support/JSON.h"

#include <chrono>
#include <mutex>
#include <thread>

// Whatever the library defines of this header is exported.
#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
// Newer than the oldest headers that the library builds with.
extern "C" hipError_t hipModuleLaunchCooperativeKernel(
    hipFunction_t f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
    unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
    unsigned sharedMemBytes, hipStream_t stream, void **kernelParams);
#pragma GCC visibility pop

namespace ingot::sim {

struct [[nodiscard]] Status {
  Status(hipError_t code = hipSuccess, const llvm::Twine &message = "")
      : code(code), message(message.str()) {}

  bool failed() const { return code != hipSuccess; }

  hipError_t code;
  std::string message;
};

/// Owns objects and checks the handles that callers pass for them.
template <typename Object, typename Handle> class Registry {
public:
  Handle add(std::shared_ptr<Object> object) {
    auto handle = reinterpret_cast<Handle>(object.get());
    objects[handle] = std::move(object);
    return handle;
  }
  Status create(Handle *result, std::shared_ptr<Object> object) {
    if (!result)
      return hipErrorInvalidValue;
    *result = add(std::move(object));
    return {};
  }
  Status destroy(Handle handle) {
    return objects.erase(handle) ? hipSuccess : hipErrorInvalidHandle;
  }
  std::shared_ptr<Object> find(Handle handle) const {
    auto found = objects.find(handle);
    return found == objects.end() ? nullptr : found->second;
  }

  std::map<Handle, std::shared_ptr<Object>> objects;
};

struct Module {
  int device;
  CodeObject object;
  Allocation *image;
  std::map<const Kernel *, hipFunction_t> functions;
};

struct Function {
  int device;
  Program program;
};

/// Something that a stream does.
using Task = std::function<Status()>;

struct Graph {
  struct Node {
    Task task;
    /// The nodes that must run first.
    llvm::BitVector predecessors;
  };

  std::vector<Node> nodes;
};

struct Capture {
  Graph graph;
  hipStream_t origin;
  hipStreamCaptureMode mode;
  std::thread::id thread;
  bool isInvalidated = false;
};

/// A place in a capture: the nodes that come before it.
struct CapturePoint {
  std::weak_ptr<Capture> capture;
  llvm::BitVector predecessors;
};

struct Stream {
  int device;
  CapturePoint point;
};

struct Event {
  bool hasTiming;
  std::optional<std::chrono::steady_clock::time_point> time;
  CapturePoint point;
};

struct State {
  static State &get();

  /// Runs `task`, or adds it to the graph that `stream` is capturing.
  Status enqueue(hipStream_t stream, Task task);

  /// Fails, and spoils the capture, if one forbids calls that may synchronise.
  Status refuseDuringCapture();

  std::mutex mutex;
  std::vector<ChipModel> devices;
  /// What is wrong with the environment variables.
  Status configuration;
  RunOptions options;
  bool hasCooperativeLaunch;
  /// The major version of the HIP library that is imitated.
  unsigned hipVersion;

  Memory memory;
  Registry<Module, hipModule_t> modules;
  Registry<Function, hipFunction_t> functions;
  Registry<Stream, hipStream_t> streams;
  Registry<Event, hipEvent_t> events;
  Registry<Graph, hipGraph_t> graphs;
  Registry<Graph, hipGraphExec_t> executableGraphs;
  std::vector<std::shared_ptr<Capture>> captures;

  /// The reports of the launches so far, while profiling.
  std::optional<llvm::json::Array> reports;
  uint64_t numCalls = 0;
  uint64_t failingCall = 0;
  hipError_t injectedError = hipSuccess;

private:
  State();
};

/// The calling thread's device.
inline thread_local int currentDevice = 0;

/// Runs the body of a HIP call under the lock, unless it is to fail, and keeps
/// any error for hipGetLastError and hipGetErrorString.
hipError_t call(llvm::function_ref<Status(State &)> body);

/// Stores the answer of a query.
template <typename T, typename Value> Status answer(T *result, Value value) {
  if (!result)
    return hipErrorInvalidValue;
  *result = value;
  return {};
}

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_HIP_STATE_H
