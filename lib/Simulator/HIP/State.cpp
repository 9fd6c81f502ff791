//===- State.cpp - Settings, errors and the simulator's own calls ---------===//

#include "HIP/State.h"

#include "ingot-c/simulator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ingot::sim;
using namespace llvm;

State::State() {
  auto read = [&]<typename T>(const char *name, T otherwise) {
    StringRef text = getenv(name);
    T value = otherwise;
    if (!text.empty() && !to_integer(text, value))
      configuration = {
          hipErrorNotInitialized,
          formatv("{0} is '{1}', which is not a number from 0 to {2}", name,
                  text, std::numeric_limits<T>::max())};
    return value;
  };
  options.sanitize = read("INGOT_SIM_SANITIZE", 0u);
  options.seed = read("INGOT_SIM_SEED", uint64_t(0));
  options.threads = read("INGOT_SIM_THREADS", uint16_t(0));
  hasCooperativeLaunch = read("INGOT_SIM_COOPERATIVE", 1u);
  hipVersion = read("INGOT_SIM_HIP_VERSION", uint8_t(7));

  SmallVector<StringRef> names;
  SplitString(getenv("INGOT_SIM_CHIPS"), names, ", ");
  for (StringRef name : names) {
    const auto *chip = find_if(getChipModels(), [&](const ChipModel &chip) {
      return chip.name == name;
    });
    if (chip != getChipModels().end())
      devices.push_back(*chip);
    else
      configuration = {hipErrorNotInitialized,
                       "INGOT_SIM_CHIPS names '" + name +
                           "', which is not a simulated chip"};
  }
  if (names.empty())
    devices = getChipModels();
  if (uint16_t units = read("INGOT_SIM_COMPUTE_UNITS", uint16_t(0)))
    for (ChipModel &chip : devices)
      chip.computeUnits = units;
  for (size_t device = 0; device < devices.size(); ++device)
    defaultStreams.emplace_back(device);
  jobs.setSeed(options.seed);
}

State &State::get() {
  // Never destroyed: callers may release objects while the process exits.
  static State &state = *new State;
  return state;
}

/// The thread's last failure, and whether hipGetLastError has yet to give it.
static thread_local Status lastFailure;
static thread_local bool isFailureNew = false;

hipError_t ingot::sim::call(function_ref<Status(State &)> body) {
  State &state = State::get();
  std::scoped_lock lock(state.mutex);
  Status status = state.configuration;
  if (state.numCalls++ == state.failingCall && state.injectedError)
    status = {state.injectedError, "a failure was injected"};
  if (!status.failed())
    status = body(state);
  if (status.failed() && status.code != hipErrorNotReady) {
    lastFailure = status;
    isFailureNew = true;
  }
  return status.code;
}

hipError_t hipPeekAtLastError() {
  return isFailureNew ? lastFailure.code : hipSuccess;
}

hipError_t hipGetLastError() {
  return std::exchange(isFailureNew, false) ? lastFailure.code : hipSuccess;
}

const char *hipGetErrorName(hipError_t error) {
#define NAME(code)                                                             \
  case code:                                                                   \
    return #code
  switch (error) {
    NAME(hipSuccess);
    NAME(hipErrorCooperativeLaunchTooLarge);
    NAME(hipErrorFileNotFound);
    NAME(hipErrorIllegalState);
    NAME(hipErrorInvalidConfiguration);
    NAME(hipErrorInvalidDevice);
    NAME(hipErrorInvalidHandle);
    NAME(hipErrorInvalidImage);
    NAME(hipErrorInvalidValue);
    NAME(hipErrorLaunchFailure);
    NAME(hipErrorNoBinaryForGpu);
    NAME(hipErrorNotFound);
    NAME(hipErrorNotInitialized);
    NAME(hipErrorNotReady);
    NAME(hipErrorOutOfMemory);
    NAME(hipErrorStreamCaptureInvalidated);
    NAME(hipErrorStreamCaptureIsolation);
    NAME(hipErrorStreamCaptureUnjoined);
    NAME(hipErrorStreamCaptureUnmatched);
    NAME(hipErrorStreamCaptureUnsupported);
  default:
    return "hipErrorUnknown";
  }
#undef NAME
}

const char *hipGetErrorString(hipError_t error) {
  return error == lastFailure.code && !lastFailure.message.empty()
             ? lastFailure.message.c_str()
             : hipGetErrorName(error);
}

template <typename Body> static auto withState(Body body) {
  State &state = State::get();
  std::scoped_lock lock(state.mutex);
  return body(state);
}

/// Work that was enqueued before a change runs without it.
template <typename Body> static void change(Body body) {
  withState([&](State &state) {
    state.jobs.finishAll();
    body(state);
  });
}

void ingotSimSetSanitizer(bool enabled) {
  change([&](State &state) { state.options.sanitize = enabled; });
}

void ingotSimSetSeed(uint64_t seed) {
  change([&](State &state) {
    state.options.seed = seed;
    state.jobs.setSeed(seed);
  });
}

void ingotSimBeginProfile() {
  change([](State &state) { state.reports.emplace(); });
}

const char *ingotSimEndProfile() {
  static thread_local std::string text;
  change([](State &state) {
    json::Value reports =
        std::exchange(state.reports, std::nullopt).value_or(json::Array());
    text = formatv("{0}", reports);
  });
  return text.c_str();
}

void ingotSimInjectFailure(uint64_t skip, int error) {
  withState([&](State &state) {
    state.failingCall = state.numCalls + skip;
    state.injectedError = hipError_t(error);
  });
}

uint64_t ingotSimCountCalls() {
  return withState([](State &state) { return state.numCalls; });
}

uint64_t ingotSimCountObjects() {
  // A module counts through the allocation that holds its image.
  return withState([](State &state) {
    return state.memory.getNumAllocations() + state.streams.objects.size() +
           state.events.objects.size() + state.graphs.objects.size() +
           state.executableGraphs.objects.size();
  });
}
