//===- IngotDialect.cpp - The dialect and its attributes ------------------===//

#include "ingot/Dialect/Ingot/IR/Fusion.h"
#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot;

#include "ingot/Dialect/Ingot/IR/IngotDialect.cpp.inc"
#include "ingot/Dialect/Ingot/IR/IngotEnums.cpp.inc"

static ParseResult parseCoefficients(AsmParser &parser,
                                     DenseF32ArrayAttr &coefficients) {
  if (failed(parser.parseOptionalLSquare()))
    return success();
  coefficients = cast_if_present<DenseF32ArrayAttr>(
      DenseF32ArrayAttr::parseWithoutBraces(parser, Type()));
  return failure(!coefficients || parser.parseRSquare());
}

static void printCoefficients(AsmPrinter &printer,
                              DenseF32ArrayAttr coefficients) {
  if (coefficients)
    coefficients.print(printer << " ");
}

#define GET_ATTRDEF_CLASSES
#include "ingot/Dialect/Ingot/IR/IngotAttrs.cpp.inc"

void IngotDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "ingot/Dialect/Ingot/IR/IngotAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "ingot/Dialect/Ingot/IR/IngotOps.cpp.inc"
      >();
}

LogicalResult ingot::verifyStrictOp(Operation *op) {
  for (NamedAttribute attr : op->getDiscardableAttrs())
    if (!attr.getName().strref().contains('.'))
      return op->emitOpError("has no attribute ") << attr.getName();

  if (isa<ConstantOp>(op) && llvm::any_of(op->getResultTypes(), isEmptyTensor))
    return success();
  auto verifyTypes = [&](TypeRange types, StringRef kind) {
    for (auto [index, type] : llvm::enumerate(types)) {
      auto tensor = dyn_cast<RankedTensorType>(type);
      if (tensor && failed(verifyTensorType(tensor, [&] {
            return op->emitOpError() << kind << " #" << index << " ";
          })))
        return false;
    }
    return true;
  };
  return success(verifyTypes(op->getOperandTypes(), "operand") &&
                 verifyTypes(op->getResultTypes(), "result"));
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

LogicalResult SizeAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               StringRef name, int64_t min, int64_t max) {
  if (name.empty())
    return emitError() << "a size needs a name";
  if (min < 1 || min > max || max > maxElements)
    return emitError() << "size \"" << name << "\" has the bounds " << min
                       << " and " << max << ", expected 1 <= min <= max <= 2^"
                       << llvm::Log2_64(maxElements);
  return success();
}

LogicalResult ScheduleAttr::verify(
    function_ref<InFlightDiagnostic()> emitError, std::optional<int64_t> tileM,
    std::optional<int64_t> tileN, std::optional<int64_t> tileK,
    std::optional<int64_t> wavesM, std::optional<int64_t> wavesN,
    std::optional<int64_t> stages, std::optional<int64_t> splitK) {
  // Far beyond any chip, yet products of fields cannot overflow.
  constexpr int64_t limit = 4096;
  const std::pair<StringRef, std::optional<int64_t>> fields[] = {
      {"tile_m", tileM},   {"tile_n", tileN},   {"tile_k", tileK},
      {"waves_m", wavesM}, {"waves_n", wavesN}, {"stages", stages},
      {"split_k", splitK}};
  for (auto [name, value] : fields)
    if (value && (*value < 1 || *value > limit))
      return emitError() << name << " is " << *value << ", expected 1 to "
                         << limit;
  return success();
}

//===----------------------------------------------------------------------===//
// Attributes on functions
//===----------------------------------------------------------------------===//

static LogicalResult verifySizes(Operation *op, Attribute attr) {
  auto sizes = dyn_cast<ArrayAttr>(attr);
  if (!sizes || !llvm::all_of(sizes, llvm::IsaPred<SizeAttr>))
    return op->emitOpError()
           << IngotDialect::sizesAttrName << " must be an array of #ingot.size";
  llvm::SmallDenseSet<StringRef> names;
  for (SizeAttr size : sizes.getAsRange<SizeAttr>())
    if (!names.insert(size.getName()).second)
      return op->emitOpError("declares the size \"")
             << size.getName() << "\" twice";
  return success();
}

static LogicalResult verifyReshapes(Operation *op, Attribute attr) {
  auto sizes = op->getAttrOfType<ArrayAttr>(IngotDialect::sizesAttrName);
  auto isPair = [&](Attribute element) {
    auto map = dyn_cast<AffineMapAttr>(element);
    return map && sizes && map.getValue().getNumDims() == 0 &&
           map.getValue().getNumSymbols() == sizes.size() &&
           map.getValue().getNumResults() == 2;
  };
  auto pairs = dyn_cast<ArrayAttr>(attr);
  if (!pairs || !llvm::all_of(pairs, isPair))
    return op->emitOpError()
           << IngotDialect::reshapesAttrName
           << " must be an array of maps from the sizes to two counts";
  return success();
}

LogicalResult IngotDialect::verifyOperationAttribute(Operation *op,
                                                     NamedAttribute attr) {
  bool isFunction = isa<FunctionOpInterface>(op);
  if (isFunction && attr.getName() == sizesAttrName)
    return verifySizes(op, attr.getValue());
  if (isFunction && attr.getName() == reshapesAttrName)
    return verifyReshapes(op, attr.getValue());
  if (!isFunction || attr.getName() != fusionAttrName)
    return op->emitOpError("cannot have the attribute ") << attr.getName();
  if (getFusion(op) == Fusion::Default)
    return op->emitOpError()
           << fusionAttrName << R"( must be "none" or "greedy")";
  return success();
}

static bool isName(Attribute attr) {
  auto name = dyn_cast<StringAttr>(attr);
  return name && !name.empty();
}

/// Checks the attributes that arguments and results have in common.
static LogicalResult
verifyNameAttribute(NamedAttribute attr,
                    function_ref<InFlightDiagnostic()> emitError) {
  if (attr.getName() != IngotDialect::nameAttrName)
    return emitError() << "cannot have the attribute " << attr.getName();
  if (!isName(attr.getValue()))
    return emitError() << "needs a non-empty string as its "
                       << IngotDialect::nameAttrName;
  return success();
}

LogicalResult IngotDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                     unsigned index,
                                                     NamedAttribute attr) {
  auto emitError = [&] {
    return op->emitOpError("argument #") << index << " ";
  };
  auto type = dyn_cast<RankedTensorType>(
      cast<FunctionOpInterface>(op).getArgumentTypes()[index]);
  if (!type)
    return emitError() << "must be a ranked tensor to have " << attr.getName();

  if (attr.getName() == immutableAttrName) {
    if (!isa<UnitAttr>(attr.getValue()))
      return emitError() << "gives a value to " << immutableAttrName
                         << ", which takes none";
    if (!type.hasStaticShape())
      return emitError() << "is immutable, so its shape must be static";
    return success();
  }
  if (attr.getName() == dimsAttrName) {
    auto names = dyn_cast<ArrayAttr>(attr.getValue());
    if (!names || names.size() != type.getNumDynamicDims() ||
        !llvm::all_of(names, isName))
      return emitError() << "needs one name in " << dimsAttrName
                         << " for each '?' of " << formatShape(type.getShape());
    return success();
  }
  return verifyNameAttribute(attr, emitError);
}

LogicalResult IngotDialect::verifyRegionResultAttribute(Operation *op, unsigned,
                                                        unsigned index,
                                                        NamedAttribute attr) {
  return verifyNameAttribute(
      attr, [&] { return op->emitOpError("result #") << index << " "; });
}
