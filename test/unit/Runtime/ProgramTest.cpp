//===- ProgramTest.cpp - Tests of running functions on the simulator ------===//

#include "AffineCall.h"

#include <dlfcn.h>
#include <thread>

using namespace ingot;
using namespace ingot::package;
using namespace ingot::package::sample;
using namespace ingot::test;

namespace {

void *advance(void *data, size_t bytes) {
  return static_cast<char *>(data) + bytes;
}

struct Program : testing::Test {
  DeviceHandle device = openDevice("sim:gfx942");
  ProgramHandle program = loadProgram(device);
};

} // namespace

TEST_F(Program, RunsTheVariantForEachSizeAndChip) {
  for (const char *id : {"sim:gfx942", "sim:gfx1100"}) {
    DeviceHandle chip = openDevice(id);
    ProgramHandle loaded = loadProgram(chip);
    for (int64_t rows : {0l, 1l, maxRowsThatAdd, maxRowsThatAdd + 1, maxRows}) {
      AffineCall affine(chip, loaded, rows);
      EXPECT_OK(affine.run());
      EXPECT_TRUE(affine.isResultRight()) << id << ", " << rows << " rows";
    }
  }
}

TEST_F(Program, KnowsTheComputeUnits) {
  MemoryHandle memory(nullptr, {device.get()});
  int64_t units = 0;
  ASSERT_OK(ingotMemoryAllocate(device.get(), sizeof(units), out(memory)));
  IngotBuffer result{memory.get(), sizeof(units)};
  IngotCall call{.numResults = 1, .results = &result};
  ASSERT_OK(ingotProgramRun(program.get(), 1, &call));
  ASSERT_OK(ingotMemoryDownload(device.get(), &units, result.data, result.bytes,
                                nullptr));
  EXPECT_EQ(units, ingotDeviceGetInfo(device.get())->computeUnits);
}

TEST_F(Program, PreparesFromImmutableArgumentsAlone) {
  AffineCall affine(device, program, 3);
  IngotBuffer arguments[] = {{}, affine.arguments[1]};
  IngotCall call = affine.call;
  call.arguments = arguments;
  call.results = nullptr;
  EXPECT_OK(ingotProgramPrepare(program.get(), 0, &call));
  call.prepared = arguments[1];
  EXPECT_REFUSED(ingotProgramPrepare(program.get(), 0, &call),
                 "the prepared storage overlaps argument 1 ('scale')");
}

/// Expects `message` after `change` is made to a call.
#define EXPECT_BAD_CALL(change, message)                                       \
  {                                                                            \
    AffineCall a(device, program, 8);                                          \
    change;                                                                    \
    EXPECT_REFUSED(a.run(), message);                                          \
  }

TEST_F(Program, RefusesBadCalls) {
  EXPECT_BAD_CALL(a.call.numSizes = 0, "expected 1 sizes, but got 0");
  EXPECT_BAD_CALL(a.call.numArguments = 1, "expected 2 arguments, but got 1");
  EXPECT_BAD_CALL(a.call.numResults = 2, "expected 1 results, but got 2");
  EXPECT_BAD_CALL(a.call.results = nullptr, "must not be null");
  EXPECT_BAD_CALL(a.rows = -1, "outside the compiled bounds 0 to 1000");
  EXPECT_BAD_CALL(a.rows = 9, "argument 0 ('x') has 128 bytes, but needs 144");
  EXPECT_BAD_CALL(a.result.data = nullptr, "result 0 ('y') is null");
  EXPECT_BAD_CALL(a.call.prepared = {}, "the prepared storage is null");
  EXPECT_BAD_CALL(--a.call.workspace.bytes, "has 159 bytes, but needs 160");
  EXPECT_BAD_CALL(a.result.data = advance(a.result.data, 8), "not aligned");
  EXPECT_BAD_CALL(a.arguments[0].data = advance(a.arguments[0].data, 4),
                  "argument 0 ('x') is not aligned to 16 bytes");
  EXPECT_BAD_CALL(a.call.workspace.data = advance(a.call.workspace.data, 1),
                  "the workspace is not aligned");
  EXPECT_BAD_CALL(a.arguments[0].data = advance(a.call.workspace.data, 32),
                  "the workspace overlaps argument 0");
  EXPECT_BAD_CALL(a.result = a.arguments[0], "('y') overlaps argument 0");
  EXPECT_BAD_CALL(a.arguments[1].data = advance(a.result.data, 112),
                  "('y') overlaps argument 1");
  EXPECT_BAD_CALL(a.call.prepared.data = a.call.workspace.data,
                  "the workspace overlaps the prepared storage");
}

TEST_F(Program, AcceptsAdjacentBuffersAndSharedArguments) {
  AffineCall affine(device, program, 1);
  affine.arguments[1] = affine.arguments[0];
  IngotBuffer both = affine.allocate(16 + affine.call.workspace.bytes);
  affine.result.data = both.data;
  affine.call.workspace.data = advance(both.data, 16);
  EXPECT_OK(affine.run());
  EXPECT_TRUE(affine.isResultRight());
}

TEST_F(Program, TakesAnyAddressForAnEmptyTensor) {
  AffineCall affine(device, program, 0);
  // The second is misaligned, and inside another buffer.
  for (void *data :
       {static_cast<void *>(nullptr), advance(affine.arguments[1].data, 1)}) {
    affine.arguments[0] = affine.result = {data, 0};
    EXPECT_OK(affine.run());
    EXPECT_OK(ingotStreamSynchronize(device.get(), affine.stream.get()));
  }
}

