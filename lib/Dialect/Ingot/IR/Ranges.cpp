//===- Ranges.cpp - Bounds of the values that maps take -------------------===//

#include "ingot/Dialect/Ingot/IR/Ranges.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"

using namespace mlir;
using namespace ingot;

RangeAnalysis::RangeAnalysis(Operation *op) {
  if (auto function = op->getParentOfType<func::FuncOp>())
    for (SizeAttr size : getSizes(function))
      symbols.push_back({size.getMin(), size.getMax()});
}

RangeAnalysis::RangeAnalysis(Operation *op, ArrayRef<AffineExpr> extents)
    : RangeAnalysis(op) {
  dims.resize(extents.size(), {0, 0});
  for (bool isIndependent : {true, false})
    for (auto [dim, extent] : llvm::zip(dims, extents))
      if (extent.isSymbolicOrConstant() == isIndependent)
        dim.max = std::max<int64_t>(getMax(extent), 1) - 1;
}

static std::optional<ValueBounds> keepIfSmall(ValueBounds bounds) {
  if (bounds.min < -maxMapTerm || bounds.max > maxMapTerm)
    return std::nullopt;
  return bounds;
}

static std::optional<ValueBounds>
applyWithConstant(AffineExprKind kind, ValueBounds x, int64_t constant) {
  if (kind == AffineExprKind::Mul) {
    if (llvm::MulOverflow(x.min, constant, x.min) ||
        llvm::MulOverflow(x.max, constant, x.max))
      return std::nullopt;
    return keepIfSmall({std::min(x.min, x.max), std::max(x.min, x.max)});
  }
  if (constant < 1)
    return std::nullopt;
  if (kind == AffineExprKind::Mod)
    return ValueBounds{0, constant - 1};
  auto divide = [&](int64_t value) {
    return kind == AffineExprKind::FloorDiv
               ? llvm::divideFloorSigned(value, constant)
               : llvm::divideCeilSigned(value, constant);
  };
  return ValueBounds{divide(x.min), divide(x.max)};
}

std::optional<ValueBounds> RangeAnalysis::getBounds(AffineExpr expr) const {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return keepIfSmall({constant.getValue(), constant.getValue()});
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbol.getPosition() < symbols.size()
               ? symbols[symbol.getPosition()]
               : ValueBounds{1, defaultMaxSize};

  auto binary = cast<AffineBinaryOpExpr>(expr);
  std::optional<ValueBounds> lhs = getBounds(binary.getLHS());
  std::optional<ValueBounds> rhs = getBounds(binary.getRHS());
  if (!lhs || !rhs)
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Add)
    return keepIfSmall({lhs->min + rhs->min, lhs->max + rhs->max});
  if (!isa<AffineConstantExpr>(binary.getRHS()))
    return std::nullopt;
  return applyWithConstant(expr.getKind(), *lhs, rhs->min);
}

int64_t RangeAnalysis::getMax(AffineExpr size) const {
  std::optional<ValueBounds> bounds = getBounds(size);
  return bounds ? bounds->max : maxMapTerm;
}
