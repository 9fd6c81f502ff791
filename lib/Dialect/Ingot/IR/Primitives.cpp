//===- Primitives.cpp - The ops that decomposition and fusion leave -------===//

#include "ScalarBody.h"
#include "Verification.h"
#include "ingot/Dialect/Ingot/IR/Ranges.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace ingot;

//===----------------------------------------------------------------------===//
// Maps and loops
//===----------------------------------------------------------------------===//

LogicalResult ingot::verifyAccess(Operation *op, const Twine &name,
                                  AffineMap map, Value tensor,
                                  unsigned numLoops,
                                  const RangeAnalysis &ranges) {
  size_t rank = getStaticShape(tensor).size();
  if (map.getNumDims() != numLoops || map.getNumResults() != rank)
    return op->emitOpError() << name << " must take " << numLoops
                             << " loops to " << rank << " coordinates";
  for (AffineExpr coordinate : map.getResults())
    if (!ranges.getBounds(coordinate))
      return op->emitOpError()
             << name
             << " must have positive divisors, and every term below 2^62";
  return success();
}

static LogicalResult verifyInputMaps(Operation *op, ArrayRef<AffineMap> maps,
                                     ArrayRef<AffineExpr> extents) {
  if (op->getNumOperands() == 0)
    return op->emitOpError("needs at least one input");
  if (maps.size() != op->getNumOperands())
    return op->emitOpError("needs one map for each input");
  RangeAnalysis ranges(op, extents);
  for (auto [index, map, input] : llvm::enumerate(maps, op->getOperands()))
    if (failed(verifyAccess(op, "map #" + Twine(index), map, input,
                            extents.size(), ranges)))
      return failure();
  return success();
}

LogicalResult ingot::verifyExtents(Operation *op, AffineMap extents,
                                   AffineMap resultMap) {
  unsigned numLoops = extents.getNumResults();
  if (extents.getNumDims() != 0 && extents.getNumDims() != numLoops)
    return op->emitOpError("extents must take its ") << numLoops << " loops";
  RangeAnalysis ranges(op, extents.getResults());
  for (auto [loop, extent] : llvm::enumerate(extents.getResults())) {
    for (unsigned other : llvm::seq(extents.getNumDims()))
      if (extent.isFunctionOfDim(other) && (resultMap.isFunctionOfDim(loop) ||
                                            !resultMap.isFunctionOfDim(other)))
        return op->emitOpError("only the extent of a summed loop may depend on "
                               "loops, and only on those of the result");
    int64_t size = getStaticSize(extent);
    if (ShapedType::isStatic(size) && (size < 1 || size > maxElements))
      return op->emitOpError("has the extent ")
             << size << ", expected 1 to 2^" << llvm::Log2_64(maxElements);
    std::optional<ValueBounds> bounds = ranges.getBounds(extent);
    if (!bounds)
      return op->emitOpError(
          "extents must have positive divisors, and every term below 2^62");
    if (!extent.isSymbolicOrConstant() && bounds->min < 0)
      return op->emitOpError("the extent of loop ")
             << loop << " may be negative";
  }
  return success();
}

//===----------------------------------------------------------------------===//
// ConstantOp, IotaOp and InsertOp
//===----------------------------------------------------------------------===//

LogicalResult ConstantOp::verify() {
  if (!isa<DenseIntOrFPElementsAttr>(getValue()))
    return emitOpError("value must be written as dense<...>");
  return success();
}

LogicalResult IotaOp::verify() {
  if (!getType().hasStaticShape() && !getType().getEncoding())
    return emitOpError("needs its symbolic shape as its encoding");
  if (RangeAnalysis(*this).getMax(getSymbolicShape(getType()).front()) - 1 >
      INT32_MAX)
    return emitError("positions beyond 2^31 are needed here, but they are "
                     "computed in i32");
  return success();
}

