//===- Streams.cpp - HIP's streams, events and graphs ---------------------===//

#include "HIP/State.h"

#include <random>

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
  std::shared_ptr<Stream> stream = isDefault
                                       ? std::make_shared<Stream>(currentDevice)
                                       : state.streams.find(handle);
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

Status State::enqueue(hipStream_t handle, Task task) {
  return withStream(
      *this, handle, [&](Stream &stream, Capture *capture) -> Status {
        if (!capture)
          return task();
        if (capture->isInvalidated)
          return hipErrorStreamCaptureInvalidated;
        BitVector &predecessors = stream.point.predecessors;
        predecessors.resize(capture->graph.nodes.size());
        capture->graph.nodes.push_back({std::move(task), predecessors});
        predecessors.push_back(true);
        return {};
      });
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  return call([&](State &state) {
    return state.streams.create(stream,
                                std::make_shared<Stream>(currentDevice));
  });
}

hipError_t hipStreamCreate(hipStream_t *stream) {
  return hipStreamCreateWithFlags(stream, hipStreamDefault);
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return call([&](State &state) {
    erase_if(state.captures,
             [&](const auto &capture) { return capture->origin == stream; });
    return state.streams.destroy(stream);
  });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return callOnStream(stream, [](State &, Stream &, Capture *capture) {
    return capture ? invalidate(*capture) : Status();
  });
}

hipError_t hipStreamQuery(hipStream_t stream) {
  return hipStreamSynchronize(stream);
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
        recorded->point = queue.point;
        recorded->time.reset();
        if (!capture && recorded->hasTiming)
          recorded->time = std::chrono::steady_clock::now();
        return hipSuccess;
      });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return call([&](State &state) -> Status {
    std::shared_ptr<Event> awaited = state.events.find(event);
    if (!awaited)
      return hipErrorInvalidHandle;
    std::shared_ptr<Capture> capture = awaited->point.capture.lock();
    return capture ? invalidate(*capture) : Status();
  });
}

hipError_t hipEventQuery(hipEvent_t event) {
  return hipEventSynchronize(event);
}

/// The time is the host's, and says nothing about a GPU.
hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop) {
  return call([&](State &state) -> Status {
    std::shared_ptr<Event> first = state.events.find(start);
    std::shared_ptr<Event> last = state.events.find(stop);
    if (!first || !last || !first->time || !last->time)
      return hipErrorInvalidHandle;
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
        if (!capture)
          queue.point = awaited->point;
        else if (capture == awaited->point.capture.lock().get())
          queue.point.predecessors |= awaited->point.predecessors;
        else
          return hipErrorStreamCaptureIsolation;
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
        if (queue.point.predecessors.count() != capture->graph.nodes.size())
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

/// Runs the nodes in a seeded order, so that a missing dependency shows.
static Status replay(const Graph &graph) {
  std::mt19937_64 random(State::get().options.seed);
  BitVector waiting(graph.nodes.size(), true);
  while (waiting.any()) {
    SmallVector<unsigned> ready;
    copy_if(waiting.set_bits(), std::back_inserter(ready), [&](unsigned node) {
      return !graph.nodes[node].predecessors.anyCommon(waiting);
    });
    unsigned node = ready[random() % ready.size()];
    waiting.reset(node);
    if (Status status = graph.nodes[node].task(); status.failed())
      return status;
  }
  return {};
}

hipError_t hipGraphLaunch(hipGraphExec_t graphExec, hipStream_t stream) {
  return call([&](State &state) -> Status {
    std::shared_ptr<Graph> graph = state.executableGraphs.find(graphExec);
    if (!graph)
      return hipErrorInvalidHandle;
    return state.enqueue(stream, [graph] { return replay(*graph); });
  });
}
