//===- TileDialect.cpp - Types and attributes of the tile dialect ---------===//

#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace ingot::tile;

/// Far more than the registers or the shared memory of a workgroup can hold.
static constexpr int64_t maxTileElements = 1 << 20;

static bool isOnChipShape(ArrayRef<int64_t> shape) {
  int64_t count = 1;
  for (int64_t size : shape) {
    if (size < 1 || size > maxTileElements / count)
      return false;
    count *= size;
  }
  return true;
}

static bool isStorable(Type type) {
  return type.isIntOrFloat() &&
         llvm::is_contained({8u, 16u, 32u, 64u}, type.getIntOrFloatBitWidth());
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

static ParseResult parseDigits(AsmParser &parser, SmallVector<Digit> &digits) {
  int64_t count = 1;
  auto parseDigit = [&]() -> ParseResult {
    SMLoc loc = parser.getCurrentLocation();
    StringRef dim;
    Digit &digit = digits.emplace_back();
    if (parser.parseKeyword(&dim) || parser.parseColon() ||
        parser.parseInteger(digit.size) || parser.parseStar() ||
        parser.parseInteger(digit.stride))
      return failure();
    if (!dim.consume_front("d") || dim.getAsInteger(10, digit.dim) ||
        digit.stride < 0 || !isOnChipShape({count, digit.size}))
      return parser.emitError(loc, "expected a digit such as d1:8*4");
    count *= digit.size;
    return success();
  };
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                        parseDigit);
}

static void printDigits(AsmPrinter &printer, ArrayRef<Digit> digits) {
  printer << '[';
  llvm::interleaveComma(digits, printer, [&](const Digit &digit) {
    printer << 'd' << digit.dim << ':' << digit.size << '*' << digit.stride;
  });
  printer << ']';
}

#include "ingot/Dialect/Tile/IR/TileEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "ingot/Dialect/Tile/IR/TileAttrs.cpp.inc"

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

#define GET_TYPEDEF_CLASSES
#include "ingot/Dialect/Tile/IR/TileTypes.cpp.inc"

template <typename MemoryType, typename Encoding>
static Type parseMemoryType(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type elementType;
  Encoding encoding;
  if (parser.parseLess() || parser.parseDimensionList(shape) ||
      parser.parseType(elementType) ||
      (succeeded(parser.parseOptionalComma()) &&
       parser.parseAttribute(encoding)) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<MemoryType>(loc, parser.getContext(), shape,
                                       elementType, encoding);
}

static void printMemoryType(AsmPrinter &printer, ShapedType type,
                            Attribute encoding) {
  printer << '<';
  printer.printDimensionList(type.getShape());
  printer << (type.getRank() ? "x" : "") << type.getElementType();
  if (encoding)
    printer << ", " << encoding;
  printer << '>';
}

Type ViewType::parse(AsmParser &parser) {
  return parseMemoryType<ViewType, AffineMapAttr>(parser);
}

void ViewType::print(AsmPrinter &printer) const {
  printMemoryType(printer, *this, getSizes());
}

LogicalResult ViewType::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<int64_t> shape, Type elementType,
                               AffineMapAttr sizes) {
  if (!isStorable(elementType))
    return emitError() << "a view cannot hold " << elementType;
  if (sizes ? sizes.getValue().getNumResults() != shape.size() ||
                  sizes.getValue().getNumDims() != 0
            : ShapedType::isDynamicShape(shape))
    return emitError() << "expected a map from the size symbols to the view's "
                       << shape.size() << " sizes";
  return success();
}

Type SharedType::parse(AsmParser &parser) {
  return parseMemoryType<SharedType, SwizzleAttr>(parser);
}

void SharedType::print(AsmPrinter &printer) const {
  printMemoryType(printer, *this, getSwizzle());
}

LogicalResult SharedType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<int64_t> shape, Type elementType,
                                 SwizzleAttr swizzle) {
  if (!isStorable(elementType) || !isOnChipShape(shape))
    return emitError() << "shared memory holds 1 to 2^20 integers or floats, "
                          "in a static shape";
  if (!swizzle)
    return success();
  int64_t panel = swizzle.getPanel();
  int64_t chunk = chunkBytes * 8 / elementType.getIntOrFloatBitWidth();
  if (shape.size() < 2)
    return emitError() << "only a matrix can be swizzled";
  int64_t columns = shape.take_back(2)[swizzle.getMinorDim()];
  int64_t rows = shape.take_back(2)[1 - swizzle.getMinorDim()];
  if (panel < chunk || !llvm::isPowerOf2_64(panel) || columns % panel != 0 ||
      panel > chunk * lineBytes / chunkBytes ||
      countIndices(swizzle.getRows()) != rows ||
      !coversShape(swizzle.getRows(), rows))
    return emitError() << "the swizzle does not fit the last two dimensions";
  return success();
}

