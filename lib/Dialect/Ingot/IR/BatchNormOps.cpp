//===- BatchNormOps.cpp - Batch normalisation -----------------------------===//

#include "Verification.h"

using namespace mlir;
using namespace ingot;

using NamedValue = std::pair<StringRef, Value>;

/// Checks the layout and epsilon, and that `parameters` suit the input.
template <typename Op>
static LogicalResult verifyBatchNorm(Op op, FloatAttr epsilon,
                                     ArrayRef<NamedValue> parameters) {
  if (failed(verifyLayout(op.getLoc(), "layout", op.getLayout(),
                          op.getInput().getType().getRank())))
    return failure();
  if (epsilon &&
      (!epsilon.getValue().isFinite() || epsilon.getValue().isNegative()))
    return op.emitOpError("epsilon must be finite and not negative");
  for (auto [name, value] : parameters)
    if (failed(verifyParameter(op, name, value, op.getMode(), op.getInput(),
                               Layout(op.getLayout()))))
      return failure();
  return success();
}

static LogicalResult verifyShapesMatch(Operation *op, Value model,
                                       ArrayRef<NamedValue> tensors) {
  for (auto [name, value] : tensors)
    if (failed(verifyShape(op, name, value, getStaticShape(model))))
      return failure();
  return success();
}

LogicalResult BatchNormOp::verify() {
  return verifyBatchNorm(*this, getEpsilonAttr(),
                         {{"scale", getScale()},
                          {"bias", getBias()},
                          {"mean", getMean()},
                          {"variance", getVariance()}});
}

LogicalResult BatchNormApplyOp::verify() {
  return verifyBatchNorm(*this, nullptr,
                         {{"scale", getScale()},
                          {"bias", getBias()},
                          {"mean", getMean()},
                          {"inverse_deviation", getInverseDeviation()}});
}

LogicalResult BatchNormTrainingOp::verify() {
  OperandRange running = getRunning();
  if (!running.empty() && running.size() != 3)
    return emitOpError("running needs a mean, a variance and a factor");
  if (getUpdated().size() != (running.empty() ? 0 : 2))
    return emitOpError("has ")
           << getNumResults() << " results, expected 3, or 5 with running";
  SmallVector<NamedValue> parameters = {
      {"bias", getBias()},
      {"mean", getMean()},
      {"inverse_deviation", getInverseDeviation()}};
  if (!running.empty()) {
    if (failed(verifyShape(*this, "factor", running[2], {})))
      return failure();
    parameters.append({{"running mean", running[0]},
                       {"running variance", running[1]},
                       {"updated mean", getUpdated()[0]},
                       {"updated variance", getUpdated()[1]}});
  }
  if (failed(
          verifyBatchNorm(*this, getEpsilonAttr(), {{"scale", getScale()}})) ||
      failed(verifyShapesMatch(*this, getScale(), parameters)))
    return failure();
  return verifyShapesMatch(*this, getInput(), {{"result", getOutput()}});
}

LogicalResult BatchNormGradOp::verify() {
  OperandRange saved = getSaved();
  if (saved.size() != (getEpsilonAttr() ? 0 : 2))
    return emitOpError(
        "needs either a saved mean and inverse deviation, or an epsilon");
  SmallVector<NamedValue> parameters = {{"scale_grad", getScaleGrad()},
                                        {"bias_grad", getBiasGrad()}};
  if (!saved.empty())
    parameters.append(
        {{"saved mean", saved[0]}, {"saved inverse deviation", saved[1]}});
  if (failed(
          verifyBatchNorm(*this, getEpsilonAttr(), {{"scale", getScale()}})) ||
      failed(verifyShapesMatch(*this, getScale(), parameters)))
    return failure();
  return verifyShapesMatch(
      *this, getInput(),
      {{"output_grad", getOutputGrad()}, {"input_grad", getInputGrad()}});
}
