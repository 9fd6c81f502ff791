//===- ElementwiseOps.cpp - Bias, activations and arithmetic --------------===//

#include "Verification.h"

using namespace mlir;
using namespace ingot;

//===----------------------------------------------------------------------===//
// Bias
//===----------------------------------------------------------------------===//

static LogicalResult verifyBias(Operation *op, StringRef name, Value bias,
                                Value input, StringRef layout) {
  if (failed(verifyLayout(op->getLoc(), "layout", layout,
                          getStaticShape(input).size())))
    return failure();
  return verifyParameter(op, name, bias, BatchNormMode::Spatial, input,
                         Layout(layout));
}

LogicalResult BiasOp::verify() {
  return verifyBias(*this, "bias", getBias(), getInput(), getLayout());
}

LogicalResult BiasGradOp::verify() {
  return verifyBias(*this, "result", getResult(), getOutputGrad(), getLayout());
}

//===----------------------------------------------------------------------===//
// Activations
//===----------------------------------------------------------------------===//

unsigned ActivationOp::getNumCoefficients(ActivationMode mode) {
  switch (mode) {
  case ActivationMode::Power:
    return 3;
  case ActivationMode::Tanh:
  case ActivationMode::Clamp:
  case ActivationMode::HardSigmoid:
    return 2;
  case ActivationMode::ClippedRelu:
  case ActivationMode::LeakyRelu:
  case ActivationMode::Elu:
    return 1;
  default:
    return 0;
  }
}

template <typename Op> static std::array<float, 3> getCoefficientsOf(Op op) {
  auto get = [](FloatAttr attr) {
    return attr ? attr.getValue().convertToFloat() : 1.0f;
  };
  return {get(op.getAlphaAttr()), get(op.getBetaAttr()),
          get(op.getGammaAttr())};
}

static bool hasDefaults(ActivationMode mode) {
  return mode == ActivationMode::Tanh || mode == ActivationMode::Elu;
}

LogicalResult
ActivationAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                       ActivationMode mode, DenseF32ArrayAttr coefficients) {
  int64_t expected = ActivationOp::getNumCoefficients(mode);
  if (coefficients ? coefficients.size() == expected
                   : expected == 0 || hasDefaults(mode))
    return success();
  return emitError() << stringifyActivationMode(mode) << " takes " << expected
                     << " coefficients";
}

template <typename Op> static LogicalResult verifyCoefficients(Op op) {
  StringRef mode = stringifyActivationMode(op.getMode());
  const std::pair<StringRef, FloatAttr> coefficients[] = {
      {"alpha", op.getAlphaAttr()},
      {"beta", op.getBetaAttr()},
      {"gamma", op.getGammaAttr()}};
  for (auto [index, coefficient] : llvm::enumerate(coefficients)) {
    auto [name, value] = coefficient;
    bool isUsed = index < ActivationOp::getNumCoefficients(op.getMode());
    if (value && !isUsed)
      return op.emitOpError() << mode << " takes no " << name;
    if (!value && isUsed && !hasDefaults(op.getMode()))
      return op.emitOpError() << mode << " needs " << name;
  }
  return success();
}

std::array<float, 3> ActivationOp::getCoefficients() {
  return getCoefficientsOf(*this);
}

std::array<float, 3> ActivationGradOp::getCoefficients() {
  return getCoefficientsOf(*this);
}

LogicalResult ActivationOp::verify() { return verifyCoefficients(*this); }

LogicalResult ActivationGradOp::verify() { return verifyCoefficients(*this); }

LogicalResult PreluOp::verify() {
  return verifyBroadcastsTo(*this, "slope", getSlope(),
                            getStaticShape(getInput()));
}

LogicalResult PreluGradOp::verify() {
  return verifyBroadcastsTo(*this, "slope", getSlope(),
                            getStaticShape(getInput()));
}

//===----------------------------------------------------------------------===//
// AddOp, MultiplyOp and CastOp
//===----------------------------------------------------------------------===//

static LogicalResult inferBroadcastType(OptionalLoc loc, Value lhs, Value rhs,
                                        SmallVectorImpl<Type> &inferred) {
  std::optional<SmallVector<int64_t>> shape =
      broadcastShapes(getStaticShape(lhs), getStaticShape(rhs));
  if (!shape)
    return emitOptionalError(loc, "rhs has shape ",
                             formatShape(getStaticShape(rhs)),
                             ", which does not broadcast with the shape ",
                             formatShape(getStaticShape(lhs)), " of lhs");
  inferred.push_back(RankedTensorType::get(*shape, getElementTypeOrSelf(lhs)));
  return success();
}

LogicalResult AddOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                      Adaptor add,
                                      SmallVectorImpl<Type> &inferred) {
  return inferBroadcastType(loc, add.getLhs(), add.getRhs(), inferred);
}

LogicalResult AddOp::verify() { return verifyInferredShape(*this); }

LogicalResult MultiplyOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                           Adaptor multiply,
                                           SmallVectorImpl<Type> &inferred) {
  return inferBroadcastType(loc, multiply.getLhs(), multiply.getRhs(),
                            inferred);
}

LogicalResult MultiplyOp::verify() { return verifyInferredShape(*this); }

LogicalResult CastOp::verify() {
  return verifyShape(*this, "result", getResult(), getStaticShape(getInput()));
}

//===----------------------------------------------------------------------===//
// Quantisation
//===----------------------------------------------------------------------===//

template <typename Op> static LogicalResult verifyQuantization(Op op) {
  ArrayRef<int64_t> shape = getStaticShape(op.getInput());
  if (failed(verifyBroadcastsTo(op, "scale", op.getScale(), shape)) ||
      (op.getZeroPoint() &&
       failed(verifyBroadcastsTo(op, "zero_point", op.getZeroPoint(), shape))))
    return failure();
  return verifyShape(op, "result", op.getResult(), shape);
}

LogicalResult QuantizeOp::verify() { return verifyQuantization(*this); }

LogicalResult DequantizeOp::verify() { return verifyQuantization(*this); }
