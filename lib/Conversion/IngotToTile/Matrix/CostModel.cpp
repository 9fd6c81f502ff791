//===- CostModel.cpp - Picks the schedule of a contraction ----------------===//
//
// The model prices one iteration of one workgroup on each resource of a compute
// unit, then asks whether the unit is bound by those, by the latencies of its
// resident workgroups, or by memory. Its constants were fitted to timings of
// many schedules on an H100. For other chips only the table's rates change.
//
//===----------------------------------------------------------------------===//

#include "ingot/Conversion/CostModel.h"
#include "ingot/Dialect/Tile/Analysis/MatrixLayout.h"
#include "ingot/Dialect/Tile/Transforms/PipelineDepth.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"
#include <cmath>
#include <map>

using namespace mlir;
using namespace ingot;
using llvm::divideCeil;

// In cycles. Memory answers later the closer the kernel is to its bandwidth.
static constexpr double idleLatency = 450, queueingLatency = 760,
                        startLatency = 200, barrierLatency = 43,
                        secondKernelLatency = 880;
/// The barrier and loop control of an iteration: how long they hold up a wave,
/// and what they take from the unit for each wave.
static constexpr double iterationLatency = 185, waveIterationCycles = 20;

// In instructions of one wave.
static constexpr double copyInstructions = 3.7, loadInstructions = 14,
                        bufferLoadInstructions = 5, epilogueInstructions = 370,
                        elementInstructions = 0.6;

/// The time of two things that overlap, though never perfectly.
static double overlapped(double a, double b) {
  return std::sqrt(std::sqrt(a * a * a * a + b * b * b * b));
}

ScheduleAttr Schedule::toAttr(MLIRContext *context) const {
  return ScheduleAttr::get(context, tileM, tileN, tileK, wavesM, wavesN, stages,
                           splitK > 1 ? std::optional(splitK) : std::nullopt);
}

ScheduleAttr Schedule::toFullAttr(MLIRContext *context) const {
  return ScheduleAttr::get(context, tileM, tileN, tileK, wavesM, wavesN, stages,
                           splitK);
}

std::string ContractionTraits::getKey() const {
  std::vector<int64_t> rest = {resultBytes, addedBytes, stagesResult, canSplit};
  for (const LoadTraits &operand : operands) {
    llvm::append_range(rest, operand.widths);
    llvm::append_range(rest, operand.strides);
    llvm::append_values(rest, operand.copyDim.value_or(2), operand.loads,
                        operand.bytes, operand.arithmetic);
  }
  uint32_t hash = llvm::xxh3_64bits({reinterpret_cast<uint8_t *>(rest.data()),
                                     rest.size() * sizeof(int64_t)});
  return llvm::formatv("{0} batch={1} m={2} n={3} k={4} {5:x-8}", elementType,
                       batch, m, n, k, hash);
}

namespace {

/// What one schedule asks of a compute unit, and how long it should take.
class Estimate {
public:
  Estimate(const ContractionTraits &problem, const Chip &chip,
           const Schedule &schedule)
      : problem(problem), chip(chip), schedule(schedule),
        instruction(*chip.getInstruction(problem.elementType)),
        elementBytes(instruction.getElementBytes()),
        waves(schedule.wavesM * schedule.wavesN),
        threads(waves * chip.waveSize),
        iterations(divideCeil(problem.k, schedule.tileK * schedule.splitK)),
        depth(schedule.stages, iterations, instruction.isAsync()),
        // A patch is not fetched in the loop.
        operands{{{problem.operands[0], schedule.usesPatch ? 0 : schedule.tileM,
                   problem.m},
                  {problem.operands[1], schedule.tileN, problem.n}}} {}

  int64_t getSharedBytes(const tile::PipelineDepth &rings) const;
  /// A depth that varies may need all stages, even if the typical one does not.
  int64_t getMostSharedBytes() const {
    return getSharedBytes(problem.depthVaries
                              ? tile::PipelineDepth(schedule.stages, INT64_MAX,
                                                    instruction.isAsync())
                              : depth);
  }
  int64_t countWorkgroups() const {
    return problem.batch *
           divideCeil(schedule.usesPatch ? problem.patch->rows : problem.m,
                      schedule.tileM) *
           divideCeil(problem.n, schedule.tileN) * schedule.splitK;
  }

  /// Returns how many workgroups fit a compute unit; 0 if one would spill.
  int64_t getResidentWorkgroups() const;

  double getCycles() const;

  /// Returns the factor on the cycles when schedules are ranked.
  double getPenalty() const;

private:
  struct Operand {
    const LoadTraits &traits;
    int64_t tileRows, rows;
  };

