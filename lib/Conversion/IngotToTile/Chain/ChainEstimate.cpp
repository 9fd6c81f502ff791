//===- ChainEstimate.cpp - Prices one schedule of a chain -----------------===//
//
// As for a lone product, the model prices a workgroup on each resource of a
// compute unit, and adds the latencies that its neighbours there cannot hide.
//
//===----------------------------------------------------------------------===//

#include "Chain.h"
#include "ingot/Dialect/Tile/Transforms/PipelineDepth.h"
#include <cmath>

using namespace mlir;
using namespace ingot;
using llvm::divideCeilSigned;
using tile::MatrixPlan;

namespace {

/// Cycles on the resources of a compute unit.
struct Work {
  double matrix = 0, shared = 0, issue = 0, cache = 0;

  double getBusy() const {
    auto fourth = [](double x) { return x * x * x * x; };
    return std::sqrt(std::sqrt(fourth(matrix) + fourth(shared) + fourth(issue) +
                               fourth(cache)));
  }
  void add(const Work &other, double times) {
    matrix += other.matrix * times;
    shared += other.shared * times;
    issue += other.issue * times;
    cache += other.cache * times;
  }
};

/// What one schedule asks of a compute unit, and how long it should take.
class Estimate {
public:
  Estimate(const Chain &chain, const Chip &chip, ChainSchedule &schedule)
      : chain(chain), chip(chip), schedule(schedule),
        threads(schedule.waves * chip.waveSize),
        chunks(divideCeilSigned(chain.expansions.front().channels,
                                schedule.expansion.columns)) {}

  bool run();

private:
  int64_t countSlots(int64_t stages, int64_t iterations) const {
    return std::min(
        {stages, iterations, chip.asyncCopies.minBytes ? stages : 2});
  }
  /// Returns the registers that a thread needs for `bytes` of the workgroup's.
  double spread(double bytes) const { return bytes / 4 / threads; }
  double getIssue(double scalarOps) const {
    return scalarOps / chip.getScalarOpsPerCycle();
  }
  /// A few waves cannot keep a unit's issue slots busy.
  double getTimeAlone(Work work) const {
    double enough = 10 * chip.getScalarOpsPerCycle() / 128;
    work.issue *= std::max(1.0, enough / schedule.waves);
    return work.getBusy();
  }
  void addProduct(Work &work, MatrixPlan plan, int64_t depth) const;
  double addFetch(Work &work, const LoadTraits &traits, double elements,
                  int64_t elementBytes, bool isPipelined) const;
  void addEpilogue(Work &work, const Link &link, double rows,
                   int64_t columns) const;
  void priceHead();
  void priceChunk();
  void priceWindow(Work &work);
  int64_t countWorkgroups() const;
  double countMemoryBytes() const;

  const Chain &chain;
  const Chip &chip;
  ChainSchedule &schedule;
  int64_t threads, chunks;

  Work total;
  /// The time of a workgroup that has a compute unit to itself.
  double serial = 0;
  double registers = 0, sharedBytes = 0;
};

} // namespace

/// In cycles: a load that nothing hides, and a barrier with the wait before it.
constexpr double loadLatency = 900, phaseLatency = 150;
constexpr double spareRegisters = 36;
/// The most elements that a thread loads for one tile.
constexpr double maxThreadElements = 128;

void Estimate::addProduct(Work &work, MatrixPlan plan, int64_t depth) const {
  const MatrixInstruction &instruction = *plan.instruction;
  double columnReaders =
      instruction.isAsync() ? plan.rows / (instruction.rows * instruction.waves)
                            : plan.rowWaves;
  work.matrix +=
      double(plan.rows) * plan.columns * depth / instruction.throughput;
  work.shared += (plan.rows * plan.columnWaves + plan.columns * columnReaders) *
                 depth * instruction.getElementBytes() /
                 Chip::sharedBytesPerCycle;
}