LogicalResult InsertOp::verify() {
  int64_t rank = getType().getRank();
  if (getPart().getType().getRank() != rank || getOffsets().getNumDims() != 0 ||
      getOffsets().getNumResults() != rank)
    return emitOpError("part and offsets must have the result's ")
           << rank << " dimensions";
  Value whole = getWhole();
  if (!whole)
    return success();
  if (whole.getType() != getType())
    return emitOpError("whole must have the result's type");
  auto continues = [&](OpOperand &use) {
    return isa<InsertOp>(use.getOwner()) && use.getOperandNumber() == 1;
  };
  if (!isa_and_present<InsertOp, FusedOp>(whole.getDefiningOp()) ||
      llvm::count_if(whole.getUses(), continues) > 1)
    return emitOpError(
        "whole must come from an insert that no other continues");
  return success();
}

//===----------------------------------------------------------------------===//
// PointwiseOp
//===----------------------------------------------------------------------===//

static SmallVector<AffineMap> getBroadcastMaps(ValueRange inputs,
                                               RankedTensorType result) {
  return llvm::map_to_vector(inputs.getTypes(), [&](Type input) {
    return getBroadcastMap(cast<RankedTensorType>(input), result);
  });
}

/// Returns whether an op without `maps` would do the same. It would take each
/// `?` of an input to be the result's.
static bool areImplied(ArrayRef<AffineMap> maps, ValueRange inputs,
                       RankedTensorType type) {
  auto broadcasts = [&](Type input) {
    auto tensor = cast<RankedTensorType>(input);
    int64_t offset = type.getRank() - tensor.getRank();
    return offset >= 0 &&
           llvm::all_of(llvm::seq(tensor.getRank()), [&](unsigned dim) {
             return tensor.getDimSize(dim) == 1 ||
                    haveSameSize(tensor, dim, type, offset + dim);
           });
  };
  return llvm::all_of(inputs.getTypes(), broadcasts) &&
         llvm::equal(maps, getBroadcastMaps(inputs, type));
}

void PointwiseOp::dropImpliedMaps() {
  if (getMaps() && !getLookup() &&
      areImplied(getIndexingMaps(), getInputs(), getType()))
    removeMapsAttr();
}

void PointwiseOp::build(OpBuilder &builder, OperationState &state,
                        RankedTensorType type, ValueRange inputs,
                        ArrayRef<AffineMap> maps, ScalarBuilder buildBody) {
  state.addOperands(inputs);
  state.addTypes(type);
  if (!maps.empty() && !areImplied(maps, inputs, type))
    state.getOrAddProperties<Properties>().maps =
        builder.getAffineMapArrayAttr(maps);

  addScalarBody(builder, state,
                [&](ImplicitLocOpBuilder &b, ValueRange scalars) {
                  return SmallVector<Value>{buildBody(b, scalars)};
                });
}

SmallVector<AffineMap> PointwiseOp::getIndexingMaps() {
  if (ArrayAttr maps = getMapsAttr())
    return llvm::to_vector(maps.getAsValueRange<AffineMapAttr>());
  return getBroadcastMaps(getInputs(), getType());
}

static AffineMap getInputMap(PointwiseOp op, unsigned input) {
  if (ArrayAttr maps = op.getMapsAttr())
    return cast<AffineMapAttr>(maps[input]).getValue();
  return getBroadcastMap(cast<RankedTensorType>(op.getOperand(input).getType()),
                         op.getType());
}

static RankedTensorType getTypeOf(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

/// Returns the symbolic shape, or a stand-in for it before decomposition.
static SmallVector<AffineExpr> getAnyShape(Value tensor) {
  return getTypeOf(tensor).getEncoding() ? getSymbolicShape(getTypeOf(tensor))
                                         : getPlaceholderShape(tensor);
}

bool PointwiseOp::readsInPlace(unsigned input) {
  return !looksUp(input) && getInputMap(*this, input).isIdentity() &&
         haveSameShape(getTypeOf(getOperand(input)), getType());
}

bool PointwiseOp::mayReadOutside(unsigned input) {
  if (!getMaps() || looksUp(input))
    return looksUp(input);
  RangeAnalysis ranges(*this, getAnyShape(getResult()));
  return !llvm::all_of_zip(getInputMap(*this, input).getResults(),
                           getAnyShape(getOperand(input)),
                           [&](AffineExpr coordinate, AffineExpr size) {
                             return ranges.staysBelow(coordinate, size);
                           });
}

Value PointwiseOp::getYieldedValue() {
  return getBody().front().getTerminator()->getOperand(0);
}

ParseResult PointwiseOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseOpWithScalarBody(parser, state, [&] {
    auto &properties = state.getOrAddProperties<Properties>();
    return failure(
        (succeeded(parser.parseOptionalKeyword("maps")) &&
         parser.parseAttribute(properties.maps)) ||
        (succeeded(parser.parseOptionalKeyword("lookup")) &&
         parser.parseCustomAttributeWithFallback(properties.lookup)));
  });
}

