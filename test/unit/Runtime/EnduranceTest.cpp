//===- EnduranceTest.cpp - Failing drivers, faults and long lives ---------===//

#include "AffineCall.h"
#include "ingot-c/simulator.h"

#include <malloc.h>

using namespace ingot;
using namespace ingot::test;

namespace {

#define RETURN_IF_FAILED(call)                                                 \
  if (IngotStatus status = (call); status.code != IngotOk)                     \
  return status

/// Makes every call of the API that reaches the driver, up to the first
/// failure. Its destructor releases what there is.
struct Tour {
  ~Tour() {
    // A capture has to be ended, whatever failed within it.
    if (isCapturing)
      ingotGraphEndCapture(device.get(), stream.get(), out(graph));
  }

  IngotStatus run(const IngotPackage *package) {
    RETURN_IF_FAILED(ingotDeviceOpen("sim:gfx942", out(device)));
    RETURN_IF_FAILED(ingotProgramLoad(package, device.get(), out(program)));
    const IngotDevice *on = device.get();
    memory = {nullptr, {on}};
    stream = {nullptr, {on}};
    event = {nullptr, {on}};
    graph = {nullptr, {on}};
    RETURN_IF_FAILED(ingotStreamCreate(on, out(stream)));
    RETURN_IF_FAILED(ingotEventCreate(on, out(event)));
    RETURN_IF_FAILED(ingotMemoryAllocate(on, 128, out(memory)));
    auto *base = static_cast<char *>(memory.get());
    IngotBuffer x{base, 16}, y{base + 16, 16}, arguments[] = {x, x};
    int64_t rows = 1;
    IngotCall call{1,
                   &rows,
                   2,
                   arguments,
                   1,
                   &y,
                   {base + 32, 16},
                   {base + 48, 80},
                   stream.get()};
    RETURN_IF_FAILED(ingotMemoryFill(on, base, 0xff, 128, call.stream));
    RETURN_IF_FAILED(
        ingotMemoryUpload(on, x.data, AffineCall::scale, 16, call.stream));
    RETURN_IF_FAILED(ingotProgramPrepare(program.get(), 0, &call));
    RETURN_IF_FAILED(ingotProgramRun(program.get(), 0, &call));
    RETURN_IF_FAILED(ingotEventRecord(on, event.get(), call.stream));
    float milliseconds;
    RETURN_IF_FAILED(
        ingotEventGetMilliseconds(on, event.get(), event.get(), &milliseconds));
    RETURN_IF_FAILED(ingotGraphBeginCapture(on, call.stream));
    isCapturing = true;
    RETURN_IF_FAILED(ingotProgramRun(program.get(), 0, &call));
    RETURN_IF_FAILED(ingotGraphEndCapture(on, call.stream, out(graph)));
    isCapturing = false;
    RETURN_IF_FAILED(ingotGraphLaunch(on, graph.get(), call.stream));
    RETURN_IF_FAILED(ingotStreamSynchronize(on, call.stream));
    return ingotMemoryDownload(on, result.data(), y.data, 16, call.stream);
  }