/// Returns the registers that the elements pass through.
double Estimate::addFetch(Work &work, const LoadTraits &traits, double elements,
                          int64_t elementBytes, bool isPipelined) const {
  bool isCopied = isPipelined && traits.copyDim == 1u;
  double accesses = elements * traits.loads / traits.widths[1];
  // Threads repeat each other's loads unless the chunks divide among them.
  int64_t piece = tile::chunkBytes / elementBytes * traits.widths[0];
  int64_t pieces = elements / piece;
  if (!isCopied && elements / std::gcd(pieces, threads) >
                       maxThreadElements / (traits.arithmetic ? 2 : 1))
    return chip.threadRegisters;
  work.cache += elements * elementBytes / chip.cacheBytesPerCycle;
  work.shared += elements * elementBytes / Chip::sharedBytesPerCycle;
  work.issue +=
      getIssue(accesses * (isCopied ? 4 : 10) + elements * traits.arithmetic);
  return (isCopied
              ? 0
              : std::max(spread(elements * elementBytes), accesses / threads)) +
         (isPipelined ? 2 * accesses / threads : 0);
}

/// Part of the cost of a cache line is paid however little of it is used.
static double getLineWaste(int64_t columns, const Link &link) {
  double run = columns * link.getElementType().getIntOrFloatBitWidth() / 8.0;
  return columns >= link.channels ? 1 : 0.7 + 0.6 * tile::lineBytes / run;
}

void Estimate::addEpilogue(Work &work, const Link &link, double rows,
                           int64_t columns) const {
  double elements = rows * columns;
  work.issue += getIssue(elements * (link.traits.arithmetic + 2));
  work.cache += elements * (link.traits.addedBytes + 1.5 * link.storedBytes) *
                getLineWaste(columns, link) / chip.cacheBytesPerCycle;
}

void Estimate::priceHead() {
  const MatrixPlan &plan = schedule.head;
  int64_t elementBytes = plan.instruction->getElementBytes();
  int64_t iterations = divideCeilSigned(chain.head->depth, plan.depth);
  Work step, epilogue, start;
  int64_t streamedRows = schedule.usesPatch ? 0 : plan.rows, keptElements = 0;
  if (const std::optional<PatchTraits> &patch = chain.head->traits.patch;
      schedule.usesPatch)
    keptElements = patch->countRows(plan.rows) * patch->channels;
  addFetch(start, chain.head->traits.operands[0], keptElements, elementBytes,
           true);
  total.add(start, 1);
  addProduct(step, plan, plan.depth);
  registers = spread(plan.rows * plan.columns * 4);
  for (auto [traits, rows] : llvm::zip_equal(
           chain.head->traits.operands, std::array{streamedRows, plan.columns}))
    registers += addFetch(step, traits, rows * plan.depth, elementBytes, true);
  addEpilogue(epilogue, *chain.head, plan.rows, plan.columns);
  total.add(step, iterations);
  total.add(epilogue, 1);
  double lookahead =
      std::max<int64_t>(tile::PipelineDepth(schedule.headStages, iterations,
                                            plan.instruction->isAsync())
                            .copyDistance,
                        1);
  serial += loadLatency + start.cache + epilogue.issue + phaseLatency +
            iterations * std::max(step.getBusy() + phaseLatency,
                                  (loadLatency + 2 * step.cache) / lookahead);
  sharedBytes = ((streamedRows + plan.columns) * plan.depth *
                     countSlots(schedule.headStages, iterations) +
                 keptElements) *
                    elementBytes +
                2 * tile::swizzleAlignment;
}

void Estimate::priceWindow(Work &work) {
  const Link &window = *chain.window;
  int64_t chunk = schedule.expansion.columns;
  double cells =
      std::max<int64_t>(llvm::PowerOf2Ceil(llvm::product_of(schedule.pixels) /
                                           schedule.neighbours) *
                            chunk,
                        threads);
  const Span &span = window.reads[schedule.slidingDim];
  double terms = window.depth * schedule.neighbours;
  int64_t lines = window.depth / span.extent;
  double reads =
      std::min<double>(terms, lines * span.getCovered(schedule.neighbours));
  double weights = (window.maps.size() - 1) * window.depth;
  // Narrow reads take as long to issue as wide ones.
  work.issue += getIssue(cells * (terms + reads + 1.5 * weights) +
                         (reads + weights + 4 * schedule.neighbours) * threads);
  work.shared += cells * reads *
                 window.getElementType().getIntOrFloatBitWidth() / 8 /
                 Chip::sharedBytesPerCycle;
  addEpilogue(work, window, cells / chunk * schedule.neighbours, chunk);
}

