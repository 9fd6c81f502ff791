//===- Recurrent.cpp - RNN, GRU and LSTM ----------------------------------===//

#include "../Node.h"

using namespace mlir;

namespace ingot::importer {

namespace {
enum Input : size_t { X, W, R, B, Lengths, InitialH, InitialC, Peepholes };

struct Function {
  llvm::StringLiteral name;
  ActivationMode mode;
  /// The defaults of the alpha and beta that it takes.
  std::optional<float> alpha, beta;
};
} // namespace

constexpr Function functions[] = {
    {"Elu", ActivationMode::Elu, 1},
    {"HardSigmoid", ActivationMode::HardSigmoid, 0.2F, 0.5F},
    {"LeakyRelu", ActivationMode::LeakyRelu, 0.01F},
    {"Relu", ActivationMode::Relu},
    {"ScaledTanh", ActivationMode::Tanh, 1, 1},
    {"Sigmoid", ActivationMode::Logistic},
    {"Softplus", ActivationMode::Softplus},
    {"Tanh", ActivationMode::Tanh}};

/// Returns null for the cell's own functions, which `usual` names.
static FailureOr<ArrayAttr>
getActivations(Node &node, ArrayRef<StringRef> usual, int64_t directions) {
  SmallVector<StringRef> names = node.getStrings("activations");
  if (!names.empty() && names.size() < usual.size() * directions)
    return node.error() << "needs " << usual.size() * directions
                        << " activations";
  names.truncate(std::min<size_t>(names.size(), usual.size() * directions));
  SmallVector<double> alphas = node.getFloats("activation_alpha");
  SmallVector<double> betas = node.getFloats("activation_beta");
  SmallVector<Attribute> activations;
  bool areUsual = true;
  for (auto [index, name] : llvm::enumerate(names)) {
    const Function *function = llvm::find_if(functions, [&](const Function &f) {
      return f.name.equals_insensitive(name);
    });
    if (function == std::end(functions))
      return node.error() << "the activation " << quote(name)
                          << " is not supported";
    areUsual &= function->name == usual[index % usual.size()];
    SmallVector<float> coefficients;
    for (auto [fallback, given] : {std::pair(function->alpha, &alphas),
                                   std::pair(function->beta, &betas)}) {
      if (!fallback)
        continue;
      coefficients.push_back(given->empty() ? *fallback
                                            : float(given->front()));
      if (!given->empty())
        given->erase(given->begin());
    }
    // ONNX has alpha * tanh(beta * x).
    if (function->mode == ActivationMode::Tanh)
      std::ranges::reverse(coefficients);
    activations.push_back(node.getAttr<ActivationAttr>(
        function->mode, coefficients.empty()
                            ? nullptr
                            : node.getDenseF32ArrayAttr(coefficients)));
  }
  return areUsual ? ArrayAttr() : node.getArrayAttr(activations);
}

template <RnnCell Cell> static Result convertRecurrent(Node &node) {
  constexpr bool isLstm = Cell == RnnCell::Lstm, isGru = Cell == RnnCell::Gru;
  for (auto [index, input] : llvm::enumerate(node.getInputs()))
    if (input && input.element !=
                     (index == Lengths ? node.getI32Type() : node[X].element))
      return node.error() << "input " << index << " cannot have the type "
                          << input.element;
  IMPORT_TRY(node.requireRank(X, 3, 3));
  IMPORT_TRY(node.requireRank(R, 3, 3));
  auto direction = RnnDirection(
      node.getChoice("direction", {"forward", "reverse", "bidirectional"}));
  bool isBatchMajor = node.getInt("layout", 0);
  IMPORT_LET(units, node.requireStatic(node[R].shape[2], "the hidden size"));
  int64_t directions = direction == RnnDirection::Bidirectional ? 2 : 1;

  Shape rows(ArrayRef(node[X].shape).drop_back());
  AffineExpr n = rows[!isBatchMajor], d = node.size(directions);
  AffineExpr h = node.size(node.getInt("hidden_size", units));
  AffineExpr gates = h * (isLstm ? 4 : isGru ? 3 : 1);
  Shape state = {d, n, h}, given = isBatchMajor ? Shape{n, d, h} : state;
  IMPORT_TRY(node.requireShape(W, {d, gates, node[X].shape[2]}));
  IMPORT_TRY(node.requireShape(R, {d, gates, h}));
  IMPORT_TRY(node.requireShape(B, {d, gates * 2}));
  IMPORT_TRY(node.requireShape(Lengths, n));
  IMPORT_TRY(node.requireShape(InitialH, given));
  IMPORT_TRY(node.requireShape(InitialC, given));
  IMPORT_TRY(node.requireShape(Peepholes, {d, h * 3}));
  constexpr StringRef names[] = {"Sigmoid", "Tanh", "Tanh"};
  ArrayRef<StringRef> usual = names;
  IMPORT_LET(activations,
             getActivations(node,
                            isLstm ? usual : usual.slice(!isGru, 1 + isGru),
                            directions));

  auto flip = [&](const Tensor &states) {
    return isBatchMajor ? node.transpose(states, {1, 0, 2}) : states;
  };
  // Exporters spell out states of zero, which cost nothing if left out.
  auto getState = [&](Input index) {
    return node[index] && node[index].getSplat() != 0
               ? node.getExactValue(flip(node[index]))
               : Value();
  };
  auto getList = [&](const Tensor &tensor) {
    return tensor ? SmallVector<Value, 1>{node.getExactValue(tensor)}
                  : SmallVector<Value, 1>();
  };
  auto getBias = [&](int64_t half) {
    return getList(node[B] ? node.slice(node[B], 1, gates * half, gates)
                           : Tensor());
  };
  Type element = node[X].element, stored = node.getComputedType(element);
  SmallVector<Type> stateTypes(isLstm ? 2 : 1, node.getType(state, stored));
  Shape joined = {rows[0], rows[1], d * h};
  auto op = RnnOp::create(
      node, node.getType(joined, stored), stateTypes, node.getValue(node[X]),
      ValueRange(node.getValue(node[W])), ValueRange(node.getValue(node[R])),
      getBias(0), getBias(1), getList(node[Peepholes]), getState(InitialH),
      getState(InitialC),
      node[Lengths] ? node.getValue(node[Lengths]) : Value(),
      /*offsets=*/Value(), /*seed=*/Value(), Cell, direction,
      isLstm || isGru ? node.getStringAttr(isLstm ? "iofg" : "zrn") : nullptr,
      isBatchMajor, /*skip_input=*/false,
      isGru && !node.getInt("linear_before_reset", 0), /*dropout=*/nullptr,
      node.has("clip") ? node.getF32FloatAttr(node.getFloat("clip", 0))
                       : nullptr,
      node.getInt("input_forget", 0), activations, /*schedule=*/nullptr);

  for (auto [index, value] : llvm::enumerate(op.getFinalStates()))
    node.setOutput(1 + index, flip({element, state, value}));
  Tensor steps =
      node.reshape({element, joined, op.getOutput()}, {rows[0], rows[1], d, h});
  return isBatchMajor ? steps : node.transpose(steps, {0, 2, 1, 3});
}

ArrayRef<Rule> getRecurrentRules() {
#define COMMON                                                                 \
  "activation_alpha activation_beta activations clip direction hidden_size "   \
  "layout output_sequence"
  static constexpr Rule rules[] = {
      {"GRU", convertRecurrent<RnnCell::Gru>, Rule::Floats, 3, 6,
       COMMON " linear_before_reset"},
      {"LSTM", convertRecurrent<RnnCell::Lstm>, Rule::Floats, 3, 8,
       COMMON " input_forget"},
      {"RNN", convertRecurrent<RnnCell::Tanh>, Rule::Floats, 3, 6, COMMON}};
#undef COMMON
  return rules;
}

} // namespace ingot::importer
