//===- Kernels.h - The ways to tile a fused region ------------------------===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_KERNELS_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_KERNELS_H

#include "KernelBuilder.h"

namespace ingot {

class Reduction;
class ScheduleChooser;

// Each of these builds and launches a kernel. One that splits a reduction among
// workgroups leaves a region behind, which combines their parts.

/// For a region that has only pointwise ops.
void buildPointwiseKernel(KernelBuilder &builder);

/// Returns whether the products of a contraction are too thin for tiles.
bool isTooThinForMatrices(KernelBuilder &builder, ContractionOp contraction);

/// Returns the contraction as the cost model sees it.
ContractionTraits getMatrixTraits(KernelBuilder &builder,
                                  ContractionOp contraction);

/// Computes the contraction as tiles of a matrix product.
mlir::LogicalResult buildMatrixKernel(KernelBuilder &builder,
                                      ContractionOp contraction,
                                      ScheduleChooser &chooser);

/// Returns whether `reduction` is a short one, such as a sliding window.
bool isWindow(KernelBuilder &builder, const Reduction &reduction);

/// Gives each thread whole results, and lets neighbours share their loads.
void buildWindowKernel(KernelBuilder &builder, const Reduction &reduction);

/// Spreads each result's terms over threads, and if need be over workgroups.
void buildReductionKernel(KernelBuilder &builder, const Reduction &reduction);

/// Keeps the weights on chip, and runs every step in one kernel.
mlir::LogicalResult buildRecurrenceKernel(KernelBuilder &builder,
                                          RecurrenceOp op);

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_KERNELS_H
