//===- Primitives.cpp - The ops that decomposition and fusion leave -------===//

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Dialect/Ingot/IR/ScalarOps.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace ingot;

//===----------------------------------------------------------------------===//
// ConstantOp
//===----------------------------------------------------------------------===//

LogicalResult ConstantOp::verify() {
  if (!isa<DenseFPElementsAttr>(getValue()))
    return emitOpError("value must be written as dense<...>");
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

void PointwiseOp::build(OpBuilder &builder, OperationState &state,
                        RankedTensorType type, ValueRange inputs,
                        ArrayRef<AffineMap> maps, ScalarBuilder buildBody) {
  state.addOperands(inputs);
  state.addTypes(type);
  bool fitsResult = llvm::all_of(inputs.getTypes(), [&](Type input) {
    return cast<RankedTensorType>(input).getRank() <= type.getRank();
  });
  if (!maps.empty() &&
      !(fitsResult && llvm::equal(maps, getBroadcastMaps(inputs, type))))
    state.getOrAddProperties<Properties>().maps =
        builder.getAffineMapArrayAttr(maps);

  ImplicitLocOpBuilder bodyBuilder(state.location, builder);
  Block *body = bodyBuilder.createBlock(state.addRegion());
  for (size_t i = 0; i < inputs.size(); ++i)
    body->addArgument(builder.getF32Type(), state.location);
  YieldOp::create(bodyBuilder, buildBody(bodyBuilder, body->getArguments()));
}

SmallVector<AffineMap> PointwiseOp::getIndexingMaps() {
  if (ArrayAttr maps = getMapsAttr())
    return llvm::to_vector(maps.getAsValueRange<AffineMapAttr>());
  return getBroadcastMaps(getInputs(), getType());
}

Value PointwiseOp::getYieldedValue() {
  return getBody().front().getTerminator()->getOperand(0);
}

ParseResult PointwiseOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<OpAsmParser::UnresolvedOperand> inputs;
  if (parser.parseAssignmentList(arguments, inputs))
    return failure();
  for (OpAsmParser::Argument &argument : arguments)
    argument.type = parser.getBuilder().getF32Type();
  if (succeeded(parser.parseOptionalKeyword("maps")) &&
      parser.parseAttribute(state.getOrAddProperties<Properties>().maps))
    return failure();

  FunctionType type;
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperands(inputs, type.getInputs(), loc, state.operands))
    return failure();
  state.addTypes(type.getResults());
  return parser.parseRegion(*state.addRegion(), arguments,
                            /*enableNameShadowing=*/true);
}

void PointwiseOp::print(OpAsmPrinter &printer) {
  printer << " (";
  llvm::interleaveComma(llvm::zip(getBody().getArguments(), getInputs()),
                        printer, [&](auto pair) {
                          auto [argument, input] = pair;
                          printer << argument << " = " << input;
                        });
  printer << ")";
  if (getMaps())
    printer << " maps " << getMapsAttr();
  printer.printOptionalAttrDict((*this)->getAttrs(), {getMapsAttrName()});
  printer << " : ";
  printer.printFunctionalType(*this);
  printer << " ";
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
}

LogicalResult PointwiseOp::verify() {
  ArrayRef<int64_t> result = getType().getShape();
  if (getInputs().empty())
    return emitOpError("needs at least one input");
  if (getMaps() && getMaps()->size() != getInputs().size())
    return emitOpError("needs one map for each input");
  auto getShape = [&](size_t index) {
    return cast<RankedTensorType>(getInputs()[index].getType()).getShape();
  };
  for (size_t index = 0; index < getInputs().size(); ++index)
    if (!getMaps() && getShape(index).size() > result.size())
      return emitOpError("input #")
             << index << " has shape " << formatShape(getShape(index))
             << ", expected at most the result's rank " << result.size();

  llvm::SmallBitVector isRead(result.size());
  for (auto [index, map] : llvm::enumerate(getIndexingMaps())) {
    SmallVector<int64_t> expected;
    llvm::SmallBitVector isUsed(result.size());
    bool isValid = map.getNumDims() == result.size() && !map.getNumSymbols();
    for (AffineExpr coordinate : map.getResults()) {
      auto dim = dyn_cast<AffineDimExpr>(coordinate);
      isValid = isValid && (dim ? !isUsed[dim.getPosition()] : coordinate == 0);
      if (isValid && dim)
        isUsed.set(dim.getPosition());
      expected.push_back(isValid && dim ? result[dim.getPosition()] : 1);
    }
    if (!isValid)
      return emitOpError("map #")
             << index << " must take the result's " << result.size()
             << " coordinates to distinct ones of them, or to 0";
    if (getShape(index) != ArrayRef(expected))
      return emitOpError("input #")
             << index << " has shape " << formatShape(getShape(index))
             << ", expected " << formatShape(expected);
    isRead |= isUsed;
  }
  for (auto [dim, size] : llvm::enumerate(result))
    if (ShapedType::isDynamic(size) && !isRead[dim])
      return emitOpError("no input gives the size of result dimension ") << dim;
  return success();
}

