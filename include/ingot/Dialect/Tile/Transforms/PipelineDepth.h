//===- PipelineDepth.h - How far ahead a pipelined loop works -------------===//

#ifndef INGOT_DIALECT_TILE_TRANSFORMS_PIPELINEDEPTH_H
#define INGOT_DIALECT_TILE_TRANSFORMS_PIPELINEDEPTH_H

#include <algorithm>
#include <cstdint>

namespace ingot::tile {

/// What tile-pipeline makes of a number of stages. The cost model prices it.
struct PipelineDepth {
  /// `iterations` is the most that the loop can run. With `canOverlap`, a
  /// contraction can run on into the next iteration.
  PipelineDepth(int64_t stages, int64_t iterations, bool canOverlap)
      : copiesInLoop(iterations > stages),
        // Overlap takes a slot, which a short ring needs for fetching ahead.
        overlap(canOverlap && stages > 1 && (stages > 3 || !copiesInLoop)),
        copySlots(std::min(stages, iterations)),
        copyDistance(copiesInLoop ? stages - 1 - overlap : iterations),
        registerSlots(std::min(copySlots, 2 + overlap)) {}

  /// False if the ring is long enough for all copies to start before the loop.
  bool copiesInLoop;
  /// How many contractions are still running when an iteration ends.
  int64_t overlap;
  /// The ring of a tile that is copied asynchronously, and how many iterations
  /// ahead the copy starts.
  int64_t copySlots, copyDistance;
  /// The ring of a tile that passes through registers.
  int64_t registerSlots;
};

} // namespace ingot::tile

#endif // INGOT_DIALECT_TILE_TRANSFORMS_PIPELINEDEPTH_H
