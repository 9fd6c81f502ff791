//===- Device.h - An open GPU or simulated chip ---------------------------===//

#ifndef INGOT_LIB_RUNTIME_DEVICE_H
#define INGOT_LIB_RUNTIME_DEVICE_H

#include "Api.h"
#include "Driver.h"

namespace ingot::runtime {

struct Device {
  std::unique_ptr<Driver> driver;
  DeviceProperties properties;
  std::string id;
  std::string library;
  /// Points into the members above.
  IngotDeviceInfo info;
};

} // namespace ingot::runtime

/// Programs share the device, so that it outlives this handle if need be.
struct IngotDevice {
  std::shared_ptr<const ingot::runtime::Device> shared;
};

#endif // INGOT_LIB_RUNTIME_DEVICE_H
