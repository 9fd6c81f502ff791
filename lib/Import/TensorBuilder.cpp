//===- TensorBuilder.cpp - Builds ops on the importer's tensors -----------===//

#include "TensorBuilder.h"

#include "TensorReader.h"
#include "ingot/Dialect/Ingot/IR/ScalarOps.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ingot::importer {

static APFloat roundTo(FloatType type, double number) {
  APFloat value(number);
  bool losesInfo = false;
  value.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                &losesInfo);
  return value;
}

Scalar Scalar::get(double number, Type element) {
  MLIRContext *context = element.getContext();
  if (auto type = dyn_cast<FloatType>(element))
    return {getAffineConstantExpr(1, context),
            roundTo(type, number).convertToDouble()};
  APSInt whole(64, /*isUnsigned=*/false);
  bool isExact = false;
  APFloat(number).convertToInteger(whole, APFloat::rmTowardZero, &isExact);
  return {getAffineConstantExpr(
      element.isInteger(1) ? number != 0 : whole.getSExtValue(), context)};
}

std::optional<int64_t> countIfSmall(ArrayRef<AffineExpr> shape) {
  if (llvm::is_contained(shape, 0))
    return 0;
  int64_t count = 1;
  for (AffineExpr size : shape) {
    int64_t length = getConstant(size).value_or(-1);
    if (length < 0 || length > maxKnownElements / count)
      return std::nullopt;
    count *= length;
  }
  return count;
}

InFlightDiagnostic TensorBuilder::error() {
  ++numErrors;
  return emitError() << subject << (subject.empty() ? "" : ": ");
}

//===----------------------------------------------------------------------===//
// Sizes
//===----------------------------------------------------------------------===//

AffineExpr TensorBuilder::count(ArrayRef<AffineExpr> shape) {
  return cancelFactors(shape, {}, context).first;
}

LogicalResult TensorBuilder::equate(AffineExpr lhs, AffineExpr rhs,
                                    const Twine &what) {
  if (areEqual(lhs, rhs))
    return success();
  if (sizes.unify(lhs, rhs))
    return failure();
  return error() << what << " must agree, but are " << sizes.describe(lhs)
                 << " and " << sizes.describe(rhs)
                 << (getConstant(lhs) && getConstant(rhs) ? "" : fixSizesHint);
}

FailureOr<int64_t> TensorBuilder::requireStatic(AffineExpr size,
                                                const Twine &what) {
  if (std::optional<int64_t> constant = getConstant(size))
    return *constant;
  return error() << what << " must be static, but depends on "
                 << sizes.describe(size) << fixSizesHint;
}

FailureOr<Integers> TensorBuilder::requireStatic(ArrayRef<AffineExpr> list,
                                                 const Twine &what) {
  Integers integers;
  for (AffineExpr size : list) {
    IMPORT_LET(integer, requireStatic(size, what));
    integers.push_back(integer);
  }
  return integers;
}

LogicalResult TensorBuilder::checkShape(ArrayRef<AffineExpr> shape) {
  double elements = 1;
  for (AffineExpr length : shape) {
    if (length != 0 && !sizes.assumeAtMost(size(1), length))
      return error() << "gives the shape " << sizes.describe(shape)
                     << (getConstant(length)
                             ? ", which is negative"
                             : ", which is empty at the least sizes");
    elements *= std::max(sizes.getLeast(length), 1.0);
  }
  if (elements > double(maxElements) || std::ssize(shape) > maxRank)
    return error() << "gives a tensor beyond the limits of rank " << maxRank
                   << " and 2^" << llvm::Log2_64(maxElements) << " elements";
  return success();
}

FailureOr<Shape> TensorBuilder::broadcastShapes(ArrayRef<Tensor> tensors) {
  Shape shape;
  for (const Tensor &tensor : tensors) {
    if (tensor.shape.size() > shape.size())
      shape.insert(shape.begin(), tensor.shape.size() - shape.size(), size(1));
    for (auto [common, own] :
         llvm::zip(llvm::reverse(shape), llvm::reverse(tensor.shape))) {
      if (common == 1)
        common = own;
      else if (own != 1)
        IMPORT_TRY(equate(common, own, "sizes that do not broadcast"));
    }
  }
  return shape;
}

//===----------------------------------------------------------------------===//
// Types and values
//===----------------------------------------------------------------------===//

Type TensorBuilder::getComputedType(Type element) {
  if (element.isF32())
    return real;
  element = getBufferType(element);
  if (element.isF64() || element.isInteger(16) ||
      element.isUnsignedInteger(32) || element.isUnsignedInteger(64))
    return getWideType(element);
  return element;
}

RankedTensorType TensorBuilder::getType(ArrayRef<AffineExpr> shape,
                                        Type stored) {
  return getTensorType(AffineMap::get(0, sizes.getNumSymbols(), shape, context),
                       stored);
}