  bool isCopied(const Operand &operand) const {
    return operand.tileRows == 0 ||
           (operand.traits.copyDim && schedule.stages > 1);
  }
  int64_t getPatchBytes() const {
    return schedule.usesPatch ? problem.patch->countRows(schedule.tileM) *
                                    problem.patch->channels * elementBytes
                              : 0;
  }
  double getThreadElements(const Operand &operand) const {
    return double(operand.tileRows) * schedule.tileK / threads;
  }
  /// Returns how many accesses each thread makes to fetch a tile.
  double countAccesses(const Operand &operand) const {
    ArrayRef<int64_t> widths = operand.traits.widths;
    // A thread that transposes in registers takes a few rows of many columns.
    int64_t width = std::max(widths[1], isCopied(operand)
                                            ? widths[0]
                                            : std::min<int64_t>(widths[0], 4));
    return getThreadElements(operand) * operand.traits.loads / width;
  }
  double countAccessInstructions(const Operand &operand) const;
  int64_t getRegisters() const;
  /// Returns how many pieces of the operands one step of a wave's product has.
  int64_t countFragments() const {
    return schedule.tileM / schedule.wavesM / instruction.rows +
           schedule.tileN / schedule.wavesN / instruction.columns;
  }
  /// Whether registers have to last through a loop. AMD's are allocated here,
  /// for the longest depth.
  bool hasLoop() const {
    return iterations > 1 ||
           (problem.depthVaries && chip.vendor == Vendor::AMD);
  }
  bool isMFMA() const {
    return instruction.kind == MatrixInstruction::Kind::MFMA;
  }

  const ContractionTraits &problem;
  const Chip &chip;
  Schedule schedule;
  const MatrixInstruction &instruction;
  int64_t elementBytes, waves, threads, iterations;
  tile::PipelineDepth depth;
  std::array<Operand, 2> operands;
};

} // namespace

int64_t Estimate::getSharedBytes(const tile::PipelineDepth &rings) const {
  int64_t bytes = llvm::alignTo(getPatchBytes(), tile::swizzleAlignment);
  for (const Operand &operand : operands)
    bytes += llvm::alignTo(
        operand.tileRows * schedule.tileK * elementBytes *
            (isCopied(operand) ? rings.copySlots : rings.registerSlots),
        tile::swizzleAlignment);
  if (problem.stagesResult && schedule.splitK == 1)
    bytes =
        std::max(bytes, schedule.tileM * schedule.tileN * problem.resultBytes);
  return bytes;
}

double Estimate::countAccessInstructions(const Operand &operand) const {
  if (!isCopied(operand))
    return isMFMA() ? bufferLoadInstructions : loadInstructions;
  // Each copy of a window also checks for padding, unless a descriptor does.
  bool isWindowed = operand.traits.copyDim == 1u &&
                    operand.traits.bytes <
                        problem.batch * operand.rows * problem.k * elementBytes;
  return copyInstructions * (isWindowed && instruction.isAsync() ? 2 : 1);
}

int64_t Estimate::getRegisters() const {
  constexpr int64_t bookkeeping = 28;
  double registers =
      bookkeeping + double(schedule.tileM) * schedule.tileN / threads;
  if (schedule.loadsAddendsFirst(problem, chip))
    registers +=
        schedule.tileM * schedule.tileN * problem.addedBytes / 4.0 / threads;
  for (const Operand &operand : operands) {
    double accesses = countAccesses(operand);
    bool isVector = accesses < getThreadElements(operand) / 2;
    // Outside a loop, scalars are stored as they arrive.
    if (!isCopied(operand))
      registers += std::max(getThreadElements(operand) * elementBytes / 4 *
                                operand.traits.loads,
                            hasLoop() ? accesses : accesses / 2);
    // Each row that a thread fetches has its address and its place in the
    // image.
    if (hasLoop())
      registers += accesses * (isVector ? 2.5 : 1);
  }
  if (!instruction.isAsync()) {
    int64_t words = std::max<int64_t>(
        4, instruction.depth / instruction.getDepthShares() * elementBytes / 4);
    registers += words * countFragments();
    // Room to read the next operands early: all of them, or some.
    registers = isMFMA() ? (registers + words * countFragments()) * 1.05
                         : registers * 1.2;
  }
  return llvm::alignTo(int64_t(registers), 8);
}