/// Returns whether `op` has the types that its scalar function computes on.
static bool hasSupportedTypes(Operation &op) {
  auto isHalf = [](Type type) { return type.isF16() || type.isBF16(); };
  auto isComputed = [](Type type) {
    return type.isF32() || type.isSignlessInteger(1);
  };
  // Operands are arguments or results that have passed this check already.
  Type result = op.getResult(0).getType();
  if (isa<arith::TruncFOp>(op))
    return isHalf(result);
  return isComputed(result) && (isa<arith::ExtFOp>(op) ||
                                llvm::all_of(op.getOperandTypes(), isComputed));
}

LogicalResult PointwiseOp::verifyRegions() {
  Block &body = getBody().front();
  auto isF32 = [](Type type) { return type.isF32(); };
  if (body.getNumArguments() != getInputs().size() ||
      !llvm::all_of(body.getArgumentTypes(), isF32))
    return emitOpError("body must take one f32 for each input");
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || yield.getNumOperands() != 1 ||
      !isF32(yield.getOperand(0).getType()))
    return emitOpError("body must end with an ingot.yield of one f32");

  for (Operation &op : body.without_terminator()) {
    if (!getScalarFunction(&op))
      return op.emitOpError("is not supported in a pointwise body");
    if (!hasSupportedTypes(op))
      return op.emitOpError("must work on scalar f32 or i1 in a pointwise "
                            "body, or convert between f32 and f16 or bf16");
    if (auto trunc = dyn_cast<arith::TruncFOp>(op);
        trunc && trunc.getRoundingmode())
      return op.emitOpError("cannot have a rounding mode in a pointwise body");
  }
  return success();
}

//===----------------------------------------------------------------------===//
// ContractionOp
//===----------------------------------------------------------------------===//

static bool isLinear(AffineExpr expr) {
  bool divides = false;
  expr.walk([&](AffineExpr part) {
    divides |=
        llvm::is_contained({AffineExprKind::Mod, AffineExprKind::FloorDiv,
                            AffineExprKind::CeilDiv},
                           part.getKind());
  });
  return expr.isPureAffine() && !divides;
}

LogicalResult ContractionOp::verify() {
  Type expected = getLhs().getType().getElementType();
  Type actual = getRhs().getType().getElementType();
  if (actual != expected)
    return emitOpError("rhs has element type ")
           << actual << ", expected that of lhs, " << expected;

  if (getExtents().getNumDims() != 0)
    return emitOpError("extents may depend only on symbols");
  for (AffineExpr extent : getExtents().getResults()) {
    int64_t size = getStaticSize(extent);
    if (ShapedType::isStatic(size) && (size < 1 || size > maxElements))
      return emitOpError("has the extent ")
             << size << ", expected 1 to 2^" << llvm::Log2_64(maxElements);
  }

  unsigned numLoops = getExtents().getNumResults();
  const std::tuple<StringRef, AffineMap, RankedTensorType> accesses[] = {
      {"lhs", getLhsMap(), getLhs().getType()},
      {"rhs", getRhsMap(), getRhs().getType()},
      {"result", getResultMap(), getType()}};
  for (auto [name, map, type] : accesses) {
    if (map.getNumDims() != numLoops || map.getNumSymbols() != 0 ||
        map.getNumResults() != type.getRank())
      return emitOpError() << name << " map must take " << numLoops
                           << " loops, and no symbols, to " << type.getRank()
                           << " coordinates";
    if (!llvm::all_of(map.getResults(), isLinear))
      return emitOpError() << name << " map must be linear";
  }
  return success();
}

//===----------------------------------------------------------------------===//
// FusedOp
//===----------------------------------------------------------------------===//

LogicalResult FusedOp::verifyRegions() {
  Block &body = getBody().front();
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || yield.getOperandTypes() != getResultTypes() ||
      getResults().empty())
    return emitOpError("body must end with an ingot.yield of the result types");

  // The contraction's result and all that is computed from it.
  llvm::SmallDenseSet<Value> epilogue;
  for (Operation &op : body.without_terminator()) {
    if (auto contraction = dyn_cast<ContractionOp>(op)) {
      if (!epilogue.empty())
        return op.emitOpError("is the second contraction of a fused region");
      epilogue.insert(contraction);
      continue;
    }
    auto pointwise = dyn_cast<PointwiseOp>(op);
    if (!pointwise)
      return op.emitOpError("is not supported in a fused region");
    for (auto [input, map] :
         llvm::zip(pointwise.getInputs(), pointwise.getIndexingMaps())) {
      if (!epilogue.contains(input))
        continue;
      if (!map.isIdentity())
        return op.emitOpError(
            "must read the contraction's values at its own coordinates");
      epilogue.insert(pointwise);
    }
  }

  auto first = cast<RankedTensorType>(getResultTypes().front());
  for (auto [index, value] : llvm::enumerate(yield.getValues())) {
    auto type = cast<RankedTensorType>(value.getType());
    if (type.getShape() != first.getShape())
      return emitOpError("result #")
             << index << " has shape " << formatShape(type.getShape())
             << ", expected " << formatShape(first.getShape());
    if (value.getParentBlock() != &body)
      return emitOpError("result #") << index << " must be computed inside";
    if (!epilogue.empty() && !epilogue.contains(value))
      return emitOpError("result #")
             << index << " must depend on the contraction";
  }
  return success();
}
