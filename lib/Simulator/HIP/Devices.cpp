//===- Devices.cpp - HIP's device calls -----------------------------------===//

#include "HIP/State.h"

#include <unistd.h>

using namespace ingot::sim;

/// Runs a call on the properties of `device`.
template <typename Body> static hipError_t query(int device, Body body) {
  return call([&](State &state) -> Status {
    if (size_t(device) >= state.devices.size())
      return hipErrorInvalidDevice;
    const ChipModel &chip = state.devices[device];
    hipDeviceProp_t properties = {};
    ("Ingot simulator of " + chip.name.str())
        .copy(properties.name, sizeof(properties.name) - 1);
    chip.getTargetId().copy(properties.gcnArchName,
                            sizeof(properties.gcnArchName) - 1);
    properties.totalGlobalMem = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    properties.sharedMemPerBlock = chip.getLdsBytesPerWorkgroup();
    properties.maxSharedMemoryPerMultiProcessor =
        chip.getLdsBytesPerComputeUnit();
    properties.warpSize = chip.getWaveSize();
    properties.maxThreadsPerBlock = maxWorkgroupSize;
    properties.maxThreadsPerMultiProcessor =
        simdsPerComputeUnit * chip.getWavesPerSimd() * chip.getWaveSize();
    llvm::fill(properties.maxThreadsDim, maxWorkgroupSize);
    llvm::copy(maxGridSize, properties.maxGridSize);
    properties.clockRate = chip.megahertz * 1000;
    properties.multiProcessorCount = chip.computeUnits;
    properties.cooperativeLaunch = state.hasCooperativeLaunch;
    return body(properties);
  });
}

hipError_t hipInit(unsigned flags) {
  return call(
      [&](State &) { return flags ? hipErrorInvalidValue : hipSuccess; });
}

hipError_t hipRuntimeGetVersion(int *runtimeVersion) {
  return call([&](State &state) {
    return answer(runtimeVersion, state.hipVersion * 10'000'000);
  });
}

hipError_t hipDriverGetVersion(int *driverVersion) {
  return hipRuntimeGetVersion(driverVersion);
}

hipError_t hipGetDeviceCount(int *count) {
  return call(
      [&](State &state) { return answer(count, state.devices.size()); });
}

hipError_t hipGetDevice(int *deviceId) {
  return call([&](State &) { return answer(deviceId, currentDevice); });
}

hipError_t hipSetDevice(int deviceId) {
  return call([&](State &state) {
    if (size_t(deviceId) >= state.devices.size())
      return hipErrorInvalidDevice;
    currentDevice = deviceId;
    return hipSuccess;
  });
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId) {
  return query(deviceId, [&](const hipDeviceProp_t &properties) {
    return answer(prop, properties);
  });
}

hipError_t hipDeviceGetName(char *name, int len, hipDevice_t device) {
  return query(device, [&](const hipDeviceProp_t &properties) {
    if (!name || len <= 0)
      return hipErrorInvalidValue;
    snprintf(name, len, "%s", properties.name);
    return hipSuccess;
  });
}

hipError_t hipDeviceGetAttribute(int *pi, hipDeviceAttribute_t attr,
                                 int deviceId) {
  return query(deviceId, [&](const hipDeviceProp_t &p) -> Status {
    const std::pair<hipDeviceAttribute_t, size_t> values[] = {
        {hipDeviceAttributeClockRate, p.clockRate},
        {hipDeviceAttributeCooperativeLaunch, p.cooperativeLaunch},
        {hipDeviceAttributeMaxBlockDimX, p.maxThreadsDim[0]},
        {hipDeviceAttributeMaxBlockDimY, p.maxThreadsDim[1]},
        {hipDeviceAttributeMaxBlockDimZ, p.maxThreadsDim[2]},
        {hipDeviceAttributeMaxGridDimX, p.maxGridSize[0]},
        {hipDeviceAttributeMaxGridDimY, p.maxGridSize[1]},
        {hipDeviceAttributeMaxGridDimZ, p.maxGridSize[2]},
        {hipDeviceAttributeMaxSharedMemoryPerBlock, p.sharedMemPerBlock},
        {hipDeviceAttributeMaxSharedMemoryPerMultiprocessor,
         p.maxSharedMemoryPerMultiProcessor},
        {hipDeviceAttributeMaxThreadsPerBlock, p.maxThreadsPerBlock},
        {hipDeviceAttributeMaxThreadsPerMultiProcessor,
         p.maxThreadsPerMultiProcessor},
        {hipDeviceAttributeMultiprocessorCount, p.multiProcessorCount},
        {hipDeviceAttributeWarpSize, p.warpSize}};
    for (auto [attribute, value] : values)
      if (attribute == attr)
        return answer(pi, value);
    return {hipErrorInvalidValue,
            "device attribute " + llvm::Twine(int(attr)) + " is not simulated"};
  });
}