TEST_F(Program, LaunchesNothingIfALaterGridIsTooLarge) {
  Package contents = makeRunnablePackage();
  contents.manifest.targets[0].plans[0].launches[2].guards.clear();
  // 2^26 workgroups of 64 threads are one thread more than HIP can count.
  contents.manifest.targets[0].plans[0].launches[2].grid[0].terms =
      makeConstant(1 << 26);
  ProgramHandle loaded = loadProgram(device, contents);
  AffineCall affine(device, loaded, 1);
  EXPECT_REFUSED(affine.run(), "kernel 'subtract': these sizes need 67108864");
  EXPECT_FALSE(affine.isResultRight());
}

TEST_F(Program, ChecksACallWithoutAllocating) {
  // The simulator's own launches allocate, so turn them off.
  Package contents = makeRunnablePackage();
  for (LaunchT &launch : contents.manifest.targets[0].plans[0].launches)
    launch.grid[2].terms = makeConstant(0);
  ProgramHandle loaded = loadProgram(device, contents);
  AffineCall affine(device, loaded, 5);
  size_t before = getAllocationCount();
  IngotStatus status = affine.run();
  EXPECT_EQ(getAllocationCount(), before);
  EXPECT_GT(before, 0u);
  EXPECT_OK(status);
}

TEST_F(Program, IsCapturedAndReplayed) {
  AffineCall affine(device, program, 30);
  IngotStream stream = affine.stream.get();
  GraphHandle graph(nullptr, {device.get()});
  ASSERT_OK(ingotGraphBeginCapture(device.get(), stream));
  EXPECT_OK(affine.run());
  ASSERT_OK(ingotGraphEndCapture(device.get(), stream, out(graph)));
  EXPECT_FALSE(affine.isResultRight());
  EXPECT_OK(ingotGraphLaunch(device.get(), graph.get(), stream));
  EXPECT_TRUE(affine.isResultRight());
}

TEST_F(Program, ServesManyThreads) {
  std::vector<std::jthread> threads;
  threads.reserve(16);
  for (int64_t rows = 13; rows < 29; ++rows)
    threads.emplace_back([&, rows] {
      AffineCall affine(device, program, rows);
      for (int i = 0; i < 10; ++i)
        EXPECT_OK(affine.run());
      EXPECT_TRUE(affine.isResultRight());
    });
}

TEST_F(Program, OutlivesItsPackageAndDevice) {
  ProgramHandle orphan = loadProgram(openDevice("sim:gfx942"));
  AffineCall affine(device, orphan, 2);
  EXPECT_OK(affine.run());
  orphan.reset();
  EXPECT_TRUE(affine.isResultRight());
}

TEST_F(Program, LeavesTheCurrentDeviceAlone) {
  void *hip = dlopen(ingotDeviceGetInfo(device.get())->library, RTLD_LAZY);
  auto getDevice = reinterpret_cast<int (*)(int *)>(dlsym(hip, "hipGetDevice"));
  DeviceHandle other = openDevice("sim:gfx1100");
  ProgramHandle loaded = loadProgram(other);
  AffineCall affine(other, loaded, 2);
  EXPECT_OK(affine.run());
  int current = -1;
  ASSERT_EQ(getDevice(&current), 0);
  EXPECT_EQ(current, 0);
}

TEST_F(Program, ReportsWhatTheDriverCannotLoad) {
  Package contents = makeRunnablePackage();
  std::vector<TargetT> &targets = contents.manifest.targets;
  auto load = [&] {
    return ingotProgramLoad(loadPackage(contents).get(), device.get(),
                            out(program));
  };
  targets[0].kernels[1].name = "missing";
  EXPECT_FAILS(load(), IngotDeviceFailure, "cannot load kernel 'missing'");
  targets[0].modules = targets[1].modules;
  EXPECT_FAILS(load(), IngotDeviceFailure, "cannot load the code for gfx942");
}

TEST_F(Program, ReportsAKernelsFault) {
  AffineCall affine(device, program, 1);
  affine.arguments[0].data = reinterpret_cast<void *>(0x1000);
  IngotStatus status = affine.run();
  if (status.code == IngotOk)
    status = ingotStreamSynchronize(device.get(), affine.stream.get());
  EXPECT_EQ(status.code, IngotDeviceFailure);
  EXPECT_THAT(status.message, testing::HasSubstr("multiply"));
}

TEST_F(Program, RefusesAPlanThatOverflowsUnlessItsLaunchIsOff) {
  Terms huge = scaleRows(INT64_MAX);
  auto run = [&](auto change) {
    Package contents = makeRunnablePackage();
    change(contents.manifest.targets[0].plans[0]);
    ProgramHandle loaded = loadProgram(device, contents);
    AffineCall affine(device, program, 2);
    IngotStatus status = ingotProgramRun(loaded.get(), 0, &affine.call);
    EXPECT_EQ(affine.isResultRight(), status.code == IngotOk);
    return status;
  };
  EXPECT_REFUSED(run([&](PlanT &p) { p.launches[1].grid[1].terms = huge; }),
                 "kernel 'add': its plan overflows");
  EXPECT_REFUSED(run([&](PlanT &p) { p.launches[1].operands[3].value = huge; }),
                 "kernel 'add': its plan overflows");
  EXPECT_REFUSED(run([&](PlanT &p) { p.launches[2].guards[0].terms = huge; }),
                 "kernel 'subtract': its plan overflows");
  for (const Terms &offset : {huge, scaleRows(-16), scaleRows(4)})
    EXPECT_REFUSED(run([&](PlanT &p) { p.workspace[0].offset = offset; }),
                   "workspace is negative, misaligned or too large");
  EXPECT_OK(run([&](PlanT &p) {
    p.launches[2].grid[0].terms = p.launches[2].operands[3].value = huge;
  }));
}
