//===- Streams.cpp - HIP's streams, events and graphs ---------------------===//

#include "HIP/State.h"

#include "llvm/ADT/BitVector.h"

using namespace ingot::sim;
using namespace llvm;

static Status invalidate(Capture &capture) {
  capture.isInvalidated = true;
  return {hipErrorStreamCaptureUnsupported,
          "the call is not allowed while a stream is being captured"};
}

Status State::refuseDuringCapture() {
  for (const std::shared_ptr<Capture> &capture : captures)
    if (capture->mode == hipStreamCaptureModeGlobal ||
        (capture->mode == hipStreamCaptureModeThreadLocal &&
         capture->thread == std::this_thread::get_id()))
      return invalidate(*capture);
  return {};
}

/// Calls `body` with a stream and its capture, if it has one.
template <typename Body>
static Status withStream(State &state, hipStream_t handle, Body body) {
  bool isDefault = !handle || handle == hipStreamPerThread;
  Stream *stream = isDefault ? &state.defaultStreams[currentDevice]
                             : state.streams.find(handle).get();
  if (!stream)
    return hipErrorInvalidHandle;
  return body(*stream, stream->point.capture.lock().get());
}

template <typename Body>
static hipError_t callOnStream(hipStream_t handle, Body body) {
  return call([&](State &state) {
    return withStream(state, handle, [&](Stream &stream, Capture *capture) {
      return body(state, stream, capture);
    });
  });
}

/// Returns the streams whose work so far comes before any more of `stream`'s.
static SmallVector<Stream *> getLeaders(State &state, Stream &stream) {
  Stream &defaultStream = state.defaultStreams[stream.device];
  SmallVector<Stream *> leaders = {&stream};
  if (&stream == &defaultStream) {
    for (const auto &other : make_second_range(state.streams.objects))
      if (other->isBlocking && other->device == stream.device)
        leaders.push_back(other.get());
  } else if (stream.isBlocking) {
    leaders.push_back(&defaultStream);
  }
  return leaders;
}

/// Adds a job to the end of `stream`, which also waits for `awaited`.
static void append(State &state, Stream &stream, Task task,
                   SmallVector<JobRef> awaited = {}) {
  for (Stream *leader : getLeaders(state, stream))
    awaited.push_back(leader->last);
  stream.last = state.jobs.add(std::move(task), stream.fault, awaited);
}

/// Finishes the work of `streams`, and reports and forgets their faults.
static Status synchronize(State &state, ArrayRef<Stream *> streams) {
  Status first;
  for (Stream *stream : streams) {
    state.jobs.finish(stream->last);
    Status fault = std::exchange(*stream->fault, Status());
    if (!first.failed())
      first = fault;
  }
  return first;
}

/// Answers a query about `job`. It then runs, so that polling ends.
static Status query(State &state, const JobRef &job, Status &fault) {
  if (job.expired())
    return std::exchange(fault, Status());
  state.jobs.finish(job);
  return hipErrorNotReady;
}

Status State::enqueue(hipStream_t handle, Task task, bool blocks) {
  return withStream(
      *this, handle, [&](Stream &stream, Capture *capture) -> Status {
        if (!capture) {
          append(*this, stream, std::move(task));
          return blocks ? synchronize(*this, getLeaders(*this, stream))
                        : Status();
        }
        if (capture->isInvalidated)
          return hipErrorStreamCaptureInvalidated;
        std::vector<Graph::Node> &nodes = capture->graph.nodes;
        nodes.push_back(
            {std::move(task), stream.point.predecessors.takeVector()});
        stream.point.predecessors.insert(nodes.size() - 1);
        return {};
      });
}

hipError_t hipDeviceSynchronize() {
  return call([](State &state) {
    if (Status status = state.refuseDuringCapture(); status.failed())
      return status;
    SmallVector<Stream *> streams = {&state.defaultStreams[currentDevice]};
    for (const auto &stream : make_second_range(state.streams.objects))
      if (stream->device == currentDevice)
        streams.push_back(stream.get());
    return synchronize(state, streams);
  });
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  return call([&](State &state) {
    return state.streams.create(
        stream, std::make_shared<Stream>(currentDevice,
                                         !(flags & hipStreamNonBlocking)));
  });
}

