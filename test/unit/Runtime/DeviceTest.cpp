//===- DeviceTest.cpp - Tests of opening devices, and of the helpers ------===//

#include "Support.h"

using namespace ingot;
using namespace ingot::test;

/// Opens "hip:0" with `library` standing in for HIP.
static IngotStatus openHip(const char *library, DeviceHandle &device) {
  setenv("INGOT_HIP_LIBRARY", library, /*overwrite=*/1);
  IngotStatus status = ingotDeviceOpen("hip:0", out(device));
  unsetenv("INGOT_HIP_LIBRARY");
  return status;
}

TEST(Device, SaysWhatToDoWithoutHip) {
  DeviceHandle device;
  EXPECT_FAILS(openHip(CODE_FOLDER "/libamdhip64.so", device), IngotNoDriver,
               "No such file or directory); install ROCm");
  EXPECT_FAILS(openHip("libm.so.6", device), IngotNoDriver,
               "libm.so.6 lacks hip");
}

TEST(Device, SaysWhatToDoWithHipButNoGpu) {
  // The system's own HIP library, with any GPU hidden from it.
  setenv("HIP_VISIBLE_DEVICES", "-1", /*overwrite=*/1);
  DeviceHandle device;
  EXPECT_FAILS(ingotDeviceOpen("hip:0", out(device)), IngotNoDevice,
               "check that the amdgpu kernel driver is loaded");
}

TEST(Device, SaysWhatToDoWithAPackageForAnotherChip) {
  ProgramHandle program;
  EXPECT_FAILS(
      ingotProgramLoad(loadPackage(package::sample::makePackage()).get(),
                       openDevice("sim:gfx1100").get(), out(program)),
      IngotWrongTarget,
      "compiled for gfx942, but device sim:gfx1100 is a gfx1100; "
      "compile it again with --target gfx1100");
}

TEST(Device, TreatsTheSimulatorAsAnyHipLibrary) {
  DeviceHandle simulated = openDevice("sim"), device;
  ASSERT_TRUE(simulated);
  ASSERT_OK(openHip(ingotDeviceGetInfo(simulated.get())->library, device));
  EXPECT_STREQ(ingotDeviceGetInfo(device.get())->id, "hip:0");
  EXPECT_STREQ(ingotDeviceGetInfo(device.get())->chip, "gfx942");
}

TEST(Device, NeverPicksTheSimulatorByItself) {
  DeviceHandle simulated = openDevice("sim"), device;
  IngotStatus status = ingotDeviceOpen(nullptr, out(device));
  if (device)
    EXPECT_STRNE(ingotDeviceGetInfo(device.get())->library,
                 ingotDeviceGetInfo(simulated.get())->library);
  else
    EXPECT_THAT(status.message, testing::StartsWith("no GPU is available"));
}

TEST(Device, ParsesNames) {
  DeviceHandle device = openDevice("sim:gfx942:sramecc+:xnack-");
  ASSERT_TRUE(device);
  EXPECT_STREQ(ingotDeviceGetInfo(device.get())->id, "sim:gfx942");
  EXPECT_REFUSED(ingotDeviceOpen("metal:0", out(device)), "unknown back end");
  EXPECT_REFUSED(ingotDeviceOpen("sim:gfx94", out(device)),
                 "no chip 'gfx94'; it has gfx942");
  for (const char *id : {"hip:", "hip:-1", "cuda:0x", "hip:99999999999"})
    EXPECT_REFUSED(ingotDeviceOpen(id, out(device)), "is not a device");

  int count = 0;
  ASSERT_OK(ingotCountDevices("sim", &count));
  EXPECT_OK(
      ingotDeviceOpen(concatenate("sim:", count - 1).c_str(), out(device)));
  EXPECT_FAILS(ingotDeviceOpen(concatenate("sim:", count).c_str(), out(device)),
               IngotNoDevice, "there is no device");
}

TEST(Device, MovesMemory) {
  DeviceHandle handle = openDevice("sim");
  const IngotDevice *device = handle.get();
  MemoryHandle memory(nullptr, {device});
  EXPECT_FAILS(ingotMemoryAllocate(device, size_t(1) << 60, out(memory)),
               IngotOutOfMemory, "cannot allocate");
  ASSERT_OK(ingotMemoryAllocate(device, 6, out(memory)));
  char text[6];
  EXPECT_OK(ingotMemoryUpload(device, memory.get(), "ingot", 6, nullptr));
  EXPECT_OK(ingotMemoryFill(device, memory.get(), 'b', 2, nullptr));
  EXPECT_OK(ingotMemoryDownload(device, text, memory.get(), 6, nullptr));
  EXPECT_STREQ(text, "bbgot");
  EXPECT_REFUSED(ingotMemoryAllocate(nullptr, 1, out(memory)), "null: device");
}

TEST(Device, TimesBetweenEvents) {
  DeviceHandle handle = openDevice("sim");
  const IngotDevice *device = handle.get();
  EventHandle start(nullptr, {device}), end(nullptr, {device});
  for (EventHandle *event : {&start, &end}) {
    ASSERT_OK(ingotEventCreate(device, out(*event)));
    ASSERT_OK(ingotEventRecord(device, event->get(), nullptr));
  }
  float time = -1;
  EXPECT_OK(ingotEventGetMilliseconds(device, start.get(), end.get(), &time));
  EXPECT_GE(time, 0);
}