void PointwiseOp::print(OpAsmPrinter &printer) {
  printOpWithScalarBody(printer, *this, [&] {
    if (getMaps())
      printer << " maps " << getMapsAttr();
    if (getLookup()) {
      printer << " lookup ";
      printer.printStrippedAttrOrType(getLookupAttr());
    }
  });
}

static LogicalResult verifyLookup(PointwiseOp op, ArrayRef<int64_t> dims) {
  if (!op.getMaps() || dims.empty() || dims.size() >= op.getNumOperands())
    return op.emitOpError("lookup needs maps, and an input for each dimension "
                          "after the one that it reads");
  for (auto [dim, index] : llvm::zip(dims, op.getInputs().drop_front())) {
    if (failed(verifyDim(op.getLoc(), dim,
                         getStaticShape(op.getOperand(0)).size())))
      return failure();
    if (!getElementTypeOrSelf(index).isInteger() ||
        llvm::count(dims, dim) > 1 || getInputMap(op, 0).getResult(dim) != 0)
      return op.emitOpError("must look up by integers, in distinct dimensions "
                            "for which the map gives 0");
  }
  return success();
}

LogicalResult PointwiseOp::verify() {
  ArrayRef<int64_t> result = getType().getShape();
  if (!getMaps())
    for (auto [index, input] : llvm::enumerate(getInputs()))
      if (failed(verifyBroadcastsTo(*this, "input #" + Twine(index), input,
                                    result)))
        return failure();
  SmallVector<AffineMap> maps = getIndexingMaps();
  if (failed(verifyInputMaps(*this, maps, getAnyShape(getResult()))) ||
      (getLookup() && failed(verifyLookup(*this, *getLookup()))))
    return failure();
  if (getType().getEncoding())
    return success();

  llvm::SmallBitVector isGiven(result.size());
  for (auto [map, input] : llvm::zip(maps, getInputs()))
    for (auto [coordinate, size] :
         llvm::zip(map.getResults(), getStaticShape(input)))
      if (auto dim = dyn_cast<AffineDimExpr>(coordinate);
          dim && ShapedType::isDynamic(size))
        isGiven.set(dim.getPosition());
  for (auto [dim, size] : llvm::enumerate(result))
    if (ShapedType::isDynamic(size) && !isGiven[dim])
      return emitOpError("no input gives the size of result dimension ") << dim;
  return success();
}

LogicalResult PointwiseOp::verifyRegions() {
  return verifyScalarBody(*this, getWideType(getType().getElementType()));
}

//===----------------------------------------------------------------------===//
// ContractionOp
//===----------------------------------------------------------------------===//

LogicalResult ContractionOp::verify() {
  if (failed(verifyProductTypes(*this, "lhs", "rhs")) ||
      failed(verifyExtents(*this, getExtents(), getResultMap())))
    return failure();
  RangeAnalysis ranges(*this, getExtents().getResults());
  const std::tuple<StringRef, AffineMap, Value> accesses[] = {
      {"lhs map", getLhsMap(), getLhs()},
      {"rhs map", getRhsMap(), getRhs()},
      {"result map", getResultMap(), getResult()}};
  for (auto [name, map, tensor] : accesses)
    if (failed(verifyAccess(*this, name, map, tensor,
                            getExtents().getNumResults(), ranges)))
      return failure();
  return success();
}

//===----------------------------------------------------------------------===//
// ReductionOp
//===----------------------------------------------------------------------===//

static unsigned getNumResultsOf(ReductionKind kind) {
  return kind == ReductionKind::Moments ? 2 : 1;
}

static ArrayAttr getKindsAttrOf(Builder &builder,
                                ArrayRef<ReductionKind> kinds) {
  return builder.getI32ArrayAttr(llvm::map_to_vector(
      kinds, [](ReductionKind kind) { return static_cast<int32_t>(kind); }));
}