void Estimate::priceChunk() {
  const MatrixPlan &plan = schedule.expansion;
  int64_t elementBytes = plan.instruction->getElementBytes();
  double elements = plan.rows * plan.columns;
  double heldBytes = 0, streamedBytes = 0, held = 0, passing = 0;
  Work start, products, scalars;
  int64_t phases = 2;
  bool isPipelined = schedule.stages > 1;
  for (const Link &link : chain.expansions) {
    int64_t depth = schedule.getDepth(link);
    if (chain.gathers()) {
      // Lanes that have no row of their own repeat another's work.
      double box =
          llvm::product_of(link.getBox(chain.window->getBox(schedule.pixels)));
      double gathered = std::lcm(plan.rows, threads) * depth;
      start.issue += getIssue(25 * box + gathered);
      // The addresses of the box are kept from one tile to the next.
      held += 1.5 * box / threads;
      start.shared += gathered * (2 + elementBytes) / Chip::sharedBytesPerCycle;
      registers =
          std::max(registers, std::max(2 * box / threads,
                                       spread(gathered * elementBytes)));
      sharedBytes = (plan.columns * depth + box + 2 * threads) * elementBytes +
                    2 * tile::swizzleAlignment;
      serial += loadLatency + phaseLatency;
    } else if (!link.readsHead) {
      registers =
          std::max(registers, addFetch(start, link.traits.operands[0],
                                       plan.rows * depth, elementBytes, false));
      serial += loadLatency;
    }
    // The weights of a lone chunk are loaded once, before all else.
    Work once;
    double fetching =
        addFetch(chunks == 1 ? once : products, link.traits.operands[1],
                 plan.columns * depth, elementBytes, isPipelined && chunks > 1);
    registers = std::max(registers, fetching);
    held += (chunks == 1 ? 0 : fetching) +
            2 * spread(elements * link.traits.addedBytes);
    addProduct(products, plan, depth);
    addEpilogue(scalars, link, plan.rows, plan.columns);
    passing += spread(elements * 4) * (passing == 0 ? 1.25 : 0.5);
    heldBytes += plan.rows * depth * elementBytes;
    streamedBytes += plan.columns * depth * elementBytes;
  }
  if (chain.window) {
    priceWindow(scalars);
    double coveredBytes =
        elements * chain.window->getElementType().getIntOrFloatBitWidth() / 8;
    heldBytes = chunks == 1 ? std::max(heldBytes, coveredBytes)
                            : heldBytes + coveredBytes;
    double cells = llvm::PowerOf2Ceil(llvm::product_of(schedule.pixels) /
                                      schedule.neighbours) *
                   plan.columns;
    double values = (chain.window->maps.size() - 1) * chain.window->depth +
                    schedule.neighbours + 4;
    passing = std::max(passing, std::max(cells / threads, 1.0) * values);
    ++phases;
  }
  Work end;
  if (const std::optional<Link> &link = chain.projection) {
    const MatrixPlan &last = schedule.projection;
    int64_t bytes = last.instruction->getElementBytes();
    held += spread(last.rows * last.columns * 4) +
            addFetch(products, link->traits.operands[1],
                     last.columns * last.depth, bytes, isPipelined);
    addProduct(products, last, last.depth);
    addEpilogue(end, *link, last.rows, last.columns);
    heldBytes += last.rows * last.depth * bytes;
    streamedBytes += last.columns * last.depth * bytes;
    phases += 2;
    serial += loadLatency / 2;
  }
  scalars.shared += elements * elementBytes / Chip::sharedBytesPerCycle;
  // Fitted to an H100's times, and to the simulator's counts of instructions.
  double phaseInstructions = chip.vendor == Vendor::AMD ? 20 : 60;
  scalars.issue += getIssue(phaseInstructions * phases * threads);
  start.issue += getIssue(300 * threads);

  for (auto [work, times] : {std::pair(start, int64_t(1)),
                             {products, chunks},
                             {scalars, chunks},
                             {end, 1}}) {
    total.add(work, times);
    serial += getTimeAlone(work) * times;
  }
  serial += chunks * (phases * phaseLatency + (isPipelined ? 0 : 200));
  registers = std::max(registers, held + passing);
  // Each buffer may be padded to its alignment.
  sharedBytes =
      std::max(sharedBytes,
               heldBytes + streamedBytes * countSlots(schedule.stages, chunks) +
                   3 * tile::swizzleAlignment);
}