hipError_t hipStreamCreate(hipStream_t *stream) {
  return hipStreamCreateWithFlags(stream, hipStreamDefault);
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return call([&](State &state) {
    erase_if(state.captures,
             [&](const auto &capture) { return capture->origin == stream; });
    if (std::shared_ptr<Stream> queue = state.streams.find(stream))
      state.jobs.finish(queue->last);
    return state.streams.destroy(stream);
  });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return callOnStream(
      stream, [](State &state, Stream &queue, Capture *capture) {
        return capture ? invalidate(*capture)
                       : synchronize(state, getLeaders(state, queue));
      });
}

hipError_t hipStreamQuery(hipStream_t stream) {
  return callOnStream(stream,
                      [](State &state, Stream &queue, Capture *capture) {
                        return capture ? invalidate(*capture)
                                       : query(state, queue.last, *queue.fault);
                      });
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  return call([&](State &state) {
    return state.events.create(
        event, std::make_shared<Event>(!(flags & hipEventDisableTiming)));
  });
}

hipError_t hipEventCreate(hipEvent_t *event) {
  return hipEventCreateWithFlags(event, hipEventDefault);
}

hipError_t hipEventDestroy(hipEvent_t event) {
  return call([&](State &state) { return state.events.destroy(event); });
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return callOnStream(
      stream, [&](State &state, Stream &queue, Capture *capture) {
        std::shared_ptr<Event> recorded = state.events.find(event);
        if (!recorded)
          return hipErrorInvalidHandle;
        *recorded = {recorded->hasTiming, queue.point};
        if (capture)
          return hipSuccess;
        auto time = std::make_shared<std::chrono::steady_clock::time_point>();
        append(state, queue, {[time] {
                 *time = std::chrono::steady_clock::now();
                 return Status();
               }});
        recorded->job = queue.last;
        recorded->fault = queue.fault;
        recorded->time = time;
        return hipSuccess;
      });
}

static hipError_t awaitEvent(hipEvent_t event, bool blocks) {
  return call([&](State &state) -> Status {
    std::shared_ptr<Event> awaited = state.events.find(event);
    if (!awaited)
      return hipErrorInvalidHandle;
    if (std::shared_ptr<Capture> capture = awaited->point.capture.lock())
      return invalidate(*capture);
    if (blocks)
      state.jobs.finish(awaited->job);
    return query(state, awaited->job, *awaited->fault);
  });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return awaitEvent(event, /*blocks=*/true);
}

hipError_t hipEventQuery(hipEvent_t event) {
  return awaitEvent(event, /*blocks=*/false);
}

/// The time is the host's, and says nothing about a GPU.
hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop) {
  return call([&](State &state) -> Status {
    std::shared_ptr<Event> first = state.events.find(start);
    std::shared_ptr<Event> last = state.events.find(stop);
    for (const std::shared_ptr<Event> &event : {first, last}) {
      if (!event || !event->hasTiming || !event->time)
        return hipErrorInvalidHandle;
      if (!event->job.expired())
        return hipErrorNotReady;
    }
    std::chrono::duration<float, std::milli> elapsed =
        *last->time - *first->time;
    return answer(ms, elapsed.count());
  });
}

/// Waiting for a captured event draws the stream into that capture.
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event,
                              unsigned flags) {
  return callOnStream(
      stream, [&](State &state, Stream &queue, Capture *capture) {
        std::shared_ptr<Event> awaited = state.events.find(event);
        if (!awaited)
          return hipErrorInvalidHandle;
        if (!capture) {
          queue.point = awaited->point;
          append(state, queue, {}, {awaited->job});
        } else if (capture == awaited->point.capture.lock().get()) {
          queue.point.predecessors.set_union(awaited->point.predecessors);
        } else {
          return hipErrorStreamCaptureIsolation;
        }
        return hipSuccess;
      });
}

