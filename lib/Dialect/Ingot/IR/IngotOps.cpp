//===- IngotOps.cpp - The ops that users write ----------------------------===//

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"

using namespace mlir;
using namespace ingot;

//===----------------------------------------------------------------------===//
// Assembly
//===----------------------------------------------------------------------===//

static ParseResult parseLayout(OpAsmParser &parser, StringAttr &layout) {
  std::string letters;
  if (parser.parseKeywordOrString(&letters))
    return failure();
  layout = parser.getBuilder().getStringAttr(letters);
  return success();
}

static void printLayout(OpAsmPrinter &printer, Operation *, StringAttr layout) {
  printer.printKeywordOrString(layout);
}

// The generated parser cannot read an optional attribute in its short form.
template <typename Attr>
static ParseResult parseShort(OpAsmParser &parser, Attr &attr) {
  return parser.parseCustomAttributeWithFallback(attr);
}

template <typename Attr>
static void printShort(OpAsmPrinter &printer, Operation *, Attr attr) {
  printer.printStrippedAttrOrType(attr);
}

static ParseResult parseParameterTypes(OpAsmParser &parser, Type &scale,
                                       Type &bias, Type &mean, Type &variance) {
  if (parser.parseType(scale))
    return failure();
  bias = mean = variance = scale;
  if (failed(parser.parseOptionalComma()))
    return success();
  return failure(parser.parseType(bias) || parser.parseComma() ||
                 parser.parseType(mean) || parser.parseComma() ||
                 parser.parseType(variance));
}

static void printParameterTypes(OpAsmPrinter &printer, Operation *, Type scale,
                                Type bias, Type mean, Type variance) {
  printer << scale;
  if (!llvm::all_equal({scale, bias, mean, variance}))
    printer << ", " << bias << ", " << mean << ", " << variance;
}

#define GET_OP_CLASSES
#include "ingot/Dialect/Ingot/IR/IngotOps.cpp.inc"

//===----------------------------------------------------------------------===//
// Shared checks
//===----------------------------------------------------------------------===//

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<RankedTensorType>(tensor.getType()).getShape();
}

static LogicalResult verifyShape(Operation *op, StringRef name, Value tensor,
                                 ArrayRef<int64_t> expected) {
  if (getShape(tensor) == expected)
    return success();
  return op->emitOpError() << name << " has shape "
                           << formatShape(getShape(tensor)) << ", expected "
                           << formatShape(expected);
}

template <typename Op> static LogicalResult verifyInferredShape(Op op) {
  SmallVector<Type, 1> inferred;
  if (failed(Op::inferReturnTypes(op.getContext(), op.getLoc(),
                                  typename Op::Adaptor(op), inferred)))
    return failure();
  return verifyShape(op, "result", op.getResult(),
                     cast<RankedTensorType>(inferred.front()).getShape());
}

static LogicalResult verifyLayout(std::optional<Location> loc, StringRef name,
                                  StringRef letters, size_t rank) {
  if (rank < 2 || rank > 5)
    return emitOptionalError(loc, "input has rank ", rank,
                             ", but a layout names 2 to 5 dimensions");
  std::string expected = Layout::getCanonicalLetters(rank);
  if (!std::ranges::is_permutation(letters, expected))
    return emitOptionalError(loc, name, " is '", letters, "', expected a ",
                             "permutation of ", expected, " for rank ", rank);
  return success();
}

/// Checks an operand that has one value for each channel of `input`.
static LogicalResult verifyChannelShape(Operation *op, StringRef name,
                                        Value tensor, Value input,
                                        Layout layout) {
  int64_t channels = getShape(input)[layout.getChannelDim()];
  SmallVector<int64_t> padded(layout.getRank(), 1);
  padded[layout.getChannelDim()] = channels;
  ArrayRef<int64_t> shape = getShape(tensor);
  if (shape == ArrayRef(channels) || shape == ArrayRef(padded))
    return success();
  return op->emitOpError() << name << " has shape " << formatShape(shape)
                           << ", expected " << formatShape(channels) << " or "
                           << formatShape(padded);
}

//===----------------------------------------------------------------------===//
// ConvOp
//===----------------------------------------------------------------------===//

static ConvGeometry getConvGeometry(ConvOp::Adaptor conv) {
  StringRef layout = conv.getLayout();
  ConvGeometry geometry{Layout(layout),
                        Layout(conv.getFilterLayout().value_or(layout)),
                        Layout(conv.getOutputLayout().value_or(layout)),
                        {},
                        static_cast<int64_t>(conv.getGroups())};
  // Wrapping around makes a short padding list serve both sides.
  auto get = [](std::optional<ArrayRef<int64_t>> values, unsigned index,
                int64_t fallback) {
    return values ? (*values)[index % values->size()] : fallback;
  };
  unsigned numSpatial = layout.size() - 2;
  for (unsigned i = 0; i < numSpatial; ++i)
    geometry.windows.push_back(
        {.size = getShape(conv.getFilter())[geometry.filter.getSpatialDim(i)],
         .stride = get(conv.getStrides(), i, 1),
         .dilation = get(conv.getDilations(), i, 1),
         .padBefore = get(conv.getPadding(), i, 0),
         .padAfter = get(conv.getPadding(), numSpatial + i, 0)});
  return geometry;
}

