//===- TileOps.cpp - Verifiers of the tile dialect's ops ------------------===//

#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

using namespace mlir;
using namespace ingot::tile;

#define GET_OP_CLASSES
#include "ingot/Dialect/Tile/IR/TileOps.cpp.inc"

Value ingot::tile::getRootMemory(Value memory) {
  while (isa_and_present<ViewOp, SlotOp>(memory.getDefiningOp()))
    memory = memory.getDefiningOp()->getOperand(0);
  return memory;
}

int64_t ingot::tile::getSharedBytes(Operation *op) {
  if (!isa<StageOp, RingOp, ReduceOp>(op))
    return 0;
  auto type = cast<ShapedType>(op->getResult(0).getType());
  int64_t bytes = type.getNumElements() * getElementBytes(type);
  if (auto ring = dyn_cast<RingOp>(op); ring && ring.getInbox())
    return llvm::alignTo(bytes, inboxCounterBytes) +
           type.getDimSize(0) * inboxCounterBytes;
  auto reduce = dyn_cast<ReduceOp>(op);
  if (!reduce)
    return bytes;
  int64_t waves = reduce.countWavesInLine();
  return waves == 1 ? 0
                    : bytes / type.getDimSize(reduce.getDim()) * waves *
                          op->getNumResults();
}

std::optional<int64_t> ingot::tile::getSharedOffset(Operation *op) {
  auto offset = op->getAttrOfType<IntegerAttr>("offset");
  return offset ? std::optional(offset.getInt()) : std::nullopt;
}

LogicalResult ingot::tile::verifyTileProgram(Operation *kernel) {
  if (getWaveCount(kernel) == 0)
    return kernel->emitOpError("needs a tile.waves attribute");
  auto isScalar = [](Type type) { return type.isIntOrIndexOrFloat(); };
  for (Type type : kernel->getRegion(0).getArgumentTypes())
    if (!isa<ViewType, IndexType>(type))
      return kernel->emitOpError()
             << "cannot take an argument of type " << type;

  auto isAllowed = [&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && !loop.getInductionVar().getType().isIndex())
      return false;
    if (isa<scf::ForOp, scf::IfOp>(op))
      return llvm::all_of(op->getResultTypes(), [&](Type type) {
        return isTile(type) || isScalar(type);
      });
    // A ring is only ever accessed through its slots.
    if (isa_and_present<TileDialect>(op->getDialect()))
      return isa<SlotOp>(op) ||
             (!isa<LaunchOp>(op) &&
              llvm::none_of(op->getOperands(), [](Value operand) {
                return operand.getDefiningOp<RingOp>() != nullptr;
              }));
    if (op == kernel || isa<scf::YieldOp, gpu::ReturnOp, gpu::BlockIdOp,
                            gpu::GridDimOp, affine::AffineApplyOp>(op))
      return true;
    return isa_and_present<arith::ArithDialect, math::MathDialect>(
               op->getDialect()) &&
           llvm::all_of(op->getOperandTypes(), isScalar) &&
           llvm::all_of(op->getResultTypes(), isScalar);
  };
  WalkResult result = kernel->walk([&](Operation *op) -> WalkResult {
    if (isAllowed(op))
      return success();
    return op->emitOpError("cannot be part of a tile program");
  });
  return failure(result.wasInterrupted());
}

/// Kernels see unsigned integers and 8-bit floats as plain bytes.
static bool isStorageFor(Type stored, Type element) {
  return stored == element ||
         ((element.isUnsignedInteger() || element.isFloat(8)) &&
          stored.isSignlessInteger(element.getIntOrFloatBitWidth()));
}

Value LaunchOp::getContinued(Value result) {
  auto launch = result.getDefiningOp<LaunchOp>();
  if (!launch || launch.getContinues().empty())
    return nullptr;
  int64_t index =
      launch.getContinues()[cast<OpResult>(result).getResultNumber()];
  return index < 0 ? nullptr : launch.getOperand(index);
}