/// Adapts a formula to the builders of the primitives.
static Value applyFormula(Formula formula, ImplicitLocOpBuilder &builder,
                          ValueRange scalars) {
  Number result = formula(llvm::map_to_vector(
      scalars, [&](Value scalar) { return Number(builder, scalar); }));
  return (result.getValue().getType().isInteger(1) ? result.toBoolean()
                                                   : result)
      .getValue();
}

static Value createPointwise(TensorBuilder &b, RankedTensorType type,
                             ValueRange inputs, ArrayRef<AffineMap> maps,
                             Formula formula) {
  return PointwiseOp::create(
      b, type, inputs, maps, [&](ImplicitLocOpBuilder &body, ValueRange x) {
        return convertWide(body, body.getLoc(), applyFormula(formula, body, x),
                           type.getElementType());
      });
}

static Number copy(Numbers x) { return x[0]; }

bool TensorBuilder::checkFitsDevice(double integer) {
  if (integer >= INT32_MIN && integer <= INT32_MAX)
    return true;
  if (!hasFailed())
    error() << "needs the integer " << llvm::formatv("{0:f0}", integer).str()
            << " on the device, where integers have 32 bits";
  return false;
}

/// A kernel learns a run-time size by reading an iota at that place.
Value TensorBuilder::materializeSize(Scalar scalar, Type stored) {
  double bound = sizes.getLeast(scalar.size);
  auto least = checkFitsDevice(bound) ? int64_t(std::min(bound, 0.0)) : 0;
  return createPointwise(
      *this, getType(size(1), stored), iota(size(INT32_MAX)).value,
      getIndexMap(1, scalar.size - least, context), [&](Numbers x) {
        Number whole = x[0] + double(least);
        return stored.isInteger() ? whole : whole.toFloat() * scalar.factor;
      });
}

Value TensorBuilder::materialize(const Tensor &tensor) {
  Type stored = getBufferType(tensor.element);
  if (!tensor.bytes.empty())
    return ConstantOp::create(*this,
                              DenseElementsAttr::getFromRawBuffer(
                                  getType(tensor.shape, stored),
                                  {tensor.bytes.data(), tensor.bytes.size()}));

  Shape shape = tensor.shape;
  bool isStatic = llvm::all_of(shape, llvm::IsaPred<AffineConstantExpr>);
  bool isConstant = llvm::all_of(
      tensor.known, [](Scalar scalar) { return scalar.getNumber(); });
  if (tensor.isSplat() && !(isStatic && isConstant))
    shape.clear();
  Value value;
  if (isConstant) {
    SmallVector<Attribute> elements;
    for (Scalar scalar : tensor.known) {
      if (auto type = dyn_cast<FloatType>(stored)) {
        elements.push_back(
            getFloatAttr(type, roundTo(type, *scalar.getNumber())));
        continue;
      }
      int64_t whole = *getConstant(scalar.size);
      checkFitsDevice(double(whole));
      elements.push_back(getIntegerAttr(
          stored, APInt(64, whole).trunc(stored.getIntOrFloatBitWidth())));
    }
    value = ConstantOp::create(
        *this, DenseElementsAttr::get(getType(shape, stored), elements));
  } else {
    stored = tensor.isFloat() ? Type(getF32Type()) : getI32Type();
    auto parts = llvm::map_to_vector(tensor.known, [&](Scalar scalar) {
      return materializeSize(scalar, stored);
    });
    value = ConcatOp::create(*this, getType(count(shape), stored), parts, 0);
    value = ReshapeOp::create(*this, getType(shape, stored), value);
  }
  if (shape == tensor.shape)
    return value;
  return BroadcastOp::create(*this, getType(tensor.shape, stored), value);
}

static Value convert(TensorBuilder &b, Value value, Type stored) {
  auto type = cast<RankedTensorType>(value.getType());
  if (type.getElementType() == stored)
    return value;
  return createPointwise(b, b.getType(getSymbolicShape(type), stored), value,
                         {}, copy);
}

Value TensorBuilder::getExactValue(const Tensor &tensor) {
  Value value = tensor.value ? tensor.value : materialize(tensor);
  Type stored = getElementTypeOrSelf(value);
  return stored.isF32() ? value
                        : convert(*this, value, getComputedType(stored));
}

