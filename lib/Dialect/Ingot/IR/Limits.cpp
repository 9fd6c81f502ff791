//===- Limits.cpp - How large an input may be -----------------------------===//

#include "ingot/Dialect/Ingot/IR/Limits.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"

using namespace mlir;
using namespace ingot;
using llvm::createStringError;

llvm::Error ingot::checkShapeLimits(ArrayRef<int64_t> shape) {
  if (std::ssize(shape) > maxRank)
    return createStringError("has rank " + Twine(shape.size()) +
                             ", but the limit is " + Twine(maxRank));
  int64_t elements = 1;
  for (int64_t size : shape)
    if (llvm::MulOverflow(elements, std::max<int64_t>(size, 1), elements) ||
        elements > maxElements)
      return createStringError("has the shape " + formatShape(shape) +
                               ", which exceeds the limit of 2^" +
                               Twine(llvm::Log2_64(maxElements)) + " elements");
  return llvm::Error::success();
}

/// No op reads an empty tensor, so no op's verifier has seen its shape.
static LogicalResult verifyEmptyTensors(func::FuncOp function) {
  for (ArrayRef<Type> types :
       {function.getArgumentTypes(), function.getResultTypes()})
    for (Type type : llvm::make_filter_range(types, isEmptyTensor))
      if (llvm::Error error =
              checkShapeLimits(cast<ShapedType>(type).getShape()))
        return emitError(function.getLoc(), "an argument or result ")
               << toString(std::move(error));
  return success();
}

static LogicalResult verifyLimits(Operation *op) {
  auto fits = [&](size_t count, StringRef what, size_t limit) {
    if (count > limit)
      emitError(op->getLoc()) << op->getName() << " has " << count << " "
                              << what << ", but the limit is " << limit;
    return count <= limit;
  };
  auto function = dyn_cast<func::FuncOp>(op);
  if (!function)
    return success(fits(op->getNumOperands(), "operands", maxListLength));
  auto sizes = op->getAttrOfType<ArrayAttr>(IngotDialect::sizesAttrName);
  return success(fits(function.getNumArguments(), "arguments", maxListLength) &&
                 fits(function.getNumResults(), "results", maxListLength) &&
                 fits(sizes ? sizes.size() : 0, "run-time sizes", maxSizes) &&
                 succeeded(verifyEmptyTensors(function)));
}

LogicalResult ingot::verifyProgramLimits(ModuleOp module) {
  size_t count = 0;
  WalkResult result =
      module.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        if (++count > maxOps)
          return emitError(op->getLoc())
                 << "the program has more than " << maxOps << " ops";
        return verifyLimits(op);
      });
  return failure(result.wasInterrupted());
}