static LogicalResult verifyContinues(LaunchOp op) {
  ArrayRef<int64_t> indices = op.getContinues();
  if (!indices.empty() && indices.size() != op.getNumResults())
    return op.emitOpError("continues must have an entry for each result");
  auto countContinuations = [](OpOperand &use) {
    auto user = dyn_cast<LaunchOp>(use.getOwner());
    return user ? llvm::count(user.getContinues(), use.getOperandNumber()) : 0;
  };
  for (auto [index, type] : llvm::zip(indices, op.getResultTypes())) {
    if (index == -1)
      continue;
    Value input = index >= 0 && index < op.getNumOperands()
                      ? op.getOperand(index)
                      : nullptr;
    if (!input || input.getType() != type || !input.getDefiningOp<LaunchOp>() ||
        llvm::sum_of(llvm::map_range(input.getUses(), countContinuations)) > 1)
      return op.emitOpError()
             << "continues input " << index
             << ", which must be a result of a launch, have the same type, and "
                "be continued once";
  }
  return success();
}

LogicalResult LaunchOp::verify() {
  if (getGrid().getNumDims() != 0 || getGrid().getNumResults() != 3)
    return emitOpError("grid must map the size symbols to three counts");
  if (std::optional<AffineMap> phases = getPhases();
      phases && (phases->getNumDims() != 0 || phases->getNumResults() != 1))
    return emitOpError("phases must map the size symbols to one count");
  for (int64_t index : getUpdates()) {
    if (index < 0 || index >= int64_t(getInputs().size()))
      return emitOpError() << "updates input " << index << ", but has "
                           << getInputs().size();
    Value scratch = getInputs()[index];
    if (!scratch.getDefiningOp<LaunchOp>() || !scratch.hasOneUse())
      return emitOpError() << "updates input " << index
                           << ", which must be a result of a launch and have "
                              "no other use";
  }
  return verifyContinues(*this);
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel =
      symbols.lookupNearestSymbolFrom<FunctionOpInterface>(*this, getKernel());
  if (!kernel)
    return emitOpError() << "there is no kernel " << getKernel();
  // Lowering erases the types, so only tile programs can be checked.
  if (!isa<gpu::GPUFuncOp>(*kernel) ||
      llvm::none_of(kernel.getArgumentTypes(), llvm::IsaPred<ViewType>))
    return success();
  if (failed(verifyTileProgram(kernel)))
    return failure();

  auto tensors = llvm::to_vector(getOperandTypes());
  llvm::append_range(tensors, getResultTypes());
  ArrayRef<Type> arguments = kernel.getArgumentTypes();
  if (arguments.size() < tensors.size() ||
      !llvm::all_of(arguments.drop_front(tensors.size()),
                    llvm::IsaPred<IndexType>))
    return emitOpError() << "the kernel must take " << tensors.size()
                         << " views, then only sizes";
  for (auto [index, type] : llvm::enumerate(tensors)) {
    auto tensor = cast<RankedTensorType>(type);
    auto view = dyn_cast<ViewType>(arguments[index]);
    if (!view || view.getShape() != tensor.getShape() ||
        !isStorageFor(view.getElementType(), tensor.getElementType()) ||
        Attribute(view.getSizes()) != tensor.getEncoding())
      return emitOpError() << "kernel argument " << index << " is "
                           << arguments[index] << ", expected a view of "
                           << tensor;
  }
  return success();
}

static LogicalResult verifySizes(Operation *op, ViewType type,
                                 ValueRange symbols) {
  if (type.getSizes() &&
      type.getSizes().getValue().getNumSymbols() != symbols.size())
    return op->emitOpError() << "result's sizes must be written over the op's "
                             << symbols.size() << " symbols";
  return success();
}

LogicalResult DomainOp::verify() {
  return verifySizes(*this, getType(), getSymbols());
}

LogicalResult ViewOp::verify() {
  AffineMap map = getMap();
  if (map.getNumDims() != getType().getRank() ||
      map.getNumResults() != getSource().getType().getRank())
    return emitOpError() << "map must take " << getType().getRank()
                         << " coordinates to "
                         << getSource().getType().getRank();
  if (map.getNumSymbols() != getSymbols().size())
    return emitOpError() << "map needs " << map.getNumSymbols() << " symbols";
  return verifySizes(*this, getType(), getSymbols());
}

