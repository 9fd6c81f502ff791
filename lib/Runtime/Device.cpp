//===- Device.cpp - Finds and opens devices -------------------------------===//

#include "Device.h"

#include <charconv>

using namespace ingot;
using namespace ingot::runtime;

static Status loadDriver(std::string_view backend,
                         std::unique_ptr<Driver> &driver, int &count) {
  if (backend == "hip")
    INGOT_TRY(loadHipDriver(driver));
  else if (backend == "cuda")
    INGOT_TRY(loadCudaDriver(driver));
  else if (backend == "sim")
    INGOT_TRY(loadSimulatorDriver(driver));
  else
    return Status(IngotInvalidArgument, "unknown back end '", backend,
                  "'; a device is hip:N, cuda:N or sim:CHIP");
  INGOT_TRY(driver->checkComplete());
  return driver->countDevices(count);
}

static Status findSimulatedChip(const Driver &driver, int count,
                                std::string_view chip, int &ordinal) {
  std::string chips;
  for (ordinal = 0; ordinal < count; ++ordinal) {
    DeviceProperties properties;
    INGOT_TRY(driver.describe(ordinal, properties));
    if (properties.chip == getBareChip(chip))
      return {};
    chips += concatenate(ordinal ? ", " : "", properties.chip);
  }
  return Status(IngotInvalidArgument, "the simulator has no chip '", chip,
                "'; it has ", chips);
}

static Status openDevice(std::string_view id, Device &device) {
  size_t colon = id.find(':');
  std::string_view backend = id.substr(0, colon);
  std::string_view which = colon == id.npos ? "0" : id.substr(colon + 1);
  bool simulated = backend == "sim";

  int ordinal = 0, count = 0;
  auto [end, error] = std::from_chars(which.begin(), which.end(), ordinal);
  bool numbered = error == std::errc() && end == which.end() && ordinal >= 0;
  if (!numbered && !simulated)
    return Status(IngotInvalidArgument, "'", id,
                  "' is not a device; expected hip:N, cuda:N or sim:CHIP");
  INGOT_TRY(loadDriver(backend, device.driver, count));
  if (!numbered)
    INGOT_TRY(findSimulatedChip(*device.driver, count, which, ordinal));
  if (ordinal >= count)
    return Status(IngotNoDevice, "there is no device ", id, "; the last is ",
                  backend, ":", count - 1);

  INGOT_TRY(device.driver->describe(ordinal, device.properties));
  INGOT_TRY(device.driver->attach(ordinal));
  const DeviceProperties &properties = device.properties;
  device.id = simulated ? concatenate(backend, ":", properties.chip)
                        : concatenate(backend, ":", ordinal);
  device.library = device.driver->getLibraryPath();
  device.info = {device.id.c_str(), properties.name.c_str(),
                 properties.chip.c_str(), device.library.c_str(),
                 properties.computeUnits};
  return {};
}

static Status openFirstGpu(Device &device) {
  Status hip = openDevice("hip", device);
  if (!hip.failed())
    return {};
  Status cuda = openDevice("cuda", device);
  if (!cuda.failed())
    return {};
  // The back end that came further has the more useful code.
  return Status(hip.getCode() == IngotNoDriver ? cuda.getCode() : hip.getCode(),
                "no GPU is available\n  hip: ", hip.getMessage(),
                "\n  cuda: ", cuda.getMessage());
}

IngotStatus ingotCountDevices(const char *backend, int *count) {
  return enterApi([&] {
    INGOT_REQUIRE(backend, count);
    std::unique_ptr<Driver> driver;
    int found = 0;
    INGOT_TRY(loadDriver(backend, driver, found));
    *count = found;
    return Status();
  });
}

IngotStatus ingotDeviceOpen(const char *id, IngotDevice **device) {
  return enterApi([&] {
    INGOT_REQUIRE(device);
    auto opened = std::make_shared<Device>();
    INGOT_TRY(id ? openDevice(id, *opened) : openFirstGpu(*opened));
    *device = new IngotDevice{std::move(opened)};
    return Status();
  });
}

void ingotDeviceRelease(IngotDevice *device) { delete device; }

const IngotDeviceInfo *ingotDeviceGetInfo(const IngotDevice *device) {
  return device ? &device->shared->info : nullptr;
}
