//===- ScalarBody.cpp - The bodies of pointwise ops and reductions --------===//

#include "ScalarBody.h"

#include "ingot/Dialect/Ingot/IR/ScalarOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace ingot;

static Type getScalarType(Type tensor) {
  return getWideType(getElementTypeOrSelf(tensor));
}

SmallVector<Value> ingot::addScalarBody(OpBuilder &builder,
                                        OperationState &state,
                                        ScalarsBuilder buildBody) {
  ImplicitLocOpBuilder bodyBuilder(state.location, builder);
  Block *body = bodyBuilder.createBlock(state.addRegion());
  for (Value input : state.operands)
    body->addArgument(getScalarType(input.getType()), state.location);
  SmallVector<Value> yielded = buildBody(bodyBuilder, body->getArguments());
  YieldOp::create(bodyBuilder, yielded);
  return yielded;
}

ParseResult
ingot::parseOpWithScalarBody(OpAsmParser &parser, OperationState &state,
                             function_ref<ParseResult()> parseClauses) {
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<OpAsmParser::UnresolvedOperand> inputs;
  if (parser.parseAssignmentList(arguments, inputs) || parseClauses())
    return failure();

  FunctionType type;
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperands(inputs, type.getInputs(), loc, state.operands))
    return failure();
  state.addTypes(type.getResults());
  for (auto [argument, input] : llvm::zip(arguments, type.getInputs()))
    argument.type = getScalarType(input);
  return parser.parseRegion(*state.addRegion(), arguments,
                            /*enableNameShadowing=*/true);
}

void ingot::printOpWithScalarBody(OpAsmPrinter &printer, Operation *op,
                                  function_ref<void()> printClauses) {
  Region &body = op->getRegion(0);
  printer << " (";
  llvm::interleaveComma(llvm::zip(body.getArguments(), op->getOperands()),
                        printer, [&](auto pair) {
                          auto [argument, input] = pair;
                          printer << argument << " = " << input;
                        });
  printer << ")";
  printClauses();
  printer.printOptionalAttrDict(op->getDiscardableAttrDictionary().getValue());
  printer << " : ";
  printer.printFunctionalType(op);
  printer << " ";
  printer.printRegion(body, /*printEntryBlockArgs=*/false);
}

/// Returns whether `op` has the types that its scalar function computes on.
static bool hasSupportedTypes(Operation &op) {
  auto isHalf = [](Type type) { return type.isF16() || type.isBF16(); };
  auto isNumber = [](Type type) {
    return type.isF32() || type.isSignlessInteger(32);
  };
  // Operands are arguments or results that have passed this check already.
  Type result = op.getResult(0).getType();
  if (isa<arith::TruncFOp>(op))
    return isHalf(result);
  if (isa<arith::ExtFOp>(op))
    return result.isF32();
  if (isa<arith::ConstantOp, arith::SelectOp, arith::AndIOp, arith::OrIOp,
          arith::XOrIOp>(op))
    return isNumber(result) || result.isSignlessInteger(1);
  return (isNumber(result) || isa<arith::CmpFOp, arith::CmpIOp>(op)) &&
         llvm::all_of(op.getOperandTypes(), isNumber);
}

LogicalResult ingot::verifyScalarBody(Operation *op, TypeRange yielded) {
  Block &body = op->getRegion(0).front();
  if (!llvm::equal(body.getArgumentTypes(),
                   llvm::map_range(op->getOperandTypes(), getScalarType)))
    return op->emitOpError("body must take one f32 for each input, or an i32 "
                           "for one of integers");
  return verifyScalarOps(op, yielded);
}

LogicalResult ingot::verifyScalarOps(Operation *op, TypeRange yielded) {
  Block &body = op->getRegion(0).front();
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || yield.getOperandTypes() != yielded)
    return op->emitOpError("body must end with an ingot.yield of ") << yielded;

  for (Operation &scalar : body.without_terminator()) {
    if (isa<MixOp>(scalar))
      continue;
    if (!getScalarFunction(&scalar))
      return scalar.emitOpError("is not supported in a pointwise body");
    if (!hasSupportedTypes(scalar))
      return scalar.emitOpError(
          "must work on scalar f32, i32 or i1 in a pointwise body, or convert "
          "between f32 and f16 or bf16");
    if (auto trunc = dyn_cast<arith::TruncFOp>(scalar);
        trunc && trunc.getRoundingmode())
      return scalar.emitOpError(
          "cannot have a rounding mode in a pointwise body");
  }
  return success();
}