void ReductionOp::build(OpBuilder &builder, OperationState &state,
                        ArrayRef<ReductionKind> kinds, ValueRange inputs,
                        AffineMap extents, ArrayRef<AffineMap> maps,
                        AffineMap resultMap, bool skipPadding,
                        ScalarsBuilder buildBody) {
  state.addOperands(inputs);
  auto &properties = state.getOrAddProperties<Properties>();
  properties.kinds = getKindsAttrOf(builder, kinds);
  properties.extents = AffineMapAttr::get(extents);
  properties.maps = builder.getAffineMapArrayAttr(maps);
  properties.result_map = AffineMapAttr::get(resultMap);
  if (skipPadding)
    properties.skip_padding = builder.getUnitAttr();

  auto shape = AffineMap::get(0, extents.getNumSymbols(),
                              projectShape(resultMap, extents.getResults()),
                              builder.getContext());
  for (auto [kind, value] :
       llvm::zip_equal(kinds, addScalarBody(builder, state, buildBody)))
    state.types.append(getNumResultsOf(kind),
                       getTensorType(shape, value.getType()));
}

SmallVector<ReductionKind> ReductionOp::getKindList() {
  return llvm::to_vector(getKinds().getAsValueRange<ReductionKindAttr>());
}

SmallVector<AffineMap> ReductionOp::getIndexingMaps() {
  return llvm::to_vector(getMaps().getAsValueRange<AffineMapAttr>());
}

ValueRange ReductionOp::getYieldedValues() {
  return getBody().front().getTerminator()->getOperands();
}

ParseResult ReductionOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<ReductionKind> kinds;
  auto parseKind = [&]() -> ParseResult {
    SMLoc loc = parser.getCurrentLocation();
    StringRef keyword;
    if (parser.parseKeyword(&keyword))
      return failure();
    std::optional<ReductionKind> kind = symbolizeReductionKind(keyword);
    if (!kind)
      return parser.emitError(loc, "expected sum, max or moments");
    kinds.push_back(*kind);
    return success();
  };
  if (parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Square, parseKind))
    return failure();
  auto &properties = state.getOrAddProperties<Properties>();
  properties.kinds = getKindsAttrOf(parser.getBuilder(), kinds);
  if (succeeded(parser.parseOptionalKeyword("skip_padding")))
    properties.skip_padding = parser.getBuilder().getUnitAttr();
  return parseOpWithScalarBody(parser, state, [&] {
    return failure(parser.parseKeyword("extents") ||
                   parser.parseAttribute(properties.extents) ||
                   parser.parseKeyword("maps") ||
                   parser.parseAttribute(properties.maps) ||
                   parser.parseKeyword("result") ||
                   parser.parseAttribute(properties.result_map));
  });
}

void ReductionOp::print(OpAsmPrinter &printer) {
  printer << " [";
  llvm::interleaveComma(llvm::map_range(getKindList(), stringifyReductionKind),
                        printer);
  printer << (getSkipPadding() ? "] skip_padding" : "]");
  printOpWithScalarBody(printer, *this, [&] {
    printer << " extents " << getExtentsAttr() << " maps " << getMapsAttr()
            << " result " << getResultMapAttr();
  });
}

/// Unlike upstream's projected permutations, this may have more results than
/// loops.
static bool keepsDistinctLoops(AffineMap map) {
  return map.getNumSymbols() == 0 &&
         llvm::all_of(map.getResults(), [&](AffineExpr coordinate) {
           return coordinate == 0 ||
                  (isa<AffineDimExpr>(coordinate) &&
                   llvm::count(map.getResults(), coordinate) == 1);
         });
}