int64_t Estimate::countWorkgroups() const {
  if (!chain.window)
    return divideCeilSigned(schedule.usesPatch
                                ? chain.head->traits.patch->rows
                                : chain.expansions.front().traits.countPixels(),
                            schedule.expansion.rows);
  int64_t count = 1;
  for (auto [extent, size] :
       llvm::zip(schedule.pixels, chain.window->traits.shape))
    count *= divideCeilSigned(size, extent);
  return count;
}

double Estimate::countMemoryBytes() const {
  double bytes = 0;
  auto add = [&](const Link &link, bool readsInput) {
    // Memory is slower when a row is touched in several short runs.
    double run = schedule.expansion.columns *
                 link.getElementType().getIntOrFloatBitWidth() / 8.0;
    double waste =
        link.channels == chain.expansions.front().channels && chunks > 1
            ? 0.92 + 28 / run
            : 1;
    bytes += llvm::product_of(link.traits.shape) * waste *
                 (link.traits.addedBytes + link.storedBytes) +
             link.traits.operands[1].bytes +
             (readsInput ? link.traits.operands[0].bytes : 0);
  };
  if (chain.head)
    add(*chain.head, true);
  for (const Link &link : chain.expansions)
    add(link, !link.readsHead);
  for (const std::optional<Link> *link : {&chain.window, &chain.projection})
    if (*link)
      add(**link, false);
  return bytes;
}

bool Estimate::run() {
  if (chain.head) {
    priceHead();
    if (chunks == 1)
      for (const Link &link : chain.expansions)
        sharedBytes += schedule.expansion.columns * schedule.getDepth(link) *
                       schedule.expansion.instruction->getElementBytes();
  }
  priceChunk();
  // Without an asynchronous unit, the operands pass through registers too.
  registers = llvm::alignTo(
      int64_t(registers + spareRegisters +
              (schedule.expansion.instruction->isAsync() ? 0 : 40)),
      8);
  if (sharedBytes > chip.workgroupSharedBytes ||
      registers > std::min(chip.threadRegisters, chip.unitRegisters / threads))
    return false;

  double perUnit = divideCeilSigned(countWorkgroups(), chip.computeUnits);
  schedule.residentWorkgroups = std::min<double>(
      {chip.unitSharedBytes / (sharedBytes + chip.reservedSharedBytes),
       chip.unitRegisters / (registers * threads), perUnit + 1, 4});

  double memory =
      countMemoryBytes() / (chip.memoryBytesPerCycle * chip.computeUnits);
  auto cube = [](double x) { return x * x * x; };
  auto getRound = [&](double workgroups) {
    return workgroups
               ? std::cbrt(cube(workgroups * total.getBusy()) + cube(serial))
               : 0;
  };
  double resident = schedule.residentWorkgroups;
  double onChip = std::floor(perUnit / resident) * getRound(resident) +
                  getRound(std::fmod(perUnit, resident));
  schedule.cycles = std::cbrt(cube(onChip) + cube(memory));
  return true;
}

bool ingot::estimate(const Chain &chain, const Chip &chip,
                     ChainSchedule &schedule) {
  return Estimate(chain, chip, schedule).run();
}