static LogicalResult verifyOrigin(Operation *op, TypedValue<ShapedType> value,
                                  ValueRange origin) {
  if (!isa<InBoundsOp, IotaOp>(op) &&
      getRootMemory(value).getDefiningOp<DomainOp>())
    return op->emitOpError("cannot access a tile.domain");
  ShapedType memory = value.getType();
  if (static_cast<int64_t>(origin.size()) != memory.getRank())
    return op->emitOpError() << "origin has " << origin.size()
                             << " coordinates, expected " << memory.getRank();
  return success();
}

/// Checks an access through which workgroups exchange data.
static LogicalResult verifyExchange(Operation *op, Value memory) {
  Type element = getElementTypeOrSelf(memory);
  if (isa<SharedType>(getRootMemory(memory).getType()) ||
      !(element.isFloat(16) || element.isF32()))
    return op->emitOpError("needs 16-bit or 32-bit floats in global memory");
  return success();
}

LogicalResult LoadIndexOp::verify() {
  if (!getSource().getType().getElementType().isInteger(32))
    return emitOpError("must read an i32");
  return verifyOrigin(*this, cast<TypedValue<ShapedType>>(getSource()),
                      getOrigin());
}

LogicalResult LoadOp::verify() {
  if (getPolled() && failed(verifyExchange(*this, getSource())))
    return failure();
  return verifyOrigin(*this, cast<TypedValue<ShapedType>>(getSource()),
                      getOrigin());
}

LogicalResult PrefetchOp::verify() {
  if (isa<SharedType>(getRootMemory(getSource()).getType()))
    return emitOpError("needs a view of global memory");
  return verifyOrigin(*this, cast<TypedValue<ShapedType>>(getSource()),
                      getOrigin());
}

LogicalResult InBoundsOp::verify() {
  if (!getType().getElementType().isInteger(1))
    return emitOpError("result must be a tile of i1");
  return verifyOrigin(*this, cast<TypedValue<ShapedType>>(getSource()),
                      getOrigin());
}

LogicalResult IotaOp::verify() {
  if (!getType().getElementType().isInteger(32))
    return emitOpError("result must be a tile of i32");
  return verifyOrigin(*this, cast<TypedValue<ShapedType>>(Value(getSource())),
                      getOrigin());
}

LogicalResult GatherOp::verify() {
  if (!isa<BlockArgument>(getRootMemory(getSource())))
    return emitOpError("must read an argument of the kernel");
  if (std::ssize(getOrigin()) != getType().getRank() ||
      std::ssize(getOperands()) - 1 != getSource().getType().getRank())
    return emitOpError("needs an origin in the tile's dimensions, and indices "
                       "for the other dimensions of the view");
  for (Type indices : getIndices().getTypes())
    if (indices != getType().clone(IntegerType::get(getContext(), 32)))
      return emitOpError("indices must be tiles of i32 like the result");
  return success();
}

LogicalResult StoreOp::verify() {
  if (getRootMemory(getTarget()).getDefiningOp<StageOp>())
    return emitOpError("cannot write to a staged tile");
  if (getPublished() && failed(verifyExchange(*this, getTarget())))
    return failure();
  return verifyOrigin(*this, getTarget(), getOrigin());
}

LogicalResult CopyAsyncOp::verify() {
  if (isa<SharedType>(getRootMemory(getSource()).getType()) ||
      !getTarget().getDefiningOp<SlotOp>())
    return emitOpError("must copy from global memory to a slot of a ring");
  return verifyOrigin(*this, cast<TypedValue<ShapedType>>(getSource()),
                      getOrigin());
}

LogicalResult SlotOp::verify() {
  if (!getRing().getDefiningOp<RingOp>() || getType() == getRing().getType())
    return emitOpError("operand must be a tile.ring of tiles");
  return success();
}

