//===- Verification.cpp - Checks that several ops share -------------------===//

#include "Verification.h"
#include "ingot/Package/BatchNormShape.h"

using namespace mlir;
using namespace ingot;

LogicalResult ingot::verifyShape(Operation *op, const Twine &name, Value tensor,
                                 ArrayRef<int64_t> expected) {
  if (getStaticShape(tensor) == expected)
    return success();
  return op->emitOpError() << name << " has shape "
                           << formatShape(getStaticShape(tensor))
                           << ", expected " << formatShape(expected);
}

SmallVector<AffineExpr> ingot::getPlaceholderShape(Value tensor) {
  return llvm::map_to_vector(getStaticShape(tensor), [&](int64_t size) {
    return ShapedType::isDynamic(size)
               ? getAffineSymbolExpr(0, tensor.getContext())
               : getAffineConstantExpr(size, tensor.getContext());
  });
}

std::optional<SmallVector<int64_t>>
ingot::broadcastShapes(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  if (lhs.size() < rhs.size())
    std::swap(lhs, rhs);
  SmallVector<int64_t> shape(lhs);
  for (auto [size, other] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(rhs))) {
    if (size == 1)
      size = other;
    else if (other != 1 && other != size)
      return std::nullopt;
  }
  return shape;
}

LogicalResult ingot::verifyBroadcastsTo(Operation *op, const Twine &name,
                                        Value tensor, ArrayRef<int64_t> shape) {
  if (broadcastShapes(getStaticShape(tensor), shape) == llvm::to_vector(shape))
    return success();
  return op->emitOpError() << name << " has shape "
                           << formatShape(getStaticShape(tensor))
                           << ", which does not broadcast to "
                           << formatShape(shape);
}

LogicalResult ingot::verifyDim(OptionalLoc loc, int64_t dim, int64_t rank) {
  if (dim < 0 || dim >= rank)
    return emitOptionalError(loc, "a tensor of rank ", rank,
                             " has no dimension ", dim);
  return success();
}

LogicalResult ingot::verifyLayout(OptionalLoc loc, StringRef name,
                                  StringRef letters, size_t rank) {
  if (rank < 2 || rank > 5)
    return emitOptionalError(loc, "input has rank ", rank,
                             ", but a layout names 2 to 5 dimensions");
  if (letters.size() != rank || !isLayout(letters))
    return emitOptionalError(
        loc, name, " is '", letters, "', expected a ", "permutation of ",
        Layout::getCanonicalLetters(rank), " for rank ", rank);
  return success();
}

LogicalResult ingot::verifyParameter(Operation *op, StringRef name,
                                     Value tensor, BatchNormMode mode,
                                     Value input, Layout layout) {
  SmallVector<int64_t> full =
      getParameterShape(mode, layout, getStaticShape(input));
  if (mode == BatchNormMode::PerActivation)
    return verifyShape(op, name, tensor, full);
  int64_t channels = full[layout.getChannelDim()];
  ArrayRef<int64_t> shape = getStaticShape(tensor);
  if (shape == ArrayRef(channels) || shape == ArrayRef(full))
    return success();
  return op->emitOpError() << name << " has shape " << formatShape(shape)
                           << ", expected " << formatShape(channels) << " or "
                           << formatShape(full);
}

LogicalResult ingot::verifyProductTypes(Operation *op, StringRef lhsName,
                                        StringRef rhsName) {
  Type lhs = getElementTypeOrSelf(op->getOperand(0));
  Type rhs = getElementTypeOrSelf(op->getOperand(1));
  Type result = getElementTypeOrSelf(op->getResult(0));
  if (lhs != rhs)
    return op->emitOpError() << rhsName << " has element type " << rhs
                             << ", expected that of " << lhsName << ", " << lhs;
  if (lhs.isInteger() != result.isInteger())
    return op->emitOpError("result has element type ")
           << result << ", but " << lhs << " operands give "
           << (lhs.isInteger() ? "i32" : "a float");
  return success();
}

LogicalResult ingot::verifySpatialList(OptionalLoc loc, StringRef name,
                                       OptionalList values, size_t numSpatial,
                                       int64_t least, int64_t most) {
  if (!values)
    return success();
  bool hasTwoSides = name == "padding";
  if (values->size() != numSpatial &&
      !(hasTwoSides && values->size() == 2 * numSpatial))
    return emitOptionalError(
        loc, name, " has length ", values->size(), ", expected ", numSpatial,
        hasTwoSides ? " or " + std::to_string(2 * numSpatial) : "");
  for (int64_t value : *values)
    if (value < least || value > most)
      return emitOptionalError(loc, name, " holds ", value, ", expected ",
                               least, " to ", most);
  return success();
}

LogicalResult WindowClauses::verify(OptionalLoc loc, size_t numSpatial) const {
  auto isValid = [&](StringRef name, OptionalList values, int64_t least) {
    return succeeded(
        verifySpatialList(loc, name, values, numSpatial, least, maxWindowStep));
  };
  return success(isValid("strides", strides, 1) &&
                 isValid("dilations", dilations, 1) &&
                 isValid("padding", padding, 0));
}

SmallVector<Window, 3>
WindowClauses::getWindows(ArrayRef<int64_t> sizes) const {
  // Wrapping around makes a short padding list serve both sides.
  auto get = [](OptionalList values, size_t index, int64_t fallback) {
    return values ? (*values)[index % values->size()] : fallback;
  };
  SmallVector<Window, 3> windows;
  for (auto [index, size] : llvm::enumerate(sizes))
    windows.push_back({.size = size,
                       .stride = get(strides, index, 1),
                       .dilation = get(dilations, index, 1),
                       .padBefore = get(padding, index, 0),
                       .padAfter = get(padding, sizes.size() + index, 0)});
  return windows;
}

LogicalResult ingot::verifyWindowsFit(OptionalLoc loc, StringRef name,
                                      ArrayRef<Window> windows, Layout layout,
                                      ArrayRef<int64_t> input) {
  for (auto [index, window] : llvm::enumerate(windows)) {
    unsigned dim = layout.getSpatialDim(index);
    if (ShapedType::isDynamic(input[dim]))
      continue;
    int64_t padded = input[dim] + window.padBefore + window.padAfter;
    if (padded < window.getSpan())
      return emitOptionalError(loc, name, " spans ", window.getSpan(),
                               " elements along ",
                               layout.getLetters().substr(dim, 1),
                               ", but the padded input has only ", padded);
  }
  return success();
}
