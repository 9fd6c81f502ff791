//===- Reductions.cpp - Writes batchnorm and pooling ----------------------===//

#include "Syntax.h"

using llvm::formatv;

namespace ingot::harness {

using Tensors = ProgramWriter::Tensors;

Tensor ProgramWriter::biasGrad(const Tensor &dy, ElementType type) {
  Tensor plain = reblock(dy, 1), db = describeChannelVector(dy, type);
  return addOp(db, formatv("ingot.bias_grad {0} layout {1}{2}", plain.name,
                           plain.layout, getSignature(plain, db)));
}

static Tensor describeParameter(const Tensor &x, BatchNormMode mode,
                                ElementType type) {
  if (mode == BatchNormMode::Spatial)
    return describeChannelVector(x, type);
  Tensor parameter = x.withType(type);
  parameter.extents[0] = 1;
  return parameter;
}

/// Returns the text of a batchnorm op up to its types. The operands after the
/// third go into the `clause`, if it has one.
static std::string getNormText(StringRef op, BatchNormMode mode,
                               ArrayRef<Tensor> operands,
                               std::optional<float> epsilon,
                               StringRef clause = "") {
  size_t numPlain = clause.empty() ? operands.size() : 3;
  std::string text =
      formatv("ingot.{0} {1} {2}", op, stringifyBatchNormMode(mode),
              getNames(operands.take_front(numPlain)));
  if (operands.size() > numPlain)
    text +=
        formatv(" {0}({1})", clause, getNames(operands.drop_front(numPlain)));
  text += " layout " + operands.front().layout;
  return epsilon ? text + " epsilon " + getLiteral(*epsilon) : text;
}

Tensors ProgramWriter::addNormParameters(const Tensor &x,
                                         const BatchNormOptions &options,
                                         StringRef spread) {
  Tensor like = describeParameter(x, options.mode, options.parameterType);
  Tensors parameters = {addParameter("scale", like, 0.5, 1.5),
                        addParameter("shift", like, -0.5, 0.5)};
  like.type = options.statisticsType;
  if (!spread.empty())
    parameters.append({addParameter("mean", like, -0.5, 0.5),
                       addParameter(spread, like, 0.5, 1.5)});
  return parameters;
}

Tensor ProgramWriter::addInference(const Tensor &x, BatchNormMode mode,
                                   ArrayRef<Tensor> parameters,
                                   std::optional<float> epsilon) {
  Tensors operands = {x};
  llvm::append_range(operands, parameters);
  bool hasOneType = parameters.front().type == parameters.back().type;
  return addOp(x,
               getNormText(epsilon ? "batchnorm" : "batchnorm_apply", mode,
                           operands, epsilon) +
                   "\n      : " +
                   getTypes(ArrayRef(operands).take_front(hasOneType ? 2 : 5)));
}

Tensor ProgramWriter::batchNorm(const Tensor &x,
                                const BatchNormOptions &options,
                                bool isInverse) {
  if (isInverse)
    return addInference(x, options.mode, addNormParameters(x, options, "rho"),
                        {});
  return addInference(x, options.mode,
                      addNormParameters(x, options, "variance"),
                      options.epsilon);
}

Tensors ProgramWriter::addTraining(const Tensor &x,
                                   const BatchNormOptions &options,
                                   ArrayRef<Tensor> parameters) {
  Tensors operands = {x}, results = {x};
  llvm::append_range(operands, parameters);
  results.append(parameters.size() > 2 ? 4 : 2,
                 describeParameter(x, options.mode, options.statisticsType));
  return addOps(results, getNormText("batchnorm_training", options.mode,
                                     operands, options.epsilon, "running") +
                             getSignature(operands, results));
}

Tensors ProgramWriter::batchNormTraining(const Tensor &x,
                                         const BatchNormOptions &options,
                                         bool updates) {
  Tensors parameters = addNormParameters(x, options, updates ? "variance" : "");
  if (updates)
    parameters.push_back(argument("factor", {"", ElementType::F32}));
  return addTraining(x, options, parameters);
}

Tensors
ProgramWriter::batchNormGrad(const Tensor &x, Tensor dy,
                             const BatchNormOptions &options, bool isSaved,
                             std::optional<ActivationOptions> activation) {
  Tensor statistic = describeParameter(x, options.mode, options.statisticsType);
  Tensor scale = addParameter(
      "scale", statistic.withType(options.parameterType), 0.5, 1.5);
  Tensors saved;
  if (isSaved)
    saved = {argument("mean", statistic), argument("rho", statistic)};
  if (activation) {
    Tensors parameters = {scale, addParameter("shift", scale, -0.5, 0.5)};
    parameters.append(saved);
    Tensor y = isSaved ? addInference(x, options.mode, parameters, {})
                       : addTraining(x, options, parameters).front();
    dy = activationGrad(cast(y, dy.type), dy, *activation);
  }

  Tensors operands = {x, dy, scale}, results = {dy, statistic, statistic};
  operands.append(saved);
  std::optional<float> epsilon =
      isSaved ? std::nullopt : std::optional(options.epsilon);
  return addOps(results, getNormText("batchnorm_grad", options.mode, operands,
                                     epsilon, "saved") +
                             getSignature(operands, results));
}

Tensor ProgramWriter::describeOutput(const Tensor &x,
                                     const PoolOptions &options) {
  Tensor y = x.withType(x.type);
  for (auto [dim, size] : llvm::enumerate(llvm::drop_begin(y.extents, 2)))
    size = options.windows.empty()
               ? 1
               : getNumPositions(options.windows[dim], size);
  return y;
}

static std::string getPoolText(ArrayRef<Tensor> operands, const Tensor &result,
                               const PoolOptions &options) {
  Shape sizes = llvm::map_to_vector<5>(
      options.windows, [](const Window &window) { return window.size; });
  return formatv(" {0} layout {1}{2}{3}{4}", getNames(operands), result.layout,
                 getListClause("window", sizes, 0),
                 getWindowClauses(options.windows),
                 getSignature(operands, result));
}

Tensor ProgramWriter::pool(const Tensor &x, const PoolOptions &options) {
  Tensor y = describeOutput(x, options);
  return addOp(y, "ingot.pool " + stringifyPoolMode(options.mode) +
                      getPoolText(x, y, options));
}

Tensor ProgramWriter::poolArgmax(const Tensor &x, const PoolOptions &options,
                                 ElementType type) {
  Tensor y = describeOutput(x, options).withType(type);
  return addOp(y, "ingot.pool_argmax" + getPoolText(x, y, options));
}

Tensor ProgramWriter::poolGrad(const Tensor &x, const Tensor &dy,
                               const PoolOptions &options) {
  return addOp(x, "ingot.pool_grad " + stringifyPoolMode(options.mode) +
                      getPoolText({x, dy}, x, options));
}

} // namespace ingot::harness