ConvGeometry ConvOp::getGeometry() { return getConvGeometry(*this); }

/// Checks what `getConvGeometry` relies on.
static LogicalResult verifyConvClauses(std::optional<Location> loc,
                                       ConvOp::Adaptor conv) {
  size_t rank = getShape(conv.getInput()).size();
  if (rank < 3 || rank > 5)
    return emitOptionalError(loc, "input has rank ", rank, ", expected 3 to 5");
  ArrayRef<int64_t> filter = getShape(conv.getFilter());
  if (filter.size() != rank || ShapedType::isDynamicShape(filter))
    return emitOptionalError(loc, "filter has shape ", formatShape(filter),
                             ", expected a static shape of rank ", rank);

  const std::pair<StringRef, std::optional<StringRef>> layouts[] = {
      {"layout", conv.getLayout()},
      {"filter_layout", conv.getFilterLayout()},
      {"output_layout", conv.getOutputLayout()}};
  for (auto [name, letters] : layouts)
    if (letters && failed(verifyLayout(loc, name, *letters, rank)))
      return failure();

  size_t numSpatial = rank - 2;
  const std::pair<StringRef, std::optional<ArrayRef<int64_t>>> lists[] = {
      {"strides", conv.getStrides()},
      {"dilations", conv.getDilations()},
      {"padding", conv.getPadding()}};
  for (auto [name, values] : lists) {
    if (!values)
      continue;
    bool isPadding = name == "padding";
    if (values->size() != numSpatial &&
        !(isPadding && values->size() == 2 * numSpatial))
      return emitOptionalError(
          loc, name, " has length ", values->size(), ", expected ", numSpatial,
          isPadding ? " or " + std::to_string(2 * numSpatial) : "");
    int64_t least = isPadding ? 0 : 1;
    for (int64_t value : *values)
      if (value < least || value > maxWindowStep)
        return emitOptionalError(loc, name, " holds ", value, ", expected ",
                                 least, " to ", maxWindowStep);
  }
  return success();
}

static LogicalResult verifyConvSizes(std::optional<Location> loc,
                                     const ConvGeometry &geometry,
                                     ArrayRef<int64_t> input,
                                     ArrayRef<int64_t> filter) {
  int64_t channels = input[geometry.input.getChannelDim()];
  int64_t outputChannels = filter[geometry.filter.getBatchDim()];
  if (ShapedType::isDynamic(channels))
    return emitOptionalError(loc, "input must have a static channel count");
  if (geometry.groups < 1 || channels % geometry.groups != 0 ||
      outputChannels % geometry.groups != 0)
    return emitOptionalError(loc, "groups is ", geometry.groups,
                             ", expected a divisor of the ", channels,
                             " input and ", outputChannels, " output channels");

  SmallVector<int64_t> expected(filter);
  expected[geometry.filter.getChannelDim()] = channels / geometry.groups;
  if (filter != ArrayRef(expected))
    return emitOptionalError(loc, "filter has shape ", formatShape(filter),
                             ", expected ", formatShape(expected),
                             " for an input with ", channels, " channels");

  for (auto [index, window] : llvm::enumerate(geometry.windows)) {
    unsigned dim = geometry.input.getSpatialDim(index);
    if (ShapedType::isDynamic(input[dim]))
      continue;
    int64_t padded = input[dim] + window.padBefore + window.padAfter;
    if (padded < window.getSpan())
      return emitOptionalError(loc, "filter spans ", window.getSpan(),
                               " elements along ",
                               geometry.input.getLetters().substr(dim, 1),
                               ", but the padded input has only ", padded);
  }
  return success();
}

LogicalResult ConvOp::inferReturnTypes(MLIRContext *context,
                                       std::optional<Location> loc,
                                       Adaptor conv,
                                       SmallVectorImpl<Type> &inferred) {
  if (failed(verifyConvClauses(loc, conv)))
    return failure();
  ConvGeometry geometry = getConvGeometry(conv);
  ArrayRef<int64_t> input = getShape(conv.getInput());
  ArrayRef<int64_t> filter = getShape(conv.getFilter());
  if (failed(verifyConvSizes(loc, geometry, input, filter)))
    return failure();

  auto inputShape = llvm::map_to_vector(input, [&](int64_t size) {
    return ShapedType::isDynamic(size) ? getAffineSymbolExpr(0, context)
                                       : getAffineConstantExpr(size, context);
  });
  auto shape = llvm::map_to_vector(
      geometry.getOutputShape(inputShape,
                              filter[geometry.filter.getBatchDim()]),
      getStaticSize);
  inferred.push_back(
      RankedTensorType::get(shape, getElementTypeOrSelf(conv.getInput())));
  return success();
}

