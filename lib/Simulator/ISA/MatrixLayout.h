//===- MatrixLayout.h - Where a wave keeps each matrix element ------------===//

#ifndef INGOT_SIMULATOR_ISA_MATRIXLAYOUT_H
#define INGOT_SIMULATOR_ISA_MATRIXLAYOUT_H

#include "Code/ChipModel.h"

namespace ingot::sim {

/// D = A * B + C, with square C and D of 32-bit elements.
struct MatrixShape {
  Family family;
  unsigned size, depth;
  unsigned inputBits;
};

/// A lane, and which of its elements, counted from the low end of the
/// operand's first register.
struct MatrixPlace {
  unsigned lane, element;
};

/// Returns the place of A[index][k], which is also that of B[k][index].
MatrixPlace locateInput(const MatrixShape &shape, unsigned index, unsigned k);

MatrixPlace locateResult(const MatrixShape &shape, unsigned row,
                         unsigned column);

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_ISA_MATRIXLAYOUT_H