hipError_t hipStreamBeginCapture(hipStream_t stream,
                                 hipStreamCaptureMode mode) {
  return callOnStream(
      stream, [&](State &state, Stream &queue, Capture *capture) {
        if (!state.streams.find(stream))
          return hipErrorStreamCaptureUnsupported;
        if (capture)
          return hipErrorIllegalState;
        queue.point = {state.captures.emplace_back(std::make_shared<Capture>(
            Graph(), stream, mode, std::this_thread::get_id()))};
        return hipSuccess;
      });
}

hipError_t hipStreamIsCapturing(hipStream_t stream,
                                hipStreamCaptureStatus *pCaptureStatus) {
  return callOnStream(stream, [&](State &, Stream &, Capture *capture) {
    return answer(pCaptureStatus, !capture ? hipStreamCaptureStatusNone
                                  : capture->isInvalidated
                                      ? hipStreamCaptureStatusInvalidated
                                      : hipStreamCaptureStatusActive);
  });
}

/// Returns whether every node of `graph` comes before `end`.
static bool isJoined(const Graph &graph, const CapturePoint &end) {
  BitVector isFollowed(graph.nodes.size());
  for (const Graph::Node &node : graph.nodes)
    for (unsigned predecessor : node.predecessors)
      isFollowed.set(predecessor);
  for (unsigned predecessor : end.predecessors)
    isFollowed.set(predecessor);
  return isFollowed.all();
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *pGraph) {
  return callOnStream(
      stream, [&](State &state, Stream &queue, Capture *capture) -> Status {
        if (!capture)
          return hipErrorIllegalState;
        if (capture->origin != stream)
          return hipErrorStreamCaptureUnmatched;
        erase_if(state.captures,
                 [&](const auto &other) { return other.get() == capture; });
        if (capture->isInvalidated)
          return hipErrorStreamCaptureInvalidated;
        if (!isJoined(capture->graph, queue.point))
          return hipErrorStreamCaptureUnjoined;
        return state.graphs.create(pGraph,
                                   std::make_shared<Graph>(capture->graph));
      });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  return call([&](State &state) { return state.graphs.destroy(graph); });
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *pGraphExec,
                                        hipGraph_t graph,
                                        unsigned long long flags) {
  return call([&](State &state) -> Status {
    std::shared_ptr<Graph> captured = state.graphs.find(graph);
    if (!captured)
      return hipErrorInvalidHandle;
    return state.executableGraphs.create(pGraphExec,
                                         std::make_shared<Graph>(*captured));
  });
}

hipError_t hipGraphInstantiate(hipGraphExec_t *pGraphExec, hipGraph_t graph,
                               hipGraphNode_t *pErrorNode, char *pLogBuffer,
                               size_t bufferSize) {
  return hipGraphInstantiateWithFlags(pGraphExec, graph, 0);
}

hipError_t hipGraphExecDestroy(hipGraphExec_t graphExec) {
  return call(
      [&](State &state) { return state.executableGraphs.destroy(graphExec); });
}

hipError_t hipGraphLaunch(hipGraphExec_t graphExec, hipStream_t stream) {
  return callOnStream(
      stream, [&](State &state, Stream &queue, Capture *capture) -> Status {
        std::shared_ptr<Graph> graph = state.executableGraphs.find(graphExec);
        if (!graph)
          return hipErrorInvalidHandle;
        // Within a capture the nodes run in the order of their making.
        if (capture) {
          for (const Graph::Node &node : graph->nodes)
            if (Status status = state.enqueue(stream, node.task);
                status.failed())
              return status;
          return {};
        }
        append(state, queue, {});
        SmallVector<JobRef> jobs;
        for (const Graph::Node &node : graph->nodes) {
          SmallVector<JobRef> awaited = {queue.last};
          for (unsigned predecessor : node.predecessors)
            awaited.push_back(jobs[predecessor]);
          jobs.push_back(state.jobs.add(node.task, queue.fault, awaited));
        }
        append(state, queue, {}, jobs);
        return {};
      });
}
