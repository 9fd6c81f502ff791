//===- MatrixLayout.cpp - Where a wave keeps each matrix element ----------===//
//
// All layouts have one form. A wave's lanes fall into groups as wide as the
// matrix. One coordinate picks the lane within a group; the other is dealt out
// to the groups in runs.
//
//===----------------------------------------------------------------------===//

#include "ISA/MatrixLayout.h"

using namespace ingot::sim;

static MatrixPlace deal(const MatrixShape &shape, unsigned across,
                        unsigned along, unsigned runLength) {
  unsigned groups = (shape.family >= Family::RDNA3 ? 32 : 64) / shape.size;
  unsigned run = along / runLength;
  return {run % groups * shape.size + across,
          run / groups * runLength + along % runLength};
}

MatrixPlace ingot::sim::locateInput(const MatrixShape &shape, unsigned index,
                                    unsigned k) {
  // On RDNA3 the first group has everything, and the second must repeat it.
  unsigned runLength = shape.family == Family::RDNA3 ? shape.depth
                       : shape.family == Family::RDNA4
                           ? 64 / shape.inputBits
                           : shape.depth * shape.size / 64;
  return deal(shape, index, k, runLength);
}

MatrixPlace ingot::sim::locateResult(const MatrixShape &shape, unsigned row,
                                     unsigned column) {
  unsigned runLength = shape.family == Family::RDNA3   ? 1
                       : shape.family == Family::RDNA4 ? 8
                                                       : 4;
  return deal(shape, column, row, runLength);
}