bool ingot::tile::isTile(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getRank() == 0 || !isOnChipShape(tensor.getShape()) ||
      !tensor.getElementType().isIntOrFloat())
    return false;
  auto layout = dyn_cast_or_null<LayoutAttr>(tensor.getEncoding());
  if (!layout)
    return !tensor.getEncoding();
  auto isReplicated = [](Digit digit) { return digit.stride == 0; };
  return llvm::none_of(layout.getRegisters(), isReplicated) &&
         coversShape(
             llvm::to_vector(llvm::concat<const Digit>(
                 layout.getRegisters(), layout.getLanes(), layout.getWaves())),
             tensor.getShape());
}

Type ingot::tile::getSlotType(Type ring) {
  auto type = dyn_cast<SharedType>(ring);
  if (!type || type.getRank() < (type.getSwizzle() ? 3 : 2))
    return ring;
  return type.cloneWith(type.getShape().drop_front(), type.getElementType());
}

LayoutAttr ingot::tile::getLayout(Value tile) {
  return dyn_cast_or_null<LayoutAttr>(
      cast<RankedTensorType>(tile.getType()).getEncoding());
}

int64_t ingot::tile::getElementBytes(Type shaped) {
  return llvm::divideCeil(cast<ShapedType>(shaped).getElementTypeBitWidth(), 8);
}

//===----------------------------------------------------------------------===//
// Dialect
//===----------------------------------------------------------------------===//

#include "ingot/Dialect/Tile/IR/TileDialect.cpp.inc"

namespace {
/// Prints each layout once, at the top of the file.
struct LayoutAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attr, raw_ostream &os) const override {
    if (!isa<LayoutAttr, SwizzleAttr>(attr))
      return AliasResult::NoAlias;
    os << (isa<LayoutAttr>(attr) ? "layout" : "swizzle");
    return AliasResult::FinalAlias;
  }
};
} // namespace

void TileDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "ingot/Dialect/Tile/IR/TileAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "ingot/Dialect/Tile/IR/TileTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "ingot/Dialect/Tile/IR/TileOps.cpp.inc"
      >();
  addInterfaces<LayoutAliases>();
}

LogicalResult TileDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attr) {
  int64_t maxCount = llvm::StringSwitch<int64_t>(attr.getName())
                         .Case(WavesAttrHelper::getNameStr(), 32)
                         .Case(ResidentWorkgroupsAttrHelper::getNameStr(), 32)
                         .Case(CrowdLimitAttrHelper::getNameStr(), 32)
                         .Case(ClusterSizeAttrHelper::getNameStr(), 16)
                         .Case(StagesAttrHelper::getNameStr(), 4096)
                         .Default(0);
  auto value = dyn_cast<IntegerAttr>(attr.getValue());
  if (maxCount && (!value || !value.getType().isSignlessInteger() ||
                   value.getInt() < 1 || value.getInt() > maxCount))
    return op->emitError() << attr.getName() << " must be from 1 to "
                           << maxCount;
  return success();
}

LogicalResult TileDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                    unsigned index,
                                                    NamedAttribute attr) {
  auto range = dyn_cast<DenseI64ArrayAttr>(attr.getValue());
  if (attr.getName() != rangeAttrName || !range || range.size() != 2 ||
      range[0] < 0 || range[0] > range[1])
    return op->emitError() << "argument " << index << " may only have "
                           << rangeAttrName << " = array<i64: least, greatest>";
  return success();
}

int64_t ingot::tile::getWaveCount(Operation *op) {
  Operation *kernel =
      isa<gpu::GPUFuncOp>(op) ? op : op->getParentOfType<gpu::GPUFuncOp>();
  IntegerAttr waves =
      TileDialect::WavesAttrHelper(op->getContext()).getAttr(kernel);
  return waves ? waves.getInt() : 0;
}

int64_t ingot::tile::getClusterSize(Operation *op) {
  IntegerAttr size = TileDialect::ClusterSizeAttrHelper(op->getContext())
                         .getAttr(op->getParentOfType<gpu::GPUFuncOp>());
  return size ? size.getInt() : 1;
}
