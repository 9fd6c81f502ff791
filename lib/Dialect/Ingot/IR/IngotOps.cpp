//===- IngotOps.cpp - The syntax of the ops -------------------------------===//

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"

using namespace mlir;
using namespace ingot;

static ParseResult parseName(OpAsmParser &parser, StringAttr &name) {
  std::string text;
  if (parser.parseKeywordOrString(&text))
    return failure();
  name = parser.getBuilder().getStringAttr(text);
  return success();
}

static void printName(OpAsmPrinter &printer, Operation *, StringAttr name) {
  printer.printKeywordOrString(name);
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

// For an optional attribute, the generated parser lets the number be missing.
static ParseResult parseNumber(OpAsmParser &parser, FloatAttr &number) {
  return parser.parseAttribute(number, parser.getBuilder().getF32Type());
}

static ParseResult parseNumber(OpAsmParser &parser, IntegerAttr &number) {
  return parser.parseAttribute(number, parser.getBuilder().getI64Type());
}

static void printNumber(OpAsmPrinter &printer, Operation *, Attribute number) {
  printer.printAttributeWithoutType(number);
}

static ParseResult parseShape(OpAsmParser &parser, DenseI64ArrayAttr &shape) {
  SmallVector<int64_t> sizes;
  if (parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Square, [&] {
        int64_t &size = sizes.emplace_back(ShapedType::kDynamic);
        return failure(parser.parseOptionalQuestion() &&
                       parser.parseInteger(size));
      }))
    return failure();
  shape = parser.getBuilder().getDenseI64ArrayAttr(sizes);
  return success();
}

static void printShape(OpAsmPrinter &printer, Operation *,
                       DenseI64ArrayAttr shape) {
  printer << formatShape(shape);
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

static ParseResult
parseWholeType(OpAsmParser &parser,
               std::optional<OpAsmParser::UnresolvedOperand> whole,
               Type &wholeType, Type &resultType) {
  if (parser.parseType(resultType))
    return failure();
  wholeType = whole ? resultType : Type();
  return success();
}

static void printWholeType(OpAsmPrinter &printer, Operation *, Value, Type,
                           Type resultType) {
  printer << resultType;
}

#define GET_OP_CLASSES
#include "ingot/Dialect/Ingot/IR/IngotOps.cpp.inc"
