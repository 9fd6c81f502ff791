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
  this->extents.assign(extents);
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

static std::optional<ValueBounds> multiply(ValueBounds x, ValueBounds y) {
  ValueBounds product = {INT64_MAX, INT64_MIN};
  for (int64_t lhs : {x.min, x.max})
    for (int64_t rhs : {y.min, y.max}) {
      int64_t corner = 0;
      if (llvm::MulOverflow(lhs, rhs, corner))
        return std::nullopt;
      product = {std::min(product.min, corner), std::max(product.max, corner)};
    }
  return keepIfSmall(product);
}

/// A divisor is a positive constant or a size, whose bounds may be loose.
static std::optional<ValueBounds> divide(AffineExprKind kind, ValueBounds x,
                                         ValueBounds divisor) {
  if (divisor.max < 1)
    return std::nullopt;
  divisor.min = std::max<int64_t>(divisor.min, 1);
  if (kind == AffineExprKind::Mod)
    return ValueBounds{0, divisor.max - 1};
  auto apply = [&](int64_t value, bool isUpper) {
    int64_t by = (value < 0) == isUpper ? divisor.max : divisor.min;
    return kind == AffineExprKind::FloorDiv ? llvm::divideFloorSigned(value, by)
                                            : llvm::divideCeilSigned(value, by);
  };
  return ValueBounds{apply(x.min, false), apply(x.max, true)};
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
  if (expr.getKind() == AffineExprKind::Mul)
    return multiply(*lhs, *rhs);
  return divide(expr.getKind(), *lhs, *rhs);
}

int64_t RangeAnalysis::getMax(AffineExpr size) const {
  std::optional<ValueBounds> bounds = getBounds(size);
  return bounds ? bounds->max : maxMapTerm;
}

bool RangeAnalysis::staysBelow(AffineExpr coordinate, AffineExpr size) const {
  std::optional<ValueBounds> bounds = getBounds(coordinate);
  std::optional<ValueBounds> sizes = getBounds(size);
  if (!bounds || !sizes || bounds->min < 0)
    return false;
  if (bounds->max < sizes->min)
    return true;
  if (coordinate.getKind() == AffineExprKind::Mod)
    return cast<AffineBinaryOpExpr>(coordinate).getRHS() == size;
  auto dim = dyn_cast<AffineDimExpr>(coordinate);
  return dim && extents[dim.getPosition()] == size;
}

static void collectTerms(AffineExpr sum, SmallVectorImpl<AffineExpr> &terms) {
  if (sum.getKind() != AffineExprKind::Add)
    return terms.push_back(sum);
  collectTerms(cast<AffineBinaryOpExpr>(sum).getLHS(), terms);
  collectTerms(cast<AffineBinaryOpExpr>(sum).getRHS(), terms);
}

AffineExpr RangeAnalysis::simplify(AffineExpr expr) const {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return expr;
  AffineExprKind kind = expr.getKind();
  AffineExpr lhs = simplify(binary.getLHS()), rhs = simplify(binary.getRHS());
  if (kind != AffineExprKind::FloorDiv && kind != AffineExprKind::Mod)
    return getAffineBinaryOpExpr(kind, lhs, rhs);

  // Write the dividend as quotient * rhs + rest.
  AffineExpr quotient = getAffineConstantExpr(0, expr.getContext());
  AffineExpr rest = quotient;
  SmallVector<AffineExpr> terms;
  collectTerms(lhs, terms);
  for (AffineExpr term : terms) {
    auto product = dyn_cast<AffineBinaryOpExpr>(term);
    if (term.getKind() == AffineExprKind::Mul && product.getRHS() == rhs)
      quotient = quotient + product.getLHS();
    else if (isa<AffineConstantExpr>(rhs) &&
             term.isMultipleOf(getStaticSize(rhs)))
      quotient = quotient + term.floorDiv(rhs);
    else
      rest = rest + term;
  }
  if (!staysBelow(rest, rhs))
    return getAffineBinaryOpExpr(kind, lhs, rhs);
  return kind == AffineExprKind::Mod ? rest : quotient;
}

AffineMap RangeAnalysis::simplify(AffineMap map) const {
  return getIndexMap(
      map.getNumDims(),
      llvm::map_to_vector(map.getResults(),
                          [&](AffineExpr expr) { return simplify(expr); }),
      map.getContext());
}
