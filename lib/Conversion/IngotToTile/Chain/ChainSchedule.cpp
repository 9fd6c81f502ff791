//===- ChainSchedule.cpp - Picks the tiles of a chain ---------------------===//

#include "Chain.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot;
using llvm::divideCeilSigned;
using tile::MatrixPlan;

/// Returns the step of an operand's depth, which fills whole chunks.
static int64_t getDepthStep(const MatrixInstruction &instruction) {
  return std::max(instruction.depth,
                  tile::chunkBytes / instruction.getElementBytes());
}

int64_t ChainSchedule::getDepth(const Link &link) const {
  return link.readsHead
             ? head.columns
             : llvm::alignTo(link.depth, getDepthStep(*expansion.instruction));
}

/// Divides a product among `waves` with the least padding, and then the least
/// reading. The columns are padded to a multiple of `columnStep` too.
static std::optional<MatrixPlan> fit(const MatrixInstruction *instruction,
                                     int64_t waves, int64_t rows,
                                     int64_t columns, int64_t depth,
                                     int64_t columnStep = 1) {
  auto getCost = [](const MatrixPlan &plan) {
    return std::pair(plan.rows * plan.columns,
                     plan.rows / plan.rowWaves +
                         plan.columns / plan.columnWaves);
  };
  std::optional<MatrixPlan> best;
  for (int64_t rowWaves = 1; rowWaves <= waves; rowWaves *= 2) {
    int64_t columnWaves = waves / rowWaves;
    MatrixPlan plan = {
        instruction,
        int64_t(llvm::alignTo(rows, instruction->rows * rowWaves)),
        int64_t(llvm::alignTo(
            columns, std::lcm(instruction->columns * columnWaves, columnStep))),
        depth,
        rowWaves,
        columnWaves};
    // Each group of waves reads all of its columns for an instruction.
    bool isCheaper = !best || (instruction->isAsync()
                                   ? getCost(plan).first <= getCost(*best).first
                                   : getCost(plan) < getCost(*best));
    if (plan.findProblem().empty() && isCheaper)
      best = plan;
  }
  return best;
}

/// Returns the extents to try for a tile along a dimension of `size` pixels.
static SmallVector<int64_t> getExtents(int64_t size) {
  llvm::SmallSetVector<int64_t, 8> extents;
  for (int64_t most : {4, 7, 8, 14, 16, 28})
    extents.insert(divideCeilSigned(size, divideCeilSigned(size, most)));
  return llvm::to_vector(extents);
}

/// Returns the tiles of pixels to try, with the rows of the expansion for each.
static SmallVector<std::pair<ChainSchedule, int64_t>, 0>
getPixelTiles(const Chain &chain) {
  SmallVector<std::pair<ChainSchedule, int64_t>, 0> tiles;
  if (!chain.window) {
    for (int64_t rows : {32, 64, 128, 192, 256})
      tiles.push_back({{}, rows});
    return tiles;
  }
  // The tile spans the last two dimensions of the pixels. Threads slide along
  // the first of them, so that lanes read neighbours in memory.
  ArrayRef<int64_t> sizes = ArrayRef(chain.window->traits.shape).drop_back();
  ChainSchedule schedule;
  schedule.slidingDim = std::max<size_t>(sizes.size(), 2) - 2;
  schedule.pixels.assign(sizes.size(), 1);
  for (int64_t width : getExtents(sizes.back())) {
    for (int64_t height : getExtents(sizes[schedule.slidingDim])) {
      schedule.pixels.back() = width;
      schedule.pixels[schedule.slidingDim] = height;
      constexpr int64_t maxUnrolledTerms = 100;
      for (schedule.neighbours = 1; schedule.neighbours <= 8;
           ++schedule.neighbours)
        if (height % schedule.neighbours == 0 &&
            schedule.neighbours * chain.window->depth <= maxUnrolledTerms)
          tiles.push_back({schedule, llvm::product_of(chain.window->getBox(
                                         schedule.pixels))});
    }
  }
  return tiles;
}

static bool allowsPatch(const Chain &chain, const ChainSchedule &schedule) {
  return chain.head && chain.head->traits.patch &&
         chain.head->traits.patch->allowsStep(
             schedule.head.depth, schedule.head.instruction->getElementBytes());
}

std::optional<ChainSchedule> ingot::chooseSchedule(const Chain &chain,
                                                   const Chip &chip) {
  auto getInstruction = [&](const Link &link) {
    return chip.getInstruction(link.getElementType());
  };
  const MatrixInstruction *expanding = getInstruction(chain.expansions.front());
  std::optional<ChainSchedule> best;
  auto consider = [&](ChainSchedule schedule) {
    if (estimate(chain, chip, schedule) &&
        (!best || schedule.cycles < best->cycles))
      best = schedule;
  };

  for (auto [schedule, rows] : getPixelTiles(chain)) {
    for (int64_t waves : {4, 8}) {
      for (int64_t chunk : {16, 32, 64, 128, 256}) {
        schedule.waves = waves;
        std::optional<MatrixPlan> expansion =
            fit(expanding, waves, rows, chunk, getDepthStep(*expanding));
        if (!expansion || expansion->columns != chunk ||
            chunk >= 2 * chain.expansions.front().channels + 16)
          continue;
        schedule.expansion = *expansion;
        // Without a window all layers have the same rows.
        auto adopt = [&](MatrixPlan &plan, std::optional<MatrixPlan> fitted) {
          plan = fitted.value_or(plan);
          return fitted && (chain.window || plan.rows == expansion->rows);
        };
        if (const std::optional<Link> &link = chain.projection;
            link && !adopt(schedule.projection,
                           fit(getInstruction(*link), waves,
                               chain.window ? llvm::product_of(schedule.pixels)
                                            : expansion->rows,
                               link->channels, chunk)))
          continue;
        if (const std::optional<Link> &link = chain.head;
            link && !adopt(schedule.head,
                           fit(getInstruction(*link), waves, expansion->rows,
                               link->channels,
                               tile::lineBytes /
                                   getInstruction(*link)->getElementBytes(),
                               getDepthStep(*expanding))))
          continue;
        // A copy that bypasses registers needs a second slot.
        int64_t fewest = chip.asyncCopies.minBytes ? 2 : 1;
        for (schedule.stages = fewest; schedule.stages <= 2; ++schedule.stages)
          for (schedule.headStages = fewest;
               schedule.headStages <= (!chain.head   ? fewest
                                       : fewest == 1 ? 2
                                                     : 8);
               ++schedule.headStages)
            for (bool usesPatch : {false, true}) {
              schedule.usesPatch = usesPatch;
              if (!usesPatch || allowsPatch(chain, schedule))
                consider(schedule);
            }
      }
    }
  }
  return best;
}