LogicalResult ConvOp::verify() {
  Type expected = getInput().getType().getElementType();
  Type actual = getFilter().getType().getElementType();
  if (actual != expected)
    return emitOpError("filter has element type ")
           << actual << ", expected the input's " << expected;
  return verifyInferredShape(*this);
}

//===----------------------------------------------------------------------===//
// BiasOp and BatchNormOp
//===----------------------------------------------------------------------===//

LogicalResult BiasOp::verify() {
  if (failed(verifyLayout(getLoc(), "layout", getLayout(),
                          getInput().getType().getRank())))
    return failure();
  return verifyChannelShape(*this, "bias", getBias(), getInput(),
                            Layout(getLayout()));
}

LogicalResult BatchNormOp::verify() {
  if (failed(verifyLayout(getLoc(), "layout", getLayout(),
                          getInput().getType().getRank())))
    return failure();
  if (!getEpsilon().isFinite() || getEpsilon().isNegative())
    return emitOpError("epsilon must be finite and not negative");

  Layout layout(getLayout());
  SmallVector<int64_t> oneSample(getShape(getInput()));
  oneSample[layout.getBatchDim()] = 1;
  const std::pair<StringRef, Value> parameters[] = {
      {"scale", getScale()},
      {"bias", getBias()},
      {"mean", getMean()},
      {"variance", getVariance()}};
  for (auto [name, value] : parameters)
    if (failed(getMode() == BatchNormMode::Spatial
                   ? verifyChannelShape(*this, name, value, getInput(), layout)
                   : verifyShape(*this, name, value, oneSample)))
      return failure();
  return success();
}

//===----------------------------------------------------------------------===//
// ActivationOp
//===----------------------------------------------------------------------===//

unsigned ActivationOp::getNumCoefficients(ActivationMode mode) {
  switch (mode) {
  case ActivationMode::Power:
    return 3;
  case ActivationMode::Tanh:
  case ActivationMode::Clamp:
    return 2;
  case ActivationMode::ClippedRelu:
  case ActivationMode::LeakyRelu:
  case ActivationMode::Elu:
    return 1;
  default:
    return 0;
  }
}

std::array<float, 3> ActivationOp::getCoefficients() {
  auto get = [](FloatAttr attr) {
    return attr ? attr.getValue().convertToFloat() : 1.0f;
  };
  return {get(getAlphaAttr()), get(getBetaAttr()), get(getGammaAttr())};
}

LogicalResult ActivationOp::verify() {
  StringRef mode = stringifyActivationMode(getMode());
  bool hasDefaults =
      getMode() == ActivationMode::Tanh || getMode() == ActivationMode::Elu;
  const std::pair<StringRef, FloatAttr> coefficients[] = {
      {"alpha", getAlphaAttr()},
      {"beta", getBetaAttr()},
      {"gamma", getGammaAttr()}};
  for (auto [index, coefficient] : llvm::enumerate(coefficients)) {
    auto [name, value] = coefficient;
    bool isUsed = index < getNumCoefficients(getMode());
    if (value && !isUsed)
      return emitOpError() << mode << " takes no " << name;
    if (!value && isUsed && !hasDefaults)
      return emitOpError() << mode << " needs " << name;
  }
  return success();
}

//===----------------------------------------------------------------------===//
// AddOp, MultiplyOp and CastOp
//===----------------------------------------------------------------------===//

/// Unlike upstream's rule, a `?` matches only another `?` or a 1: a kernel is
/// compiled for one way of broadcasting.
static LogicalResult inferBroadcastType(std::optional<Location> loc, Value lhs,
                                        Value rhs,
                                        SmallVectorImpl<Type> &inferred) {
  ArrayRef<int64_t> longer = getShape(lhs), shorter = getShape(rhs);
  if (longer.size() < shorter.size())
    std::swap(longer, shorter);
  SmallVector<int64_t> shape(longer);
  for (auto [size, other] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(shorter))) {
    if (size == 1)
      size = other;
    else if (other != 1 && other != size)
      return emitOptionalError(loc, "rhs has shape ",
                               formatShape(getShape(rhs)),
                               ", which does not broadcast with the shape ",
                               formatShape(getShape(lhs)), " of lhs");
  }
  inferred.push_back(RankedTensorType::get(shape, getElementTypeOrSelf(lhs)));
  return success();
}

LogicalResult AddOp::inferReturnTypes(MLIRContext *,
                                      std::optional<Location> loc, Adaptor add,
                                      SmallVectorImpl<Type> &inferred) {
  return inferBroadcastType(loc, add.getLhs(), add.getRhs(), inferred);
}

LogicalResult AddOp::verify() { return verifyInferredShape(*this); }

LogicalResult MultiplyOp::inferReturnTypes(MLIRContext *,
                                           std::optional<Location> loc,
                                           Adaptor multiply,
                                           SmallVectorImpl<Type> &inferred) {
  return inferBroadcastType(loc, multiply.getLhs(), multiply.getRhs(),
                            inferred);
}

LogicalResult MultiplyOp::verify() { return verifyInferredShape(*this); }

LogicalResult CastOp::verify() {
  return verifyShape(*this, "result", getResult(), getShape(getInput()));
}