LogicalResult MapOp::verifyRegions() {
  Block &body = getBody().front();
  auto elementTypes = llvm::map_to_vector(
      getInputs(), [](Value input) { return getElementTypeOrSelf(input); });
  if (!llvm::equal(body.getArgumentTypes(), elementTypes))
    return emitOpError() << "body must take (" << elementTypes << ")";
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || yield.getValue().getType() != getType().getElementType())
    return emitOpError() << "body must yield " << getType().getElementType();
  for (Operation &op : body)
    if (!isMemoryEffectFree(&op) || op.getNumRegions() != 0 ||
        !llvm::all_of(op.getResultTypes(),
                      [](Type type) { return type.isIntOrFloat(); }))
      return op.emitOpError("is not pure scalar maths");
  return success();
}

LogicalResult ReduceOp::verify() {
  if (getInputs().empty())
    return emitOpError("needs a tile");
  auto first = cast<RankedTensorType>(getInputs().front().getType());
  if (getDim() >= first.getRank())
    return emitOpError() << "tiles have no dimension " << getDim();
  for (Type input : getInputs().getTypes()) {
    Type element = getElementTypeOrSelf(input);
    if (cast<ShapedType>(input).getShape() != first.getShape())
      return emitOpError("tiles must have one shape");
    if (!element.isF32() &&
        !(element.isInteger(32) && getCombiner() == Combiner::Sum))
      return emitOpError() << "cannot combine " << element;
  }
  return success();
}

int64_t ReduceOp::countWavesInLine() {
  int64_t count = 1;
  if (LayoutAttr layout = getLayout(getInputs().front()))
    for (const Digit &digit : layout.getWaves())
      if (digit.dim == getDim() && digit.stride != 0)
        count *= digit.size;
  return count;
}

LogicalResult ContractOp::verify() {
  SharedType lhs = getLhs().getType(), rhs = getRhs().getType();
  bool isPart = !getOrigin().empty();
  if (isPart && (getOrigin().size() != 2 || getType().getRank() != 2))
    return emitOpError("must start from a row and a column");
  if (lhs.getRank() != 2 || rhs.getRank() != 2 ||
      (!isPart && lhs.getDimSize(1) != rhs.getDimSize(1)))
    return emitOpError("operands must be matrices with rows of equal length");
  int64_t shape[] = {isPart ? getType().getDimSize(0) : lhs.getDimSize(0),
                     rhs.getDimSize(0)};
  if (getAs() && (!lhs.getElementType().isInteger(8) || !getAs()->isFloat(8)))
    return emitOpError("only i8 operands can stand for an 8-bit float type");
  Builder builder(getContext());
  Type sum = getFactorType().isInteger() ? builder.getI32Type()
                                         : Type(builder.getF32Type());
  if (!llvm::equal(getType().getShape(), shape) ||
      getType().getElementType() != sum)
    return emitOpError() << "accumulator must be "
                         << RankedTensorType::get(shape, sum);
  return success();
}

LogicalResult DotOp::verify() {
  ArrayRef<int64_t> lhs = getLhs().getType().getShape(),
                    rhs = getRhs().getType().getShape();
  if (lhs.size() != 3 || rhs.size() != 3 || lhs[0] != rhs[0] ||
      int64_t(getStart()) > rhs[2] - lhs[2])
    return emitOpError("operands must have the same slices, and the "
                       "right-hand side the depth that is read");
  int64_t shape[] = {lhs[0], lhs[1], rhs[1]};
  if (!llvm::equal(getType().getShape(), shape) ||
      !getType().getElementType().isF32())
    return emitOpError() << "accumulator must be "
                         << RankedTensorType::get(
                                shape, Float32Type::get(getContext()));
  return success();
}

LogicalResult AwaitInboxOp::verify() {
  auto ring = getRootMemory(getSlot()).getDefiningOp<RingOp>();
  if (!ring || !ring.getInbox())
    return emitOpError("operand must be a slot of an inbox");
  return success();
}

LogicalResult AwaitPreviousOp::verify() {
  if (!isa<gpu::GPUFuncOp>((*this)->getParentOp()))
    return emitOpError("cannot be inside a loop or a branch");
  return success();
}
