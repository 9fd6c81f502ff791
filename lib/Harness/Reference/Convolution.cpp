//===- Convolution.cpp - What convolutions and matmul multiply ------------===//

#include "Contraction.h"
#include "Indexing.h"
#include "Scalars.h"

using namespace mlir;
using llvm::Expected;

namespace ingot::harness {

/// Returns the layout that the clause `name` gives, or else `layout`.
static StringRef getLayout(Operation *op, StringRef name) {
  auto clause = op->getAttrOfType<StringAttr>(name);
  return clause ? clause : op->getAttrOfType<StringAttr>("layout");
}

static Expected<Contraction> describe(ConvOp op, const Shape &lhs,
                                      const Shape &rhs) {
  LogicalView x(lhs, op.getLayout()), w(rhs, getLayout(op, "filter_layout"));
  Shape extents = {x.extents[0], w.extents[0]};
  for (size_t dim = 2; dim < lhs.size(); ++dim)
    if (llvm::Error error = WindowClauses(op, dim - 2, lhs.size() - 2)
                                .getOutputSize(x.extents[dim], w.extents[dim])
                                .moveInto(extents.emplace_back()))
      return error;
  Shape shape = getMemoryShape(extents, getLayout(op, "output_layout"));
  LogicalView y(shape, getLayout(op, "output_layout"));

  int64_t groups = op.getGroups(), k = w.extents[0] / groups, c = w.extents[1];
  Contraction result = {.batches = {{groups, c * x.strides[1], k * w.strides[0],
                                     k * y.strides[1]}},
                        .rows = {x.extents[0], x.strides[0], 0, y.strides[0]},
                        .columns = {k, 0, w.strides[0], y.strides[1]},
                        .depth = {c, x.strides[1], w.strides[1], 0},
                        .resultShape = shape};
  for (size_t dim = 2; dim < lhs.size(); ++dim) {
    WindowClauses window(op, dim - 2, lhs.size() - 2);
    result.slides.push_back({{y.extents[dim], 0, 0, y.strides[dim]},
                             {w.extents[dim], 0, w.strides[dim], 0},
                             x.extents[dim],
                             x.strides[dim],
                             window.stride,
                             window.dilation,
                             -window.before});
  }
  return result;
}

/// Describes a data gradient or a transposed convolution, which differ only in
/// what they call the layouts of `dy` and `dx`.
static Contraction describeBackward(Operation *op, const LogicalView &dy,
                                    const Shape &rhs, StringRef resultLayout,
                                    int64_t groups, ArrayRef<int64_t> sizes) {
  LogicalView w(rhs, getLayout(op, "filter_layout"));
  int64_t k = w.extents[0] / groups, c = w.extents[1];
  auto outputPadding = op->getAttrOfType<DenseI64ArrayAttr>("output_padding");
  Shape declared = getEncodedShape(op->getResult(0), sizes);
  Shape extents =
      llvm::map_to_vector<5>(getLogicalOrder(resultLayout),
                             [&](unsigned dim) { return declared[dim]; });
  extents[0] = dy.extents[0];
  extents[1] = groups * c;
  for (size_t dim = 2; dim < rhs.size(); ++dim)
    if (ShapedType::isDynamic(extents[dim]))
      extents[dim] = WindowClauses(op, dim - 2, rhs.size() - 2)
                         .getInputSize(dy.extents[dim], w.extents[dim]) +
                     (outputPadding ? outputPadding[dim - 2] : 0);
  Shape shape = getMemoryShape(extents, resultLayout);
  LogicalView dx(shape, resultLayout);

  Contraction result = {
      .batches = {{groups, k * dy.strides[1], k * w.strides[0],
                   c * dx.strides[1]}},
      .rows = {dy.extents[0], dy.strides[0], 0, dx.strides[0]},
      .columns = {c, 0, w.strides[1], dx.strides[1]},
      .depth = {k, dy.strides[1], w.strides[0], 0},
      .resultShape = shape};
  for (size_t dim = 2; dim < rhs.size(); ++dim) {
    WindowClauses window(op, dim - 2, rhs.size() - 2);
    result.slides.push_back({{dx.extents[dim], 0, 0, dx.strides[dim]},
                             {w.extents[dim], 0, w.strides[dim], 0},
                             dy.extents[dim],
                             dy.strides[dim],
                             1,
                             -window.dilation,
                             window.before,
                             window.stride});
  }
  return result;
}

static Expected<Contraction> describe(ConvWeightGradOp op, const Shape &lhs,
                                      const Shape &rhs) {
  Shape shape = getDeclaredShape(op);
  LogicalView x(lhs, op.getLayout()), dy(rhs, getLayout(op, "output_layout")),
      dw(shape, getLayout(op, "filter_layout"));
  if (llvm::Error error = checkAgreement(op, x.extents[0], dy.extents[0]))
    return error;

  int64_t groups = op.getGroups(), k = dw.extents[0] / groups,
          c = dw.extents[1];
  Contraction result = {.batches = {{groups, c * x.strides[1],
                                     k * dy.strides[1], k * dw.strides[0]}},
                        .rows = {c, x.strides[1], 0, dw.strides[1]},
                        .columns = {k, 0, dy.strides[1], dw.strides[0]},
                        .depth = {x.extents[0], x.strides[0], dy.strides[0], 0},
                        .resultShape = shape};
  for (size_t dim = 2; dim < lhs.size(); ++dim) {
    WindowClauses window(op, dim - 2, lhs.size() - 2);
    result.slides.push_back({{dw.extents[dim], 0, 0, dw.strides[dim]},
                             {dy.extents[dim], 0, dy.strides[dim], 0},
                             x.extents[dim],
                             x.strides[dim],
                             window.dilation,
                             window.stride,
                             -window.before});
  }
  return result;
}

namespace {
/// An operand of a matmul, padded to the result's rank and not transposed.
struct Matrices {
  Matrices(const Shape &shape, size_t rank, bool isTransposed)
      : extents(shape) {
    extents.insert(extents.begin(), rank - shape.size(), 1);
    strides = getStrides(extents);
    for (auto [extent, stride] : llvm::zip(extents, strides))
      stride *= extent != 1;
    if (isTransposed) {
      std::swap(extents[rank - 2], extents[rank - 1]);
      std::swap(strides[rank - 2], strides[rank - 1]);
    }
  }

