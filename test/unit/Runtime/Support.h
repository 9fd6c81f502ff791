//===- Support.h - What the runtime's tests share -------------------------===//

#ifndef INGOT_TEST_UNIT_RUNTIME_SUPPORT_H
#define INGOT_TEST_UNIT_RUNTIME_SUPPORT_H

#include "../Package/SamplePackage.h"
#include "StatusChecks.h"
#include "ingot/Runtime/Runtime.h"

namespace ingot::test {

inline PackageHandle loadPackage(const package::Package &contents) {
  std::vector<uint8_t> file = package::sample::serialize(contents);
  PackageHandle package;
  EXPECT_OK(ingotPackageLoadMemory(file.data(), file.size(), out(package)));
  return package;
}

inline DeviceHandle openDevice(const char *id) {
  DeviceHandle device;
  EXPECT_OK(ingotDeviceOpen(id, out(device)));
  return device;
}

/// How often this thread has called operator new, in any library.
size_t getAllocationCount();

} // namespace ingot::test

#endif // INGOT_TEST_UNIT_RUNTIME_SUPPORT_H
