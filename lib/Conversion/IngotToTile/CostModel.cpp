//===- CostModel.cpp - Picks the schedule of a contraction ----------------===//

#include "ingot/Conversion/CostModel.h"
#include "ingot/Dialect/Tile/Analysis/MatrixLayout.h"
#include "ingot/Dialect/Tile/Transforms/PipelineDepth.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace ingot;
using llvm::divideCeil;

ScheduleAttr Schedule::toAttr(MLIRContext *context) const {
  return ScheduleAttr::get(context, tileM, tileN, tileK, wavesM, wavesN,
                           stages);
}

namespace {

/// What one schedule asks of a compute unit, and how long it should take.
class Estimate {
public:
  Estimate(const ContractionTraits &problem, const Chip &chip,
           const Schedule &schedule)
      : problem(problem), chip(chip), schedule(schedule),
        instruction(*chip.getInstruction(problem.elementType)),
        elementBytes(problem.elementType.getIntOrFloatBitWidth() / 8),
        waves(schedule.wavesM * schedule.wavesN),
        threads(waves * chip.waveSize),
        iterations(divideCeil(problem.k, schedule.tileK)),
        depth(schedule.stages, iterations, instruction.isAsync()),
        operands{
            {{problem.lhs, schedule.tileM}, {problem.rhs, schedule.tileN}}} {}

  /// Returns why the schedule cannot run, or an empty string.
  std::string findProblem() const;

  /// Returns how many workgroups fit a compute unit; 0 if one would spill.
  int64_t getResidentWorkgroups() const;

  double getCycles() const;

private:
  bool isCopied(const OperandTraits &operand) const {
    return operand.isCopied && schedule.stages > 1;
  }
  /// Returns how many accesses each thread makes to fetch one operand tile.
  double countAccesses(const OperandTraits &operand, int64_t rows) const {
    return double(rows) * schedule.tileK * operand.loads / threads /
           std::max(operand.depthWidth, std::min<int64_t>(operand.rowWidth, 4));
  }
  int64_t getSharedBytes() const;
  int64_t getRegisters() const;

  const ContractionTraits &problem;
  const Chip &chip;
  const Schedule &schedule;
  const MatrixInstruction &instruction;
  int64_t elementBytes, waves, threads, iterations;
  tile::PipelineDepth depth;
  std::array<std::pair<OperandTraits, int64_t>, 2> operands;
};

} // namespace

int64_t Estimate::getSharedBytes() const {
  int64_t bytes = 0;
  for (auto [operand, rows] : operands)
    bytes += llvm::alignTo(
        rows * schedule.tileK * elementBytes *
            (isCopied(operand) ? depth.copySlots : depth.registerSlots),
        tile::swizzleAlignment);
  return bytes;
}

int64_t Estimate::getRegisters() const {
  constexpr int64_t bookkeeping = 28;
  double registers =
      bookkeeping + double(schedule.tileM) * schedule.tileN / threads;
  for (auto [operand, rows] : operands) {
    double accesses = countAccesses(operand, rows);
    double words = double(rows) * schedule.tileK * elementBytes / 4 / threads;
    if (!isCopied(operand))
      registers += std::max(words * operand.loads, accesses);
    // Each row that a thread fetches has its address and its place in the
    // image.
    if (iterations > 1)
      registers += accesses * (operand.depthWidth > 1 ? 2.5 : 1);
  }
  if (!instruction.isAsync()) {
    int64_t words = std::max<int64_t>(
        4, instruction.depth / instruction.getDepthShares() * elementBytes / 4);
    registers +=
        words * (schedule.tileM / schedule.wavesM / instruction.rows +
                 schedule.tileN / schedule.wavesN / instruction.columns);
  }
  return llvm::alignTo(int64_t(registers), 8);
}

std::string Estimate::findProblem() const {
  if (threads > Chip::maxWorkgroupThreads)
    return llvm::formatv("a workgroup can have at most {0} waves",
                         Chip::maxWorkgroupThreads / chip.waveSize);
  std::string problem =
      tile::MatrixPlan{&instruction,   schedule.tileM,  schedule.tileN,
                       schedule.tileK, schedule.wavesM, schedule.wavesN}
          .findProblem();
  if (!problem.empty())
    return problem;
  if (getSharedBytes() > chip.workgroupSharedBytes)
    return llvm::formatv(
        "it needs {0} bytes of shared memory, and there are {1}",
        getSharedBytes(), chip.workgroupSharedBytes);
  int64_t accumulators = schedule.tileM * schedule.tileN / threads;
  int64_t available =
      std::min(chip.threadRegisters, chip.unitRegisters / threads);
  if (accumulators > available * 7 / 8)
    return llvm::formatv("the tile takes {0} of a thread's {1} registers",
                         accumulators, available);
  return "";
}

int64_t Estimate::getResidentWorkgroups() const {
  // The driver keeps a little shared memory for each workgroup on some chips.
  int64_t reserved = (chip.unitSharedBytes - chip.workgroupSharedBytes) % 2048;
  constexpr int64_t maxWaves = 32;
  int64_t registers = getRegisters();
  if (registers > chip.threadRegisters)
    return 0;
  return std::min({chip.unitSharedBytes / (getSharedBytes() + reserved),
                   chip.unitRegisters / (registers * threads),
                   maxWaves / waves});
}