  Shape extents, strides;
};
} // namespace

static Expected<Contraction> describe(MatmulOp op, const Shape &lhs,
                                      const Shape &rhs) {
  size_t rank = op.getType().getRank(), row = rank - 2, column = rank - 1;
  Matrices a(lhs, rank, op.getTransposeLhs()),
      b(rhs, rank, op.getTransposeRhs());
  if (llvm::Error error = checkAgreement(op, a.extents[column], b.extents[row]))
    return error;
  Shape shape;
  for (size_t dim = 0; dim < row; ++dim) {
    auto [least, most] = std::minmax(a.extents[dim], b.extents[dim]);
    if (least != 1)
      if (llvm::Error error = checkAgreement(op, least, most))
        return error;
    shape.push_back(most);
  }
  shape.append({a.extents[row], b.extents[column]});

  Shape strides = getStrides(shape);
  Contraction result = {
      .rows = {shape[row], a.strides[row], 0, strides[row]},
      .columns = {shape[column], 0, b.strides[column], strides[column]},
      .depth = {b.extents[row], a.strides[column], b.strides[row], 0},
      .resultShape = shape};
  for (size_t dim = 0; dim < row; ++dim)
    result.batches.push_back(
        {shape[dim], a.strides[dim], b.strides[dim], strides[dim]});
  return result;
}

bool isContraction(Operation *op) {
  return isa<ConvOp, ConvDataGradOp, ConvWeightGradOp, ConvTransposeOp,
             MatmulOp>(op);
}

static Expected<Contraction> describeLoops(Operation *op, const Shape &lhs,
                                           const Shape &rhs,
                                           ArrayRef<int64_t> sizes) {
  if (auto conv = dyn_cast<ConvOp>(op))
    return describe(conv, lhs, rhs);
  if (auto gradient = dyn_cast<ConvDataGradOp>(op))
    return describeBackward(op, {lhs, getLayout(op, "output_layout")}, rhs,
                            gradient.getLayout(), gradient.getGroups(), sizes);
  if (auto conv = dyn_cast<ConvTransposeOp>(op))
    return describeBackward(op, {lhs, conv.getLayout()}, rhs,
                            getLayout(op, "output_layout"), conv.getGroups(),
                            sizes);
  if (auto gradient = dyn_cast<ConvWeightGradOp>(op))
    return describe(gradient, lhs, rhs);
  return describe(cast<MatmulOp>(op), lhs, rhs);
}

Expected<Contraction> describeContraction(Operation *op, const Shape &lhs,
                                          const Shape &rhs,
                                          ArrayRef<int64_t> sizes) {
  Expected<Contraction> contraction = describeLoops(op, lhs, rhs, sizes);
  if (contraction)
    contraction->operandType = getElementType(op->getOperand(0).getType());
  return contraction;
}

} // namespace ingot::harness
