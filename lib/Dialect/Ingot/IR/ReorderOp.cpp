//===- ReorderOp.cpp - Changes of format and element type -----------------===//

#include "Verification.h"

using namespace mlir;
using namespace ingot;

FormatTag ReorderOp::getSourceTag() {
  return llvm::cantFail(FormatTag::parse(getFrom(), getShape().size()));
}

FormatTag ReorderOp::getResultTag() {
  return llvm::cantFail(FormatTag::parse(getTo(), getShape().size()));
}

SmallVector<Value> ReorderOp::getParameters() {
  return getOperands().drop_front().drop_back(getSum() ? 1 : 0);
}

SmallVector<ReorderOp::Compensation, 2> ReorderOp::getCompensationKinds() {
  SmallVector<Compensation, 2> kinds;
  if (OptionalList dims = getS8s8Compensation())
    kinds.push_back({*dims, -128});
  if (OptionalList dims = getZeroPointCompensation())
    kinds.push_back({*dims, -1});
  return kinds;
}

static LogicalResult verifyFormat(ReorderOp op, StringRef name, Value tensor,
                                  StringRef text) {
  llvm::Expected<FormatTag> tag = FormatTag::parse(text, op.getShape().size());
  if (!tag)
    return op.emitError(toString(tag.takeError()));
  return verifyShape(op, name, tensor, tag->getPhysicalShape(op.getShape()));
}

static LogicalResult verifyCompensations(ReorderOp op) {
  SmallVector<ReorderOp::Compensation, 2> kinds = op.getCompensationKinds();
  if (kinds.size() != op.getCompensations().size())
    return op.emitOpError("has ")
           << op.getNumResults() << " results, expected " << 1 + kinds.size();
  if (kinds.empty())
    return success();
  if (!getElementTypeOrSelf(op.getOutput()).isSignlessInteger(8) ||
      ShapedType::isDynamicShape(op.getShape()) || op.getSourceZeroPoint() ||
      op.getResultZeroPoint() || op.getSum())
    return op.emitOpError("compensation needs an i8 result, a static shape, no "
                          "zero point and no sum");

  SmallVector<int64_t> padded = op.getResultTag().getPaddedShape(op.getShape());
  for (auto [kind, result] : llvm::zip(kinds, op.getCompensations())) {
    SmallVector<int64_t> expected;
    int64_t previous = -1;
    for (int64_t dim : kind.dims) {
      if (dim <= std::exchange(previous, dim) || dim >= std::ssize(padded))
        return op.emitOpError("compensation must list ascending dimensions "
                              "from 0 to ")
               << padded.size() - 1;
      expected.push_back(padded[dim]);
    }
    if (failed(verifyShape(op, "compensation", result, expected)))
      return failure();
  }
  return success();
}

LogicalResult ReorderOp::verify() {
  if (failed(verifyShapeLimits(getShape(), [&] { return emitOpError(); })) ||
      failed(verifyFormat(*this, "source", getSource(), getFrom())) ||
      failed(verifyFormat(*this, "result", getOutput(), getTo())))
    return failure();
  FormatTag source = getSourceTag();
  for (auto [dim, size] : llvm::enumerate(getShape()))
    if (ShapedType::isDynamic(size) && source.getBlockSize(dim) != 1)
      return emitOpError("dimension ")
             << dim << " must be static: the source's blocks hide its size";

  const std::pair<StringRef, Value> parameters[] = {
      {"source_scale", getSourceScale()},
      {"result_scale", getResultScale()},
      {"source_zero_point", getSourceZeroPoint()},
      {"result_zero_point", getResultZeroPoint()}};
  for (auto [name, value] : parameters)
    if (value && failed(verifyBroadcastsTo(*this, name, value, getShape())))
      return failure();

  if (getBetaAttr() && !getSum())
    return emitOpError("beta needs a sum");
  if (Value sum = getSum()) {
    if (getElementTypeOrSelf(sum) != getElementTypeOrSelf(getOutput()))
      return emitOpError("sum must have the result's element type");
    if (failed(verifyShape(*this, "sum", sum, getStaticShape(getOutput()))))
      return failure();
  }
  return verifyCompensations(*this);
}
