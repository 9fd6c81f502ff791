//===- RecurrenceSchedule.cpp - Spreads a recurrence over the chip --------===//
//
// A step is a chain of latencies: the exchange, the product, the sum over the
// slices, and the cell. More members shorten the product and lengthen the
// exchange. The cycles below were fitted on an H100.
//
//===----------------------------------------------------------------------===//

#include "RecurrenceSchedule.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace ingot;
using llvm::divideCeilSigned;

/// The registers for a fetched part of a message, and for streamed weights.
constexpr int64_t fetchRegisters = 32, streamRegisters = 64;

/// The registers for addresses, counters and the cell's intermediate values.
constexpr int64_t spareRegisters = 36;

ScheduleAttr RecurrenceSchedule::toAttr(MLIRContext *context) const {
  return ScheduleAttr::get(context, units, samples,
                           mixes.front().fetchedStrips * dot.getDepthStep(),
                           dot.rowWaves, std::nullopt, std::nullopt, slices);
}

namespace {

/// Completes and prices one candidate.
class Planner {
public:
  Planner(const RecurrenceTraits &problem, const Chip &chip,
          RecurrenceSchedule &schedule)
      : problem(problem), chip(chip), schedule(schedule),
        instruction(*schedule.dot.instruction),
        elementBytes(instruction.getElementBytes()),
        threads(schedule.getWaves() * chip.waveSize),
        cellsPerThread(divideCeilSigned(
            llvm::product_of(schedule.getCellShape()), threads)) {}

  /// Decides where the weights stay. Returns whether the candidate fits.
  bool place(std::optional<int64_t> fetchedDepth);

  double estimateCycles() const;

private:
  /// Returns the registers that a strip takes in a thread, for `lines` rows or
  /// columns of which an instruction takes `step`.
  int64_t countStripRegisters(int64_t lines, int64_t step) const {
    int64_t perLane =
        std::max<int64_t>(tile::countIndices(instruction.lhsRegisters) /
                              schedule.dot.getLaneDepth(),
                          1);
    int64_t runs = lines / step * (step == instruction.rows ? perLane : 1);
    return runs * schedule.dot.getRun() * elementBytes / 4;
  }
  int64_t countWeightRegisters(const MixSchedule &mix) const {
    return countStripRegisters(mix.rows / schedule.dot.rowWaves,
                               instruction.rows);
  }
  int64_t countStripBytes(const MixSchedule &mix) const {
    return mix.rows * schedule.slices * schedule.dot.getDepthStep() *
           elementBytes;
  }
  int64_t countMessageBytes(const MixSchedule &mix) const {
    return llvm::product_of(schedule.getMessageShape(mix)) * elementBytes;
  }
  void placeWeights(int64_t registers, int64_t sharedBytes);
  double estimateStep(const MixSchedule &mix, int64_t results) const;

  const RecurrenceTraits &problem;
  const Chip &chip;
  RecurrenceSchedule &schedule;
  const MatrixInstruction &instruction;
  int64_t elementBytes, threads, cellsPerThread;
};

} // namespace

void Planner::placeWeights(int64_t registers, int64_t sharedBytes) {
  for (MixSchedule &mix : schedule.mixes) {
    mix.heldStrips = std::clamp<int64_t>(registers / countWeightRegisters(mix),
                                         0, mix.strips);
    registers -= mix.heldStrips * countWeightRegisters(mix);
    mix.parkedStrips = std::min(sharedBytes / countStripBytes(mix),
                                mix.strips - mix.heldStrips);
    sharedBytes -= mix.parkedStrips * countStripBytes(mix);
  }
}

