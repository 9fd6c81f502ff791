//===- PhasesTest.cpp - Tests of kernels whose workgroups wait ------------===//

#include "Support.h"
#include "ingot-c/simulator.h"

#include <cstdlib>
#include <fstream>
#include <hip/hip_runtime_api.h>
#include <numeric>

using namespace ingot;
using namespace ingot::package;
using namespace ingot::test;

namespace {

constexpr int groups = 8;

/// Runs `relay` of Kernels.cl, each of whose workgroups fills a compute unit.
Package makeRelay() {
  auto constant = [](int64_t n) { return ExprT{.terms = makeConstant(n)}; };
  std::ifstream code(CODE_FOLDER "/gfx942.hsaco", std::ios::binary);
  LaunchT launch{
      .grid = {constant(groups), constant(1), constant(1)},
      .operands = {{.kind = OperandKind::Result},
                   {.kind = OperandKind::Scalar, .value = makeSize(0)}},
      .phases = makeSize(0)};
  TargetT target{.chip = "gfx942",
                 .modules = {{.code = {std::istreambuf_iterator(code), {}}}},
                 .kernels = {{.name = "relay",
                              .block = {1, 1, 1},
                              .dynamicSharedBytes = 65536}},
                 .plans = {{.launches = {launch}}}};
  FunctionT function{.name = "relay",
                     .sizes = {{.name = "phases", .min = 0, .max = 100}},
                     .results = {{.type = ElementType::I32,
                                  .shape = {{.terms = sample::scaleRows(1, 2)},
                                            constant(groups)}}}};
  return {{.functions = {function}, .targets = {target}}};
}

/// A call with its own stream and result.
struct Relay {
  Relay(const IngotDevice *device, int64_t phases)
      : device(device), phases(phases), rows((phases + 2) * groups),
        stream(nullptr, {device}), memory(nullptr, {device}) {
    EXPECT_OK(ingotStreamCreate(device, out(stream)));
    EXPECT_OK(ingotMemoryAllocate(device, result.bytes, out(memory)));
    result.data = memory.get();
    call.stream = stream.get();
    reset();
  }

  void reset() {
    std::ranges::fill(rows, -1);
    std::iota(rows.begin(), rows.begin() + groups, 0);
    EXPECT_OK(ingotMemoryUpload(device, result.data, rows.data(), result.bytes,
                                call.stream));
  }

  /// Checks the last row, and returns how many phases the last launch had.
  int check() {
    EXPECT_OK(ingotMemoryDownload(device, rows.data(), result.data,
                                  result.bytes, call.stream));
    for (int group = 0; group < groups; ++group)
      EXPECT_EQ(rows[phases * groups + group],
                (group + phases) % groups + phases);
    return rows.back();
  }

  const IngotDevice *device;
  int64_t phases;
  std::vector<int> rows;
  StreamHandle stream;
  MemoryHandle memory;
  IngotBuffer result{nullptr, rows.size() * sizeof(int)};
  IngotCall call{1, &phases, 0, nullptr, 1, &result};
};

struct Phases : testing::Test {
  IngotStatus load(const Package &contents = makeRelay()) {
    program = {};
    return ingotProgramLoad(loadPackage(contents).get(), device.get(),
                            out(program));
  }
  IngotStatus run(const Relay &relay) {
    return ingotProgramRun(program.get(), 0, &relay.call);
  }
  void SetUp() override { ASSERT_OK(load()); }

  DeviceHandle device = openDevice("sim:gfx942");
  ProgramHandle program;
  bool cooperates = ingotDeviceGetInfo(device.get())->computeUnits >= groups &&
                    !std::getenv("INGOT_SIM_COOPERATIVE");
};

} // namespace

TEST_F(Phases, ShareALaunchWhereTheGridIsResident) {
  for (int phases : {0, 1, 2, 37}) {
    Relay relay(device.get(), phases);
    EXPECT_OK(run(relay));
    EXPECT_EQ(relay.check(), cooperates ? phases : std::min(phases, 1));
  }
}

TEST_F(Phases, CanBeKeptApart) {
  setenv("INGOT_COOPERATIVE", "no", 1);
  EXPECT_REFUSED(load(), "INGOT_COOPERATIVE is 'no'; expected 0 or 1");
  setenv("INGOT_COOPERATIVE", "0", 1);
  EXPECT_OK(load());
  unsetenv("INGOT_COOPERATIVE");
  Relay relay(device.get(), 5);
  EXPECT_OK(run(relay));
  EXPECT_EQ(relay.check(), 1);
}

TEST_F(Phases, SurviveARefusalWithoutATrace) {
  if (!cooperates)
    GTEST_SKIP() << "no cooperative launch is tried";
  Relay relay(device.get(), 5);
  uint64_t before = ingotSimCountCalls();
  EXPECT_OK(run(relay));
  uint64_t calls = ingotSimCountCalls() - before;
  EXPECT_EQ(relay.check(), 5);

  relay.reset();
  ingotSimInjectFailure(calls - 1, hipErrorCooperativeLaunchTooLarge);
  EXPECT_OK(run(relay));
  EXPECT_EQ(hipPeekAtLastError(), hipSuccess);
  EXPECT_EQ(relay.check(), 1);
}

TEST_F(Phases, RunOnTwoStreamsAndInGraphs) {
  Relay direct(device.get(), 9), replayed(device.get(), 12);
  GraphHandle graph(nullptr, {device.get()});
  IngotStream stream = replayed.call.stream;
  ASSERT_OK(ingotGraphBeginCapture(device.get(), stream));
  EXPECT_OK(run(replayed));
  ASSERT_OK(ingotGraphEndCapture(device.get(), stream, out(graph)));
  bool isCaptured = cooperates && !std::getenv("INGOT_SIM_HIP_VERSION");
  for (int round = 0; round < 10; ++round) {
    direct.reset();
    replayed.reset();
    EXPECT_OK(run(direct));
    EXPECT_OK(ingotGraphLaunch(device.get(), graph.get(), stream));
    EXPECT_EQ(direct.check(), cooperates ? 9 : 1);
    EXPECT_EQ(replayed.check(), isCaptured ? 12 : 1);
  }
}

TEST_F(Phases, NeedANewerFormatAsClustersDo) {
  constexpr size_t versionOffset = 8;
  Package contents = makeRelay();
  TargetT &target = contents.manifest.targets[0];
  EXPECT_EQ(sample::serialize(contents)[versionOffset], 2);
  target.plans[0].launches[0].phases.clear();
  EXPECT_EQ(sample::serialize(contents)[versionOffset], 1);
  target.kernels[0].clusterSize = 2;
  EXPECT_EQ(sample::serialize(contents)[versionOffset], 2);
  EXPECT_FAILS(load(contents), IngotWrongTarget, "AMD GPUs have no clusters");
}
