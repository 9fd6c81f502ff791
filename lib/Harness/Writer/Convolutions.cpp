//===- Convolutions.cpp - Writes convolutions and matmul ------------------===//

#include "Syntax.h"

#include <cmath>

using llvm::formatv;

namespace ingot::harness {

static ElementType getResultType(const Tensor &x, const ConvOptions &options) {
  return options.resultType.value_or(isInteger(x.type) ? ElementType::I32
                                                       : x.type);
}

Tensor ProgramWriter::describeFilter(const Tensor &x,
                                     const ConvOptions &options) {
  Tensor filter = x.withType(x.type);
  if (!options.filterLayout.empty())
    filter.layout = options.filterLayout;
  filter.extents = {options.outputChannels, x.extents[1]};
  if (options.isTransposed)
    std::swap(filter.extents[0], filter.extents[1]);
  filter.extents[1] /= options.groups;
  for (const Window &window : options.windows)
    filter.extents.push_back(window.size);
  return filter;
}

Tensor ProgramWriter::describeOutput(const Tensor &x,
                                     const ConvOptions &options) {
  Tensor y = x.withType(x.type);
  if (!options.outputLayout.empty())
    y.layout = options.outputLayout;
  y.extents[1] = options.outputChannels;
  for (auto [dim, window] : llvm::enumerate(options.windows)) {
    int64_t &size = y.extents[2 + dim];
    if (!options.isTransposed)
      size = getNumPositions(window, size);
    else if (mlir::ShapedType::isStatic(size))
      size = (size - 1) * window.stride + window.getSpan() - window.padBefore -
             window.padAfter +
             (options.outputPadding.empty() ? 0 : options.outputPadding[dim]);
  }
  return y;
}

/// `x` and `y` are what the op's `layout` and `output_layout` stand for.
static std::string getClauses(const Tensor &x, const Tensor &filter,
                              const Tensor &y, const ConvOptions &options) {
  std::string clauses = " layout " + x.layout;
  if (filter.layout != x.layout)
    clauses += " filter_layout " + filter.layout;
  if (y.layout != x.layout)
    clauses += " output_layout " + y.layout;
  clauses += getWindowClauses(options.windows);
  if (options.groups != 1)
    clauses += " groups " + std::to_string(options.groups);
  if (!options.schedule.empty())
    clauses += " schedule <" + options.schedule + ">";
  return clauses;
}

Tensor ProgramWriter::addFilter(const Tensor &x, const ConvOptions &options) {
  Tensor filter = describeFilter(x, options);
  double depth =
      filter.getNumBytes() / getByteWidth(filter.type) / options.outputChannels;
  double limit = 2.0 / llvm::PowerOf2Ceil(std::sqrt(std::min(depth, 0x1p48)));
  return addParameter("w", filter, -limit, limit);
}

Tensor ProgramWriter::addProducts(StringRef op, Tensor lhs,
                                  std::optional<ElementType> lhsCast,
                                  Tensor rhs,
                                  std::optional<ElementType> rhsCast,
                                  const std::string &clauses, Tensor result) {
  ElementType common = lhsCast && lhsCast == rhsCast ? *lhsCast : lhs.type;
  lhs = cast(cast(reblock(lhs, 1), lhsCast.value_or(common)), common);
  rhs = cast(cast(reblock(rhs, 1), rhsCast.value_or(common)), common);
  result.vectorLength = 1;
  return addOp(result, "ingot." + op + " " + getNames({lhs, rhs}) + clauses +
                           getSignature({lhs, rhs}, result));
}

Tensor ProgramWriter::conv(const Tensor &x, const Tensor &filter,
                           const ConvOptions &options) {
  Tensor y = describeOutput(x, options);
  return addProducts(
      options.isTransposed ? "conv_transpose" : "conv", x, options.inputCast,
      filter, options.filterCast,
      getClauses(x, filter, y, options) +
          getListClause("output_padding", options.outputPadding, 0),
      y.withType(getResultType(x, options)));
}

Tensor ProgramWriter::convDataGrad(const Tensor &x, const Tensor &dy,
                                   const ConvOptions &options) {
  Tensor filter = addFilter(x, options);
  return addProducts(options.isTransposed ? "conv" : "conv_data_grad", dy,
                     options.outputCast, filter, options.filterCast,
                     options.isTransposed ? getClauses(dy, filter, x, options)
                                          : getClauses(x, filter, dy, options),
                     x.withType(getResultType(x, options)));
}

Tensor ProgramWriter::convWeightGrad(const Tensor &x, const Tensor &dy,
                                     const ConvOptions &options) {
  Tensor dw = describeFilter(x, options).withType(getResultType(x, options));
  if (options.isTransposed)
    return addProducts("conv_weight_grad", dy, options.outputCast, x,
                       options.inputCast, getClauses(dy, dw, x, options), dw);
  return addProducts("conv_weight_grad", x, options.inputCast, dy,
                     options.outputCast, getClauses(x, dw, dy, options), dw);
}

Tensor ProgramWriter::matmul(const Tensor &lhs, const Tensor &rhs,
                             const Tensor &result, StringRef clauses) {
  return addProducts("matmul", lhs, {}, rhs, {}, clauses.str(), result);
}

/// Returns the format tag of a tensor, as in "aBcd4b".
static std::string getTag(const Tensor &x) {
  std::string logical = Layout::getCanonicalLetters(x.extents.size()), tag;
  for (char letter : x.layout)
    tag += letter == 'C' && x.vectorLength > 1
               ? 'B'
               : char('a' + logical.find(letter));
  return x.vectorLength > 1 ? tag + std::to_string(x.vectorLength) + "b" : tag;
}

Tensor ProgramWriter::reblock(const Tensor &x, int64_t vectorLength) {
  if (vectorLength == x.vectorLength)
    return x;
  Tensor y = x;
  y.vectorLength = vectorLength;
  return addOp(y, formatv("ingot.reorder {0} shape [{1}] from {2} to {3}{4}",
                          x.name, llvm::iterator_range(x.extents), getTag(x),
                          getTag(y), getSignature(x, y)));
}

} // namespace ingot::harness