  DeviceHandle device;
  MemoryHandle memory;
  StreamHandle stream;
  EventHandle event;
  ProgramHandle program;
  GraphHandle graph;
  bool isCapturing = false;
  std::array<float, width> result{};
};

void expectRightTour(const IngotPackage *package) {
  Tour tour;
  EXPECT_OK(tour.run(package));
  EXPECT_THAT(tour.result, testing::ElementsAre(12, 28, 48, 72));
}

/// Expects `count` repeats of `action` to leave host and device memory as they
/// found it, once caches are warm. Only over many repeats does a leak stand out
/// from the allocator's own caches.
template <typename Action> void expectFlatMemory(int count, Action action) {
  if (!std::getenv("INGOT_TEST_FULL"))
    count = std::min(count, 10'000);
  for (int i = 0; i < 20; ++i)
    action();
  uint64_t objects = ingotSimCountObjects();
  auto countBytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  size_t bytes = countBytes();
  for (int i = 0; i < count; ++i)
    action();
  EXPECT_EQ(ingotSimCountObjects(), objects);
  // The smallest leak would be 32 bytes each time.
  EXPECT_LT(countBytes(), bytes + 16 * count);
}

} // namespace

TEST(Endurance, SurvivesTheFailureOfEachDriverCall) {
  PackageHandle package = loadPackage(makeRunnablePackage());
  uint64_t start = ingotSimCountCalls(), callsBeforeReleases;
  {
    Tour tour;
    ASSERT_OK(tour.run(package.get()));
    callsBeforeReleases = ingotSimCountCalls() - start;
  }
  uint64_t calls = ingotSimCountCalls() - start;
  ASSERT_GT(callsBeforeReleases, 30u);

  constexpr int outOfMemory = 2, unknown = 999;
  for (int error : {outOfMemory, unknown}) {
    std::vector<uint64_t> unreported;
    for (uint64_t call = 0; call < calls; ++call) {
      SCOPED_TRACE(concatenate("call ", call, " fails with ", error));
      uint64_t objects = ingotSimCountObjects();
      ingotSimInjectFailure(call, error);
      std::string message = Tour().run(package.get()).message;
      if (!message.empty()) {
        EXPECT_THAT(message, testing::HasSubstr(concatenate("error ", error)));
        EXPECT_EQ(ingotSimCountObjects(), objects);
      } else if (call < callsBeforeReleases) {
        unreported.push_back(call);
      }
      expectRightTour(package.get());
    }
    // What the driver refuses to free is lost, and nobody need hear of it.
    // Before the releases that is only the captured graph, once it is
    // instantiated.
    EXPECT_THAT(unreported, testing::SizeIs(1));
  }
}

TEST(Endurance, ReportsAFaultOnItsOwnStreamAndWhenWaitedFor) {
  DeviceHandle device = openDevice("sim:gfx942");
  ProgramHandle program = loadProgram(device);
  AffineCall faulty(device, program, 1), sound(device, program, 1);
  faulty.arguments[0].data = reinterpret_cast<void *>(0x1000);
  EXPECT_OK(faulty.run());
  float result;
  EXPECT_FAILS(ingotMemoryDownload(device.get(), &result, faulty.result.data,
                                   sizeof(result), faulty.stream.get()),
               IngotDeviceFailure, "multiply");
  EXPECT_OK(sound.run());
  EXPECT_TRUE(sound.isResultRight());
}

TEST(Endurance, UnloadsOnlyAfterTheRunsOnEveryStream) {
  DeviceHandle device = openDevice("sim:gfx942");
  ProgramHandle program = loadProgram(device);
  AffineCall first(device, program, 2), second(device, program, 40);
  for (int i = 0; i < 3; ++i) {
    EXPECT_OK(first.run());
    EXPECT_OK(second.run());
  }
  program.reset();
  EXPECT_TRUE(first.isResultRight());
  EXPECT_TRUE(second.isResultRight());
}

TEST(Endurance, SharesPreparedStorageBetweenSizesAndStreams) {
  DeviceHandle device = openDevice("sim:gfx942");
  ProgramHandle program = loadProgram(device);
  AffineCall owner(device, program, 1);
  ASSERT_OK(ingotStreamSynchronize(device.get(), owner.stream.get()));
  for (int64_t rows : {7, 64}) {
    AffineCall guest(device, program, rows);
    guest.call.prepared = owner.call.prepared;
    EXPECT_OK(guest.run());
    EXPECT_TRUE(guest.isResultRight());
  }
}

TEST(Endurance, RunsWithFlatMemory) {
  DeviceHandle device = openDevice("sim:gfx942");
  ProgramHandle program = loadProgram(device);
  AffineCall affine(device, program, 1);
  expectFlatMemory(100'000, [&] {
    EXPECT_OK(affine.run());
    EXPECT_OK(ingotStreamSynchronize(device.get(), affine.stream.get()));
  });
  EXPECT_TRUE(affine.isResultRight());
}

TEST(Endurance, LoadsAndUnloadsWithFlatMemory) {
  Package contents = makeRunnablePackage();
  expectFlatMemory(1'000,
                   [&] { expectRightTour(loadPackage(contents).get()); });
}

TEST(Endurance, NoticesEveryTruncationAndChangedByteOfARealPackage) {
  std::ifstream stream(VERSION_1_PACKAGE, std::ios::binary);
  std::vector<char> file(std::istreambuf_iterator(stream), {});
  PackageHandle package;
  auto load = [&](size_t bytes) {
    return ingotPackageLoadMemory(file.data(), bytes, out(package)).code;
  };
  ASSERT_EQ(load(file.size()), IngotOk);
  for (size_t i = 0; i < file.size(); ++i) {
    ASSERT_EQ(load(i), IngotInvalidPackage) << i << " bytes";
    char change = 1 + i % 255;
    file[i] ^= change;
    ASSERT_EQ(load(file.size()), IngotInvalidPackage) << "byte " << i;
    file[i] ^= change;
  }
}