int64_t Estimate::getResidentWorkgroups() const {
  constexpr int64_t maxWaves = 32;
  int64_t registers = getRegisters();
  // Loads keep their masks alive, in a loop for all of it. On a wide wave each
  // takes two scalar registers.
  double maxLoads = !hasLoop() ? 128 : chip.waveSize == 64 ? 32 : 64;
  // With no loop to hold it back, the scheduler reads operands far ahead.
  if (!hasLoop() && !instruction.isAsync() &&
      registers > chip.threadRegisters / 2)
    return 0;
  if (registers > chip.threadRegisters ||
      countAccesses(operands[0]) + countAccesses(operands[1]) > maxLoads)
    return 0;
  return std::min({chip.unitSharedBytes /
                       (getSharedBytes(depth) + chip.reservedSharedBytes),
                   chip.unitRegisters / (registers * threads),
                   maxWaves / waves});
}

double Estimate::getCycles() const {
  double issueCycles = chip.getIssueCycles();
  int64_t workgroups = countWorkgroups();
  double perUnit = divideCeil(workgroups, chip.computeUnits);
  double tileElements = double(schedule.tileM) * schedule.tileN;
  double rowBytes = schedule.tileK * elementBytes;

  // What one iteration of one workgroup takes from each resource.
  double fetchedBytes = 0, instructions = 0, lookahead = depth.copyDistance;
  for (const Operand &operand : operands) {
    if (operand.tileRows == 0)
      continue;
    // Part of the cost of a cache line is paid however little of it is used.
    double run =
        operand.traits.strides[0] == 1
            ? double(std::min(operand.tileRows, operand.rows)) * elementBytes
            : rowBytes;
    fetchedBytes += std::min(operand.tileRows, operand.rows) * rowBytes *
                    std::max(1.0, (1 + tile::lineBytes / run) / 2);
    instructions += countAccesses(operand) * countAccessInstructions(operand) +
                    getThreadElements(operand) * operand.traits.arithmetic;
    if (!isCopied(operand))
      lookahead = 1;
  }
  double matrix = tileElements * schedule.tileK / instruction.throughput;
  double columnReaders =
      instruction.isAsync()
          ? double(schedule.tileM) / (instruction.rows * instruction.waves)
          : schedule.wavesM;
  double written = (operands[0].tileRows + schedule.tileN) * rowBytes /
                   Chip::sharedBytesPerCycle;
  double shared =
      (schedule.tileM * schedule.wavesN + schedule.tileN * columnReaders) *
          rowBytes / Chip::sharedBytesPerCycle +
      written * (instruction.isAsync() ? 0.7 : 1);
  double cache = fetchedBytes / chip.cacheBytesPerCycle;
  // A CDNA unit can take twice its share of the cache while others are idle.
  if (isMFMA())
    cache *= std::clamp(double(workgroups) / chip.computeUnits, 0.5, 1.0);
  double issue =
      waves * (instructions * issueCycles / Chip::simds + waveIterationCycles);
  double step = std::max({matrix, shared, cache, issue});

  // The unit's time if something always runs, and the chip's if memory does.
  double resultBytes =
      schedule.splitK > 1 ? sizeof(float) : problem.resultBytes;
  double finish =
      (epilogueInstructions + elementInstructions * tileElements / threads) *
      issueCycles;
  double epilogue =
      std::max(finish * waves / Chip::simds,
               tileElements * resultBytes / (0.4 * chip.cacheBytesPerCycle));
  double patch = getPatchBytes() / chip.cacheBytesPerCycle;
  double busy = perUnit * (iterations * step + epilogue);
  double results = double(problem.batch) * problem.m * problem.n;
  double bandwidth = chip.memoryBytesPerCycle * chip.computeUnits;
  double memory = (problem.operands[0].bytes + problem.operands[1].bytes +
                   results * (problem.resultBytes + problem.addedBytes)) /
                  bandwidth;

  // A workgroup on its own also waits for its latencies.
  double latency = idleLatency + queueingLatency * std::min(memory / busy, 1.0);
  double compute =
      std::max(matrix * std::max(1.0, Chip::simds / waves), shared);
  double fetch = instructions * issueCycles + iterationLatency;
  double serial =
      barrierLatency + (depth.overlap           ? std::max(compute, fetch)
                        : instruction.isAsync() ? compute + fetch / 4
                                                : compute + fetch / 2);
  // Unless a contraction runs on, nothing computes while registers are stored.
  if (!depth.overlap && !(isCopied(operands[0]) && isCopied(operands[1])) &&
      iterations > 1)
    serial += 2 * written + fetch / 2 +
              (depth.registerSlots == 1 ? iterationLatency : 0);
  double loneStep =
      overlapped(std::max(step, serial), (latency + cache) / lookahead);
  double lone = startLatency +
                (schedule.loadsAddendsFirst(problem, chip) ? 1 : 2) * latency +
                patch + (iterations - 1) * loneStep + serial +
                std::max(epilogue, finish);

  int64_t resident = getResidentWorkgroups();
  double onChip = overlapped(
      busy, std::max(1.0, perUnit / std::max<int64_t>(resident, 1)) * lone);
  double cycles =
      std::cbrt(onChip * onChip * onChip + memory * memory * memory);
  // Measured: the other operand arrives sooner when it has the cache to itself.
  if (schedule.usesPatch)
    cycles *= 0.88;
  // Parts are written, and read again.
  if (schedule.splitK > 1)
    cycles += secondKernelLatency +
              2 * results * schedule.splitK * sizeof(float) / bandwidth;
  // Spilling is a last resort, and worse the more a thread has to hold.
  return resident == 0 ? cycles * getRegisters() : cycles;
}

