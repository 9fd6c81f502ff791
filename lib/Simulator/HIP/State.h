//===- State.h - The objects behind HIP's handles -------------------------===//
//
// One lock covers every call, and work runs inside the call that waits for it.
// A launch uses all cores anyway.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_SIMULATOR_HIP_STATE_H
#define INGOT_SIMULATOR_HIP_STATE_H

#include "HIP/Jobs.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/JSON.h"

#include <chrono>
#include <mutex>
#include <thread>

namespace ingot::sim {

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

struct Graph {
  struct Node {
    Task task;
    /// The nodes that it follows directly.
    llvm::SmallVector<unsigned> predecessors;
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

/// A place in a capture: the nodes that come directly before it.
struct CapturePoint {
  std::weak_ptr<Capture> capture;
  llvm::SmallSetVector<unsigned, 2> predecessors;
};

struct Stream {
  int device;
  /// Whether its work and that of the device's default stream take turns.
  bool isBlocking = true;
  CapturePoint point;
  JobRef last;
  std::shared_ptr<Status> fault = std::make_shared<Status>();
};

struct Event {
  bool hasTiming;
  /// Where it was last recorded: in a capture, or in a stream whose job sets
  /// the time.
  CapturePoint point;
  JobRef job;
  std::shared_ptr<Status> fault = std::make_shared<Status>();
  std::shared_ptr<std::chrono::steady_clock::time_point> time;
};

struct State {
  static State &get();

  /// Adds `task` to `stream`, or to the graph that it is capturing. Outside a
  /// capture, a task that `blocks` is done on return.
  Status enqueue(hipStream_t stream, Task task, bool blocks = false);

  /// Runs launches of one device together, and reports them if profiling.
  Status run(llvm::ArrayRef<const Launch *> launches);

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
  JobQueue jobs{std::bind_front(&State::run, this), options.seed};
  /// One for each device.
  std::vector<Stream> defaultStreams;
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
