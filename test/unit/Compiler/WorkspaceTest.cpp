//===- WorkspaceTest.cpp - Tests the placement of temporaries -------------===//

#include "Workspace.h"

#include <gtest/gtest.h>
#include <numeric>
#include <random>

using namespace ingot;
using namespace ingot::package;

namespace {

/// Launches that each write one temporary.
struct Graph {
  std::vector<LaunchT> launches;
  std::vector<Temporary> temporaries;

  void add(Terms bytes, const std::vector<uint32_t> &inputs) {
    unsigned position = launches.size();
    launches.emplace_back().dependencies = inputs;
    for (uint32_t input : inputs)
      temporaries[input].readers.push_back(position);
    temporaries.push_back({std::move(bytes), position});
  }

  bool waitsFor(unsigned later, unsigned earlier) const {
    return llvm::any_of(launches[later].dependencies, [&](unsigned input) {
      return input == earlier || (input > earlier && waitsFor(input, earlier));
    });
  }

  bool isDeadBefore(unsigned temporary, unsigned launch) const {
    return waitsFor(launch, temporary) &&
           llvm::all_of(temporaries[temporary].readers, [&](unsigned reader) {
             return waitsFor(launch, reader);
           });
  }
};

TEST(Workspace, BottleneckBlocksNeedOnlyTheirPeak) {
  Graph graph;
  graph.add(makeConstant(4096), {});
  for (uint32_t input = 0; input < 30; input += 3) {
    graph.add(makeConstant(1024), {input});
    graph.add(makeConstant(1024), {input + 1});
    graph.add(makeConstant(4096), {input + 2, input});
  }
  EXPECT_EQ(getArenaBytes(
                placeTemporaries(graph.temporaries, graph.launches, {}), {}),
            2 * 4096 + 1024);
}

TEST(Workspace, ThousandsOfLiveBuffersLieSideBySide) {
  constexpr uint32_t branches = 3000;
  Graph graph;
  for (uint32_t branch = 0; branch < branches; ++branch)
    graph.add(makeConstant(256), {});
  std::vector<uint32_t> all(branches);
  std::iota(all.begin(), all.end(), 0);
  graph.add(makeConstant(256), all);
  EXPECT_EQ(getArenaBytes(
                placeTemporaries(graph.temporaries, graph.launches, {}), {}),
            256 * (branches + 1));
}

TEST(Workspace, StaysWithinATenthOfThePeakAtEveryBatch) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 100; ++trial) {
    // A chain with skips of any length, through tensors of very unlike sizes.
    Graph graph;
    for (uint32_t position = 0; position < 60; ++position) {
      std::vector<uint32_t> inputs;
      if (position > 0)
        inputs.push_back(position - 1);
      if (position > 1 && random() % 3 == 0)
        inputs.push_back(position - 2 - random() % std::min(position - 1, 12U));
      int64_t bytes = (1 + random() % 12) << (8 + random() % 4);
      graph.add(makeBinary(Op::Mul, makeSize(0), makeConstant(bytes)), inputs);
    }
    std::vector<SlotT> slots =
        placeTemporaries(graph.temporaries, graph.launches, {8});

    for (int64_t batch : {1, 7, 64}) {
      Bindings bindings{{&batch, 1}};
      int64_t peak = 0;
      for (unsigned position = 0; position < slots.size(); ++position) {
        int64_t live = 0;
        for (const Temporary &temporary : graph.temporaries)
          if (temporary.writer <= position &&
              position <= temporary.getLastUse())
            live += *evaluate(temporary.bytes, bindings);
        peak = std::max(peak, live);
      }
      EXPECT_EQ(getPeakBytes(graph.temporaries, batch), peak);
      EXPECT_LE(*getArenaBytes(slots, bindings), 1.1 * peak)
          << "trial " << trial;
    }
  }
}

TEST(Workspace, ImagesOfUnlikeScalesShareMemory) {
  // Residual blocks on an image whose side is halved three times.
  Graph graph;
  Terms side = makeSize(0);
  auto getBytes = [&](int64_t channels) {
    return makeBinary(Op::Mul, makeBinary(Op::Mul, side, side),
                      makeConstant(channels));
  };
  graph.add(getBytes(1024), {});
  for (uint32_t block = 0; block < 8; ++block) {
    int64_t channels = 1024 << block / 2;
    graph.add(getBytes(channels / 4), {3 * block});
    if (block > 0 && block % 2 == 0)
      side = makeBinary(Op::CeilDiv, side, makeConstant(2));
    graph.add(getBytes(channels / 4), {3 * block + 1});
    graph.add(getBytes(channels), {3 * block + 2, 3 * block});
  }
  std::vector<SlotT> slots =
      placeTemporaries(graph.temporaries, graph.launches, {64});
  for (int64_t size : {56, 64, 201})
    EXPECT_LE(*getArenaBytes(slots, {{&size, 1}}),
              1.1 * getPeakBytes(graph.temporaries, size));
}

TEST(Workspace, LiveBuffersNeverOverlapAtAnySize) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  int overlaps = 0;
  for (int trial = 0; trial < 200; ++trial) {
    Graph graph;
    for (uint32_t position = 0; position < 12; ++position) {
      std::vector<uint32_t> inputs;
      for (uint32_t back = 1; back <= std::min(position, 3U); ++back)
        if (random() % (back + 1) != 1)
          inputs.push_back(position - back);
      Terms bytes = makeConstant(1 + random() % 5000);
      const Terms units[] = {
          makeSize(0), makeBinary(Op::CeilDiv, makeSize(0), makeConstant(3))};
      graph.add(random() % 3 ? makeBinary(Op::Mul, units[random() % 2], bytes)
                             : bytes,
                inputs);
    }
    std::vector<SlotT> slots =
        placeTemporaries(graph.temporaries, graph.launches, {7});

    for (int64_t size : {1, 7, 100}) {
      Bindings bindings{{&size, 1}};
      ASSERT_TRUE(getArenaBytes(slots, bindings));
      auto begin = [&](unsigned i) {
        return *evaluate(slots[i].offset, bindings);
      };
      auto end = [&](unsigned i) {
        return begin(i) + *evaluate(graph.temporaries[i].bytes, bindings);
      };
      for (unsigned second = 0; second < slots.size(); ++second) {
        for (unsigned first = 0; first < second; ++first) {
          if (begin(first) < end(second) && begin(second) < end(first)) {
            ASSERT_TRUE(graph.isDeadBefore(first, second)) << "trial " << trial;
            ++overlaps;
          }
        }
      }
    }
  }
  EXPECT_GT(overlaps, 0);
}

} // namespace
