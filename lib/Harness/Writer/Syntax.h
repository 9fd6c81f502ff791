//===- Syntax.h - Pieces of the dialect's syntax --------------------------===//

#ifndef INGOT_HARNESS_WRITER_SYNTAX_H
#define INGOT_HARNESS_WRITER_SYNTAX_H

#include "ingot/Harness/ProgramWriter.h"
#include "llvm/Support/FormatVariadic.h"

namespace ingot::harness {

using Tensor = ProgramWriter::Tensor;

/// Returns the shortest literal that reads back as `value`.
std::string getLiteral(float value);

/// These return lists with commas.
std::string getNames(ArrayRef<Tensor> tensors);
std::string getTypes(ArrayRef<Tensor> tensors);

/// Returns the function type that ends an op, on a line of its own.
std::string getSignature(ArrayRef<Tensor> operands, ArrayRef<Tensor> results);

/// Returns a clause with a list, or nothing if every value is the `usual` one.
std::string getListClause(StringRef name, ArrayRef<int64_t> values,
                          int64_t usual);

/// Returns the clauses for strides, padding and dilations.
std::string getWindowClauses(ArrayRef<Window> windows);

/// Returns the number of positions that `window` takes on `size` elements.
int64_t getNumPositions(const Window &window, int64_t size);

inline Tensor describeChannelVector(const Tensor &x, ElementType type) {
  return {"", type, "", {x.extents[1]}};
}

} // namespace ingot::harness

#endif // INGOT_HARNESS_WRITER_SYNTAX_H