Value TensorBuilder::getValue(const Tensor &tensor, Type stored) {
  stored = stored ? stored : getComputedType(tensor.element);
  if (tensor.bytes.empty() || !tensor.element.isF32() ||
      !(stored.isF16() || stored.isBF16()))
    return convert(*this, tensor.value ? tensor.value : materialize(tensor),
                   stored);

  // Constant folding would be slower, and keep the f32 weights in the context.
  std::vector<char> bytes(tensor.bytes.size() / 2);
  auto *encode = stored.isF16() ? encodeF16 : encodeBF16;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    using namespace llvm::support::endian;
    write16le(&bytes[at], encode(std::bit_cast<float>(
                              read32le(tensor.bytes.data() + 2 * at))));
  }
  return ConstantOp::create(*this, DenseElementsAttr::getFromRawBuffer(
                                       getType(tensor.shape, stored), bytes));
}

//===----------------------------------------------------------------------===//
// Computing
//===----------------------------------------------------------------------===//

Tensor TensorBuilder::list(ArrayRef<AffineExpr> integers) {
  return {
      getI64Type(),
      {size(std::ssize(integers))},
      {},
      llvm::map_to_vector<1>(integers, [](AffineExpr x) { return Scalar{x}; })};
}

Tensor TensorBuilder::iota(AffineExpr length) {
  return create<IotaOp>(getI32Type(), {length});
}

/// Wraps an i32 to the range of `element`; storing it would saturate.
static Number wrapAround(Number x, Type element) {
  unsigned bits = element.getIntOrFloatBitWidth();
  if (!element.isInteger() || x.isFloat() || bits == 1 || bits >= 32)
    return x;
  double half = 1 << (bits - 1);
  x = x & (2 * half - 1);
  return element.isUnsignedInteger() ? x : (x ^ half) - half;
}

FailureOr<Tensor> TensorBuilder::map(Type element, ArrayRef<Tensor> inputs,
                                     Formula formula) {
  IMPORT_LET(shape, broadcastShapes(inputs));
  Tensor result{element, shape};
  if (result.isEmpty())
    return result;
  auto values = llvm::map_to_vector(
      inputs, [&](const Tensor &input) { return getExactValue(input); });
  result.value = createPointwise(
      *this, getType(shape, getComputedType(element)), values, {},
      [&](Numbers x) { return wrapAround(formula(x), element); });
  return result;
}

FailureOr<SmallVector<Tensor, 2>>
TensorBuilder::accumulate(ReductionKind kind, ArrayRef<Tensor> inputs,
                          ArrayRef<int64_t> axes, Formula formula) {
  IMPORT_LET(extents, broadcastShapes(inputs));
  Tensor result{inputs.front().element, extents};
  Shape kept = getCoordinates(result.getRank());
  for (int64_t axis : axes) {
    result.shape[axis] = size(1);
    kept[axis] = size(0);
  }
  SmallVector<Tensor, 2> results(kind == ReductionKind::Moments ? 2 : 1,
                                 result);
  if (llvm::is_contained(extents, 0)) {
    for (Tensor &total : results)
      total = fill(result.element, result.shape,
                   kind == ReductionKind::Max ? -INFINITY : 0);
    return results;
  }

  SmallVector<Value> values;
  SmallVector<AffineMap> maps;
  for (const Tensor &input : inputs) {
    values.push_back(getExactValue(input));
    maps.push_back(
        getBroadcastMap(getType(input.shape, real), getType(extents, real)));
  }
  auto op = ReductionOp::create(
      *this, kind, values,
      AffineMap::get(0, sizes.getNumSymbols(), extents, context), maps,
      getIndexMap(kept.size(), kept, context), /*skipPadding=*/false,
      [&](ImplicitLocOpBuilder &body, ValueRange x) {
        return SmallVector<Value>{applyFormula(formula, body, x)};
      });
  for (auto [total, value] : llvm::zip_equal(results, op.getResults()))
    total.value = value;
  return results;
}

//===----------------------------------------------------------------------===//
// Rearranging
//===----------------------------------------------------------------------===//

/// Builds an op that gives `tensor`'s elements another shape and keeps their
/// type.
template <typename Op, typename... Args>
static Tensor move(TensorBuilder &b, const Tensor &tensor, Shape shape,
                   Args... args) {
  Value input = b.getExactValue(tensor);
  Value result = Op::create(b, b.getType(shape, getElementTypeOrSelf(input)),
                            input, args...);
  return {tensor.element, std::move(shape), result};
}

Shape TensorBuilder::getCoordinates(int64_t rank) {
  return Shape(getMultiDimIdentityMap(rank).getResults());
}

