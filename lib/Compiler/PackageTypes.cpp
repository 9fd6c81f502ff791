//===- PackageTypes.cpp - Sizes and signatures as a package has them ------===//

#include "PackageTypes.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"

using namespace mlir;
using namespace ingot;
using package::Terms;

static package::Op getBinaryOp(AffineExprKind kind) {
  switch (kind) {
  case AffineExprKind::Add:
    return package::Op::Add;
  case AffineExprKind::Mul:
    return package::Op::Mul;
  case AffineExprKind::FloorDiv:
    return package::Op::FloorDiv;
  case AffineExprKind::CeilDiv:
    return package::Op::CeilDiv;
  default:
    return package::Op::Mod;
  }
}

Terms ingot::toTerms(AffineExpr expr) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return package::makeConstant(constant.getValue());
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return package::makeSize(symbol.getPosition());
  auto binary = cast<AffineBinaryOpExpr>(expr);
  return package::makeBinary(getBinaryOp(binary.getKind()),
                             toTerms(binary.getLHS()),
                             toTerms(binary.getRHS()));
}

std::vector<package::ExprT> ingot::toExprs(ArrayRef<AffineExpr> exprs) {
  std::vector<package::ExprT> result(exprs.size());
  for (auto [converted, expr] : llvm::zip_equal(result, exprs))
    converted.terms = toTerms(expr);
  return result;
}

std::optional<package::ElementType> ingot::toElementType(Type type) {
  using enum package::ElementType;
  const std::pair<bool, package::ElementType> types[] = {
      {type.isF32(), F32},
      {type.isF16(), F16},
      {type.isBF16(), BF16},
      {type.isF64(), F64},
      {type.isUnsignedInteger(8), U8},
      {type.isSignlessInteger(8), I8},
      {type.isSignlessInteger(32), I32},
      {type.isSignlessInteger(64), I64},
      {isa<Float8E4M3FNType>(type), F8E4M3FN},
      {isa<Float8E5M2Type>(type), F8E5M2},
      {isa<Float8E4M3FNUZType>(type), F8E4M3FNUZ},
      {isa<Float8E5M2FNUZType>(type), F8E5M2FNUZ},
      {type.isSignlessInteger(16), I16},
      {type.isUnsignedInteger(16), U16},
      {type.isUnsignedInteger(32), U32},
      {type.isUnsignedInteger(64), U64}};
  for (auto [matches, elementType] : types)
    if (matches)
      return elementType;
  return std::nullopt;
}

Terms ingot::countBytes(Value value) {
  auto type = cast<RankedTensorType>(value.getType());
  AffineExpr bytes = getAffineConstantExpr(type.getElementTypeBitWidth() / 8,
                                           type.getContext());
  for (AffineExpr extent : getSymbolicShape(type))
    bytes = extent * bytes;
  return toTerms(bytes);
}

static package::TensorT describeTensor(Type type, DictionaryAttr attributes) {
  auto tensorType = cast<RankedTensorType>(type);
  package::TensorT tensor;
  tensor.type = *toElementType(tensorType.getElementType());
  tensor.shape = toExprs(getSymbolicShape(tensorType));
  if (!attributes)
    return tensor;
  if (auto name = attributes.getAs<StringAttr>(IngotDialect::nameAttrName))
    tensor.name = name.str();
  tensor.immutable = attributes.contains(IngotDialect::immutableAttrName);
  return tensor;
}

package::FunctionT ingot::describeFunction(func::FuncOp function) {
  package::FunctionT result;
  result.name = function.getName().str();
  for (SizeAttr size : getSizes(function))
    result.sizes.push_back(
        {{}, size.getName().str(), size.getMin(), size.getMax()});
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    result.arguments.push_back(
        describeTensor(type, function.getArgAttrDict(index)));
  for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
    result.results.push_back(
        describeTensor(type, function.getResultAttrDict(index)));
  if (auto reshapes =
          function->getAttrOfType<ArrayAttr>(IngotDialect::reshapesAttrName))
    for (AffineMap counts : reshapes.getAsValueRange<AffineMapAttr>())
      result.reshapes.push_back(
          {{}, toTerms(counts.getResult(0)), toTerms(counts.getResult(1))});
  return result;
}