double Estimate::getCycles() const {
  constexpr double memoryLatency = 900, barrierLatency = 100;
  constexpr double sharedBytesPerCycle = 128, simds = 4;
  // A wave issues an instruction every few cycles at best.
  constexpr double waveIssueCycles = 4;
  double issueRate = 128.0 / chip.waveSize / (chip.waveSize == 64 ? 2 : 1);

  // What one iteration of one workgroup takes from each resource.
  double tileElements = double(schedule.tileM) * schedule.tileN;
  double matrix = tileElements * schedule.tileK / instruction.throughput;
  double fetchedBytes = 0, waveInstructions = 20;
  double lookahead = depth.copyDistance;
  for (auto [operand, rows] : operands) {
    fetchedBytes += double(rows) * schedule.tileK * elementBytes;
    waveInstructions +=
        countAccesses(operand, rows) * (isCopied(operand) ? 5 : 7) +
        double(rows) * schedule.tileK * operand.arithmetic / threads;
    if (!isCopied(operand))
      lookahead = 1;
  }
  double rowsRead =
      instruction.isAsync()
          ? schedule.tileM * schedule.wavesN +
                schedule.tileN * schedule.tileM /
                    (instruction.rows * instruction.waves)
          : schedule.tileM * schedule.wavesN + schedule.tileN * schedule.wavesM;
  double shared =
      (rowsRead * schedule.tileK * elementBytes + fetchedBytes / 2) /
      sharedBytesPerCycle;
  double cache = fetchedBytes / chip.cacheBytesPerCycle;
  double issue = waveInstructions * waves / issueRate;
  auto softMax = [](std::initializer_list<double> terms) {
    double sum = 0;
    for (double term : terms)
      sum += std::pow(term, 4);
    return std::pow(sum, 0.25);
  };
  double step = softMax({matrix, shared, cache, issue});

  // A workgroup alone also waits for its own latencies.
  double compute = std::max(matrix * std::max(1.0, simds / waves), shared);
  double fetch = waveInstructions * waveIssueCycles;
  double serial = barrierLatency + (depth.overlap ? std::max(compute, fetch)
                                                  : compute + fetch / 2);
  double loneStep = softMax({step, serial, memoryLatency / lookahead});
  double epilogueInstructions = 40 + 3 * tileElements / threads;
  double epilogue =
      softMax({epilogueInstructions * waves / issueRate,
               tileElements * problem.resultBytes / chip.cacheBytesPerCycle});
  double lone = 2 * memoryLatency + (iterations - 1) * loneStep + serial +
                std::max(epilogue, epilogueInstructions * waveIssueCycles);

  int64_t tiles = problem.batch * divideCeil(problem.m, schedule.tileM) *
                  divideCeil(problem.n, schedule.tileN);
  int64_t perUnit = divideCeil(tiles, chip.computeUnits);
  int64_t resident = std::max<int64_t>(getResidentWorkgroups(), 1);
  double memory =
      (problem.lhs.bytes + problem.rhs.bytes +
       double(problem.batch) * problem.m * problem.n * problem.resultBytes) /
      (chip.memoryBytesPerCycle * chip.computeUnits);
  double cycles = softMax({perUnit * (iterations * step + epilogue),
                           divideCeil(perUnit, resident) * lone, memory});
  constexpr double spillPenalty = 10;
  return getResidentWorkgroups() == 0 ? cycles * spillPenalty : cycles;
}

llvm::Expected<Schedule> ingot::chooseSchedule(const ContractionTraits &problem,
                                               const Chip &chip,
                                               ScheduleAttr wanted) {
  using Choices = SmallVector<int64_t>;
  using Getter = std::optional<int64_t> (ScheduleAttr::*)() const;
  auto choose = [&](Getter field, Choices defaults) {
    std::optional<int64_t> value = wanted ? (wanted.*field)() : std::nullopt;
    return value ? Choices{*value} : defaults;
  };
  const MatrixInstruction &instruction =
      *chip.getInstruction(problem.elementType);
  int64_t elementBytes = problem.elementType.getIntOrFloatBitWidth() / 8;
  // Rows shorter than half the banks' period cannot be read without conflicts.
  Choices depths = {256 / elementBytes, 128 / elementBytes};
  if (chip.bankPeriodBytes == 128)
    depths.push_back(64 / elementBytes);
  // A short reduction can be one step.
  if (int64_t whole = llvm::alignTo(problem.k, depths.back());
      whole * elementBytes <= 512)
    depths.push_back(whole);

  std::optional<Schedule> best;
  double bestCycles = 0;
  std::string firstProblem;
  for (int64_t tileM :
       choose(&ScheduleAttr::getTileM, {16, 32, 64, 128, 192, 256}))
    for (int64_t tileN :
         choose(&ScheduleAttr::getTileN, {16, 32, 64, 128, 256}))
      for (int64_t tileK : choose(&ScheduleAttr::getTileK, depths))
        for (int64_t wavesM : choose(&ScheduleAttr::getWavesM,
                                     instruction.waves > 1 ? Choices{4, 8, 12}
                                                           : Choices{1, 2, 4}))
          for (int64_t wavesN : choose(&ScheduleAttr::getWavesN, {1, 2, 4}))
            for (int64_t stages :
                 choose(&ScheduleAttr::getStages, {1, 2, 3, 4, 5, 6, 8})) {
              Schedule schedule = {tileM, tileN, tileK, wavesM, wavesN, stages};
              Estimate estimate(problem, chip, schedule);
              if (std::string reason = estimate.findProblem();
                  !reason.empty()) {
                firstProblem = firstProblem.empty() ? reason : firstProblem;
                continue;
              }
              double cycles = estimate.getCycles();
              if (best && cycles >= bestCycles)
                continue;
              schedule.residentWorkgroups =
                  std::max<int64_t>(estimate.getResidentWorkgroups(), 1);
              best = schedule;
              bestCycles = cycles;
            }
  if (!best)
    return llvm::createStringError(firstProblem);
  return *best;
}