/// No timing has checked the model on a CDNA chip, so there it also shuns what
/// the simulator's counters show to be wasteful.
double Estimate::getPenalty() const {
  // ptxas spills, or stops overlapping, once sums take most of the registers.
  if (instruction.isAsync())
    return schedule.tileM * schedule.tileN > 128 * threads ? 1.1 : 1;
  if (!isMFMA())
    return 1;
  // Multiply-adds for each element that is fetched.
  auto getReuse = [&](int64_t tileM, int64_t tileN) {
    double m = std::min(tileM, problem.m), n = std::min(tileN, problem.n);
    return m * n / (m + n);
  };
  double reuse = getReuse(schedule.tileM, schedule.tileN);
  // Smaller tiles would spread a small problem over more units, but each of
  // them would do little else than fetch.
  double shortfall =
      std::max({reuse, getReuse(32, 64), getReuse(64, 32)}) / reuse;
  // Beyond half the registers a SIMD holds one wave, whose waits nothing hides.
  double crowding = getRegisters() > chip.threadRegisters / 2 ? 1.4 : 1;
  // Between equals, take the one that reads least from shared memory, and then
  // the one whose waves store the longest rows.
  double reads = 1.01 * schedule.wavesN / schedule.tileN +
                 double(schedule.wavesM) / schedule.tileM;
  return crowding * shortfall * shortfall * (1 + reads / 4);
}

/// Returns why no workgroup can have these tiles and waves, or an empty string.
static std::string findProblem(const MatrixInstruction &instruction,
                               const Chip &chip, const Schedule &schedule) {
  int64_t threads = schedule.wavesM * schedule.wavesN * chip.waveSize;
  if (threads > Chip::maxWorkgroupThreads)
    return llvm::formatv("a workgroup can have at most {0} waves",
                         Chip::maxWorkgroupThreads / chip.waveSize);
  int64_t accumulators = schedule.tileM * schedule.tileN / threads;
  int64_t available =
      std::min(chip.threadRegisters, chip.unitRegisters / threads);
  if (accumulators > available * 7 / 8)
    return llvm::formatv("the tile takes {0} of a thread's {1} registers",
                         accumulators, available);
  return tile::MatrixPlan{&instruction,   schedule.tileM,  schedule.tileN,
                          schedule.tileK, schedule.wavesM, schedule.wavesN}
      .findProblem();
}

