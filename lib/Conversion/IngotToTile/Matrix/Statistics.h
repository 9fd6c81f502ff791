//===- Statistics.h - Moments that a matrix kernel starts -----------------===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_MATRIX_STATISTICS_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_MATRIX_STATISTICS_H

#include "../KernelBuilder.h"

#include <array>
#include <optional>

namespace ingot {

/// A later reduction that takes the moments of a matrix kernel's first result
/// along all of one side. Each workgroup stores those of its tile as one part.
struct Statistics {
  /// `sides` are the loops of `contraction` along the rows and the columns.
  static std::optional<Statistics> find(KernelBuilder &builder,
                                        ContractionOp contraction,
                                        const std::array<Loops, 2> &sides);

  /// Stores the moments of `tile`, which `map` places in the result, and which
  /// is number `part` along the side.
  void storePart(KernelBuilder &builder, mlir::Value tile, mlir::AffineMap map,
                 const Frame &frame, mlir::AffineExpr part);

  ReductionOp op;
  unsigned side;
};

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_MATRIX_STATISTICS_H