bool Planner::place(std::optional<int64_t> fetchedDepth) {
  int64_t depthStep = schedule.dot.getDepthStep();
  int64_t messageRegisters =
      countStripRegisters(schedule.getColumns(), instruction.columns);
  int64_t sharedBytes = chip.workgroupSharedBytes, messageBytes = 0;
  int64_t workRegisters = 0, parkRegisters = 0, streamingRegisters = 0;
  for (auto [inputs, results] : problem.mixes) {
    MixSchedule &mix = schedule.mixes.emplace_back();
    mix.rows = llvm::alignTo(results * schedule.units,
                             instruction.rows * schedule.dot.rowWaves);
    mix.depth = inputs * schedule.members * schedule.units;
    mix.strips = divideCeilSigned(mix.depth, schedule.slices * depthStep);
    int64_t fetched =
        fetchedDepth
            ? divideCeilSigned(*fetchedDepth, depthStep)
            : fetchRegisters / (schedule.isLocal ? 2 : 1) / messageRegisters;
    mix.fetchedStrips = std::clamp<int64_t>(fetched, 1, mix.strips);
    mix.streamedStrips = std::clamp<int64_t>(
        streamRegisters / countWeightRegisters(mix), 1, mix.fetchedStrips);

    int64_t sums = mix.rows / schedule.dot.rowWaves * schedule.getColumns() /
                   chip.waveSize;
    workRegisters =
        std::max(workRegisters, std::max<int64_t>(sums, 16) +
                                    mix.fetchedStrips * messageRegisters);
    parkRegisters = std::max(parkRegisters,
                             std::min<int64_t>(countWeightRegisters(mix), 16));
    streamingRegisters = std::max(
        streamingRegisters, mix.streamedStrips * countWeightRegisters(mix));
    messageBytes += countMessageBytes(mix);
    // Each ring is aligned, and an inbox has counters.
    sharedBytes -= llvm::product_of(schedule.getPartialShape(mix)) * 4 + 64;
  }

  // Waves that need the same part of a message should not all fetch it, and
  // lanes that need the same elements would fetch it slowly.
  schedule.stagesMessages =
      !schedule.isLocal && messageBytes <= sharedBytes &&
      (schedule.dot.rowWaves > 1 || instruction.columns == 1 ||
       2 * schedule.samples <= instruction.columns);
  sharedBytes -=
      messageBytes * (schedule.isLocal ? 2 : schedule.stagesMessages);
  // Only 256 of CDNA's registers can hold what the other instructions use.
  int64_t registers = std::min({chip.threadRegisters, int64_t(256),
                                chip.unitRegisters / threads}) -
                      spareRegisters - workRegisters -
                      (cellsPerThread + 1) * problem.values;
  if (sharedBytes < 0 || registers < 0)
    return false;

  auto allMixes = [&](auto countStrips) {
    return llvm::all_of(schedule.mixes, [&](const MixSchedule &mix) {
      return countStrips(mix) == mix.strips;
    });
  };
  placeWeights(registers, sharedBytes);
  if (allMixes([](const MixSchedule &mix) { return mix.heldStrips; }))
    return true;
  placeWeights(registers - parkRegisters, sharedBytes);
  if (allMixes([](const MixSchedule &mix) {
        return mix.heldStrips + mix.parkedStrips;
      }))
    return registers >= parkRegisters;
  placeWeights(registers - streamingRegisters, sharedBytes);
  return registers >= streamingRegisters;
}

double Planner::estimateStep(const MixSchedule &mix, int64_t results) const {
  constexpr double cacheBytesPerCycle = 32;
  bool isScalar = instruction.columns == 1;
  double depth = mix.strips * schedule.dot.getDepthStep();
  double messageBytes = countMessageBytes(mix);
  int64_t waves = schedule.getWaves();

  double exchange = 50;
  if (!schedule.isLocal) {
    bool isStaged = schedule.stagesMessages;
    int64_t laterFetches = (mix.strips - 1) / mix.fetchedStrips;
    double fetched = messageBytes * (isStaged ? 1 : schedule.dot.rowWaves);
    exchange = 800 + 3 * schedule.members + fetched / cacheBytesPerCycle +
               (isStaged ? 100 + messageBytes / Chip::sharedBytesPerCycle
                         : 300 * laterFetches);
  } else if (schedule.members > 1) {
    exchange = 350 + messageBytes / 32;
  }

  double multiplies =
      mix.rows * schedule.getColumns() * depth * schedule.slices;
  double issue =
      multiplies / instruction.throughput * 4 / std::min<int64_t>(waves, 4);
  double shared =
      mix.parkedStrips * countStripBytes(mix) / Chip::sharedBytesPerCycle;
  int64_t repeats = schedule.getColumns() / instruction.columns;
  if (schedule.isLocal || schedule.stagesMessages)
    shared += waves * mix.strips * repeats * (isScalar ? 2 : 4);
  double streamed = (mix.strips - mix.heldStrips - mix.parkedStrips) *
                    countStripBytes(mix) / chip.memoryBytesPerCycle;
  double product = std::max({issue, shared, streamed}) +
                   0.25 * std::min(issue, shared) + 100;

  double partials = 100 +
                    llvm::product_of(schedule.getPartialShape(mix)) * 4 /
                        Chip::sharedBytesPerCycle +
                    waves * cellsPerThread * schedule.slices * results;
  // Other counts need a division, and masks that differ between lanes.
  double oddness = llvm::isPowerOf2_64(schedule.samples) ? 0 : 100;
  return exchange + product + partials + oddness;
}