/// Visits each schedule that agrees with `wanted` and fits the chip. Returns
/// why there is none, or an empty string.
static std::string visitSchedules(const ContractionTraits &problem,
                                  const Chip &chip, ScheduleAttr wanted,
                                  function_ref<void(const Schedule &)> visit) {
  using Choices = SmallVector<int64_t, 8>;
  using Getter = std::optional<int64_t> (ScheduleAttr::*)() const;
  auto choose = [&](Getter field, const Choices &defaults) {
    std::optional<int64_t> value = wanted ? (wanted.*field)() : std::nullopt;
    return value ? Choices{*value} : defaults;
  };
  const MatrixInstruction &instruction =
      *chip.getInstruction(problem.elementType);
  int64_t line = tile::lineBytes / instruction.getElementBytes();
  Choices depths = {2 * line, line, line / 2};
  Choices rows = {16, 32, 64, 128, 192, 256};
  bool isMFMA = instruction.kind == MatrixInstruction::Kind::MFMA;
  // Finer steps let the grid match a count of units that is no power of two.
  if (isMFMA)
    rows.append({96, 160, 224});
  if (isMFMA || (problem.patch && instruction.isAsync()))
    depths.insert(depths.begin(), 4 * line);
  // A short reduction can be one step.
  if (int64_t whole = llvm::alignTo(problem.k, depths.back()); whole < 4 * line)
    depths.push_back(whole);

  bool hasVisited = false;
  std::string problemFound;
  auto consider = [&](Schedule schedule) {
    Estimate estimate(problem, chip, schedule);
    if (int64_t bytes = estimate.getMostSharedBytes();
        bytes > chip.workgroupSharedBytes) {
      if (!hasVisited)
        problemFound = llvm::formatv(
            "it needs {0} bytes of shared memory, and there are {1}", bytes,
            chip.workgroupSharedBytes);
      return;
    }
    schedule.cycles = estimate.getCycles();
    schedule.cost = schedule.cycles * estimate.getPenalty();
    // Promising more than is useful would only take registers away.
    schedule.residentWorkgroups = std::clamp<int64_t>(
        estimate.getResidentWorkgroups(), 1,
        std::min<int64_t>(
            divideCeil(estimate.countWorkgroups(), chip.computeUnits) + 1, 4));
    hasVisited = true;
    visit(schedule);
  };

  // Otherwise more than two stages would go unused.
  bool canUseMany = problem.operands[0].copyDim ||
                    problem.operands[1].copyDim || instruction.isAsync();
  Choices stageCounts =
      canUseMany ? Choices{1, 2, 3, 4, 5, 6, 8} : Choices{1, 2};
  Choices rowWaves =
      instruction.waves > 1 ? Choices{4, 8, 12} : Choices{1, 2, 4};
  for (int64_t tileM : choose(&ScheduleAttr::getTileM, rows))
    for (int64_t tileN :
         choose(&ScheduleAttr::getTileN, {8, 16, 32, 64, 128, 256}))
      for (int64_t wavesM : choose(&ScheduleAttr::getWavesM, rowWaves))
        for (int64_t wavesN : choose(&ScheduleAttr::getWavesN, {1, 2, 4}))
          for (int64_t tileK : choose(&ScheduleAttr::getTileK, depths)) {
            Schedule schedule = {tileM, tileN, tileK, wavesM, wavesN, 1, 1};
            if (std::string reason = findProblem(instruction, chip, schedule);
                !reason.empty()) {
              problemFound = problemFound.empty() ? reason : problemFound;
              continue;
            }
            // Splits worth trying put one, two or three workgroups on each
            // unit.
            Choices splits = {1};
            int64_t tiles = Estimate(problem, chip, schedule).countWorkgroups();
            int64_t steps = divideCeil(problem.k, tileK);
            for (int64_t perUnit = 1; problem.canSplit && perUnit <= 3;
                 ++perUnit)
              if (int64_t split =
                      std::min(perUnit * chip.computeUnits / tiles, steps);
                  split > 1)
                splits.push_back(divideCeil(steps, divideCeil(steps, split)));
            for (int64_t split : choose(&ScheduleAttr::getSplitK, splits))
              for (int64_t stages :
                   choose(&ScheduleAttr::getStages, stageCounts))
                for (bool usesPatch : {false, true})
                  if (!usesPatch || (split == 1 && problem.patch &&
                                     problem.patch->allowsStep(
                                         tileK, instruction.getElementBytes())))
                    consider({tileM, tileN, tileK, wavesM, wavesN, stages,
                              split, usesPatch});
          }
  return hasVisited ? "" : problemFound;
}

llvm::Expected<Schedule> ingot::chooseSchedule(const ContractionTraits &problem,
                                               const Chip &chip,
                                               ScheduleAttr wanted) {
  std::optional<Schedule> best;
  std::string problemFound =
      visitSchedules(problem, chip, wanted, [&](const Schedule &schedule) {
        if (!best || schedule.cost < best->cost)
          best = schedule;
      });
  if (!best)
    return llvm::createStringError(problemFound);
  return *best;
}

SmallVector<Schedule> ingot::rankSchedules(const ContractionTraits &problem,
                                           const Chip &chip, size_t count) {
  constexpr int maxPerTile = 3;
  std::multimap<double, Schedule> all;
  visitSchedules(problem, chip, nullptr, [&](const Schedule &schedule) {
    all.emplace(schedule.cost, schedule);
  });

  SmallVector<Schedule> ranked;
  std::map<std::pair<int64_t, int64_t>, int> taken;
  for (const Schedule &schedule : llvm::make_second_range(all)) {
    // Stages beyond the number of steps change neither code nor estimate.
    bool isRepeat = llvm::any_of(ranked, [&](const Schedule &earlier) {
      return earlier.cost == schedule.cost;
    });
    if (!isRepeat && taken[{schedule.tileM, schedule.tileN}]++ < maxPerTile)
      ranked.push_back(schedule);
    if (ranked.size() == count)
      break;
  }
  return ranked;
}