LogicalResult ReductionOp::verify() {
  ArrayRef<AffineExpr> extents = getExtents().getResults();
  if (getResultMap().getNumDims() != extents.size() ||
      !keepsDistinctLoops(getResultMap()))
    return emitOpError("result map must take ")
           << extents.size() << " loops to distinct ones of them, or to 0";
  if (failed(verifyExtents(*this, getExtents(), getResultMap())) ||
      failed(verifyInputMaps(*this, getIndexingMaps(), extents)))
    return failure();

  SmallVector<ReductionKind> kinds = getKindList();
  if (kinds.empty())
    return emitOpError("needs at least one kind");
  if (getSkipPadding() && llvm::is_contained(kinds, ReductionKind::Moments))
    return emitOpError("cannot skip padding with moments");
  unsigned expected = llvm::sum_of(llvm::map_range(kinds, getNumResultsOf));
  if (getNumResults() != expected)
    return emitOpError("has ")
           << getNumResults() << " results, expected " << expected;

  auto shape =
      llvm::map_to_vector(projectShape(getResultMap(), extents), getStaticSize);
  for (OpResult result : getResults())
    if (failed(verifyShape(*this, "result #" + Twine(result.getResultNumber()),
                           result, shape)))
      return failure();
  return success();
}

LogicalResult ReductionOp::verifyRegions() {
  SmallVector<Type> yielded;
  ResultRange results = getResults();
  for (ReductionKind kind : getKindList()) {
    for (Value result : results.take_front(getNumResultsOf(kind)))
      if (kind != ReductionKind::Sum && !getElementTypeOrSelf(result).isF32())
        return emitOpError() << stringifyReductionKind(kind) << " gives f32";
    yielded.push_back(getElementTypeOrSelf(results.front()));
    results = results.drop_front(getNumResultsOf(kind));
  }
  return verifyScalarBody(*this, yielded);
}

//===----------------------------------------------------------------------===//
// FusedOp
//===----------------------------------------------------------------------===//

SmallVector<Value> FusedOp::getComputedValues() {
  Block &body = getBody().front();
  return llvm::map_to_vector(body.back().getOperands(), [](Value value) {
    auto insert = value.getDefiningOp<InsertOp>();
    return insert ? insert.getPart() : value;
  });
}

LogicalResult FusedOp::verifyRegions() {
  Block &body = getBody().front();
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || yield.getOperandTypes() != getResultTypes() ||
      getResults().empty())
    return emitOpError("body must end with an ingot.yield of the result types");

  if (auto recurrence = dyn_cast<RecurrenceOp>(body.front())) {
    if (recurrence->getNextNode() != yield ||
        !llvm::equal(yield.getValues(), recurrence.getResults()))
      return emitOpError("must hold a recurrence alone, and yield its results");
    return success();
  }

  // The anchor's results and all that is computed from them.
  llvm::SmallDenseSet<Value> epilogue;
  for (Operation &op : body.without_terminator()) {
    if (isa<ContractionOp, ReductionOp>(op)) {
      if (!epilogue.empty())
        return op.emitOpError(
            "is the second contraction or reduction of a fused region");
      epilogue.insert_range(op.getResults());
      continue;
    }
    if (auto insert = dyn_cast<InsertOp>(op)) {
      if (!insert->hasOneUse() || *insert->user_begin() != yield)
        return op.emitOpError("must be yielded once, and have no other use");
      continue;
    }
    auto pointwise = dyn_cast<PointwiseOp>(op);
    if (!pointwise)
      return op.emitOpError("is not supported in a fused region");
    if (pointwise.getLookup() &&
        pointwise.getOperand(0).getParentBlock() == &body)
      return op.emitOpError("must look up a tensor from outside the region");
    for (auto [index, input] : llvm::enumerate(pointwise.getInputs())) {
      if (!epilogue.contains(input))
        continue;
      if (!pointwise.readsInPlace(index))
        return op.emitOpError(
            "must read the anchor's values at its own coordinates");
      epilogue.insert(pointwise);
    }
  }

  SmallVector<Value> computed = getComputedValues();
  auto first = cast<RankedTensorType>(computed.front().getType());
  for (auto [index, value] : llvm::enumerate(computed)) {
    auto type = cast<RankedTensorType>(value.getType());
    if (type.getShape() != first.getShape())
      return emitOpError("result #")
             << index << " has shape " << formatShape(type.getShape())
             << ", expected " << formatShape(first.getShape());
    if (yield.getOperand(index).getParentBlock() != &body)
      return emitOpError("result #") << index << " must be computed inside";
    if (!epilogue.empty() && !epilogue.contains(value))
      return emitOpError("result #") << index << " must depend on the anchor";
  }
  return success();
}