double Planner::estimateCycles() const {
  double step = 150 + 2.0 * problem.arithmetic * cellsPerThread *
                          divideCeilSigned(schedule.getWaves(), 4);
  double loading = 0;
  for (auto [mix, traits] : llvm::zip_equal(schedule.mixes, problem.mixes)) {
    step += estimateStep(mix, traits.results);
    loading +=
        (mix.heldStrips + mix.parkedStrips) * countStripBytes(mix) / 24.0;
  }

  int64_t batches = divideCeilSigned(problem.samples, schedule.samples);
  if (schedule.isLocal) {
    int64_t teams =
        schedule.members == 1
            ? chip.computeUnits
            : chip.maxClusterSize / schedule.members * chip.largestClusters;
    return divideCeilSigned(batches * problem.directions, teams) *
           (loading + problem.steps * step + (schedule.members > 1 ? 700 : 0));
  }
  constexpr double launchCycles = 3000;
  double steps = step * divideCeilSigned(batches, schedule.teams);
  int64_t rounds =
      divideCeilSigned(schedule.members * schedule.teams * problem.directions,
                       chip.computeUnits);
  if (rounds == 1)
    return launchCycles + loading + problem.steps * steps;
  // The runtime will launch each step by itself.
  return problem.steps * (launchCycles + rounds * (2 * loading + steps));
}

/// Returns the numbers of units to try for a member.
static SmallVector<int64_t> getUnitCounts(int64_t units) {
  SmallVector<int64_t> counts;
  for (int64_t count = 4; count < units;
       count += std::max<int64_t>(llvm::bit_floor(uint64_t(count)) / 8, 4))
    counts.push_back(count);
  counts.push_back(llvm::alignTo(std::max<int64_t>(units, 1), 8));
  return counts;
}

llvm::Expected<RecurrenceSchedule>
ingot::chooseSchedule(const RecurrenceTraits &problem, const Chip &chip,
                      ScheduleAttr wanted) {
  const MatrixInstruction *instruction =
      chip.getDotInstruction(problem.weightType);
  auto getWanted = [&](auto getField) {
    return wanted ? std::invoke(getField, wanted) : std::nullopt;
  };
  auto getChoices = [&](auto getField, const SmallVector<int64_t> &choices) {
    std::optional<int64_t> value = getWanted(getField);
    return value ? SmallVector<int64_t>{*value} : choices;
  };
  if (getWanted(&ScheduleAttr::getTileM).value_or(4) % 4 != 0)
    return llvm::createStringError("tile_m must be a multiple of 4");
  SmallVector<int64_t> sampleCounts = {1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32};
  llvm::erase_if(sampleCounts,
                 [&](int64_t count) { return count >= 2 * problem.samples; });

  std::optional<RecurrenceSchedule> best;
  double leastCycles = 0;
  auto consider = [&](RecurrenceSchedule schedule) {
    Planner planner(problem, chip, schedule);
    if (!planner.place(getWanted(&ScheduleAttr::getTileK)))
      return;
    double cycles = planner.estimateCycles();
    if (!best || cycles < leastCycles)
      std::tie(best, leastCycles) = std::pair(schedule, cycles);
  };
  for (int64_t units :
       getChoices(&ScheduleAttr::getTileM, getUnitCounts(problem.units))) {
    // A message is read in whole chunks, and a cluster sends it in them too.
    int64_t members = llvm::alignTo(divideCeilSigned(problem.units, units),
                                    units % 8 == 0 ? 1 : 2);
    bool isLocal = members <= chip.maxClusterSize && units % 8 == 0;
    for (int64_t samples : getChoices(&ScheduleAttr::getTileN, sampleCounts)) {
      int64_t teams = std::clamp<int64_t>(
          chip.computeUnits / (members * problem.directions), 1,
          divideCeilSigned(problem.samples, samples));
      for (int64_t rowWaves :
           getChoices(&ScheduleAttr::getWavesM, {1, 2, 4, 8}))
        for (int64_t slices :
             getChoices(&ScheduleAttr::getSplitK, {1, 2, 4, 8}))
          if (rowWaves * slices * chip.waveSize <= 512 &&
              llvm::isPowerOf2_64(rowWaves * slices))
            consider({{instruction, rowWaves},
                      members,
                      units,
                      samples,
                      slices,
                      isLocal,
                      teams});
    }
  }
  if (!best)
    return llvm::createStringError(
        "a workgroup needs a power of two of waves with at most 512 threads, "
        "and room for its sums in registers and shared memory");
  return *best;
}