Tensor TensorBuilder::remapKnown(const Tensor &tensor, const Shape &shape,
                                 ArrayRef<AffineExpr> coordinates) {
  Tensor result{tensor.element, shape};
  AffineMap map = getIndexMap(shape.size(), coordinates, context);
  if (result.isEmpty())
    return result;
  if (map.isIdentity() && tensor.shape == shape)
    return tensor;
  std::optional<int64_t> elements = countIfSmall(shape);
  if (!tensor.isKnown() || !elements || !countIfSmall(tensor.shape) ||
      map.getNumSymbols() > 0)
    return {};

  Integers from = llvm::map_to_vector(tensor.shape, getStaticSize);
  Integers strides = computeStrides(llvm::map_to_vector(shape, getStaticSize));
  for (int64_t index : llvm::seq(*elements)) {
    Integers place = map.compose(delinearize(index, strides));
    bool isInside = llvm::all_of_zip(place, from, [](int64_t at, int64_t end) {
      return at >= 0 && at < end;
    });
    result.known.push_back(
        isInside ? tensor.at(linearize(place, computeStrides(from)))
                 : Scalar::get(0, tensor.element));
  }
  return result;
}

Tensor TensorBuilder::remap(const Tensor &tensor, Shape shape,
                            ArrayRef<AffineExpr> coordinates) {
  if (Tensor result = remapKnown(tensor, shape, coordinates))
    return result;
  if (tensor.isEmpty())
    return fill(tensor.element, shape, 0);
  Value input = getExactValue(tensor);
  Value result =
      createPointwise(*this, getType(shape, getElementTypeOrSelf(input)), input,
                      getIndexMap(shape.size(), coordinates, context), copy);
  return {tensor.element, std::move(shape), result};
}

Tensor TensorBuilder::reshape(Tensor tensor, Shape shape) {
  if (tensor.value && !tensor.isEmpty() && tensor.shape != shape)
    return move<ReshapeOp>(*this, tensor, shape);
  tensor.shape = std::move(shape);
  return tensor;
}

Tensor TensorBuilder::alignWith(const Tensor &vector, int64_t axis,
                                int64_t rank) {
  Shape shape = vector.shape;
  shape.resize(rank - axis, size(1));
  return reshape(vector, shape);
}

Tensor TensorBuilder::broadcast(const Tensor &tensor, Shape shape) {
  if (tensor.isSplat())
    return reshape(tensor, shape);
  AffineMap map =
      getBroadcastMap(getType(tensor.shape, real), getType(shape, real));
  if (Tensor result = remapKnown(tensor, shape, map.getResults()))
    return result;
  return move<BroadcastOp>(*this, tensor, std::move(shape));
}

Tensor TensorBuilder::transpose(const Tensor &tensor, ArrayRef<int64_t> order) {
  Shape shape = applyPermutation(tensor.shape, order);
  if (tensor.isSplat())
    return reshape(tensor, shape);
  if (Tensor result =
          remapKnown(tensor, shape,
                     applyPermutation(getCoordinates(tensor.getRank()),
                                      invertPermutationVector(order))))
    return result;
  return move<TransposeOp>(*this, tensor, shape, order);
}

Tensor TensorBuilder::slice(const Tensor &tensor, int64_t axis,
                            AffineExpr first, AffineExpr length, int64_t step) {
  Shape shape = tensor.shape, coordinates = getCoordinates(tensor.getRank());
  shape[axis] = length;
  coordinates[axis] = coordinates[axis] * step + first;
  if (tensor.isSplat())
    return reshape(tensor, shape);
  if (Tensor result = remapKnown(tensor, shape, coordinates))
    return result;
  if (!getConstant(first) || !getConstant(length) || step < 0)
    return remap(tensor, shape, coordinates);
  int64_t from = *getConstant(first);
  return move<SliceOp>(
      *this, tensor, shape, axis, getI64IntegerAttr(from),
      getI64IntegerAttr(from + (*getConstant(length) - 1) * step + 1), step);
}

Tensor TensorBuilder::concat(ArrayRef<Tensor> tensors, int64_t axis) {
  Tensor result{tensors.front().element, tensors.front().shape};
  for (const Tensor &tensor : tensors.drop_front())
    result.shape[axis] = simplifySize(result.shape[axis] + tensor.shape[axis]);
  auto parts = llvm::filter_to_vector<1>(
      tensors, [](const Tensor &tensor) { return !tensor.isEmpty(); });
  if (parts.size() <= 1)
    return parts.empty() ? result : parts.front();

  if (!countIfSmall(result.shape) ||
      !llvm::all_of(parts, std::mem_fn(&Tensor::isKnown)))
    return create<ConcatOp>(
        result.element, result.shape,
        llvm::map_to_vector(parts,
                            [&](const Tensor &part) { return getValue(part); }),
        axis);
  for (int64_t row :
       llvm::seq(*countIfSmall(ArrayRef(result.shape).take_front(axis))))
    for (const Tensor &part : parts) {
      int64_t width = *countIfSmall(ArrayRef(part.shape).drop_front(axis));
      for (int64_t column : llvm::seq(width))
        result.known.push_back(part.at(row * width + column));
    }
  return result;
}

} // namespace ingot::importer
