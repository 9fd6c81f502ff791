//===- RecurrenceOp.cpp - The primitive that steps through time -----------===//

#include "ScalarBody.h"
#include "Verification.h"
#include "ingot/Dialect/Ingot/IR/Ranges.h"

using namespace mlir;
using namespace ingot;

Block::BlockArgListType RecurrenceOp::getStates() {
  return getBody().getArguments().drop_back(getInputs().size());
}

Block::BlockArgListType RecurrenceOp::getInputScalars() {
  return getBody().getArguments().take_back(getInputs().size());
}

ValueRange RecurrenceOp::getNextStates() {
  return getBody().front().back().getOperands().take_front(getStates().size());
}

ValueRange RecurrenceOp::getOutputScalars() {
  return getBody().front().back().getOperands().drop_front(getStates().size());
}

Value MixOp::getWeightTensor() {
  return getParentOp().getWeights()[getWeights()];
}

//===----------------------------------------------------------------------===//
// Syntax
//===----------------------------------------------------------------------===//

namespace {
/// Collects the clauses, each of which spreads over several attributes.
class RecurrenceParser {
public:
  explicit RecurrenceParser(OpAsmParser &parser) : parser(parser) {}

  ParseResult parse(OperationState &state);

private:
  ParseResult parseList(StringRef keyword,
                        function_ref<ParseResult()> parseElement) {
    return failure(succeeded(parser.parseOptionalKeyword(keyword)) &&
                   parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Paren,
                                                  parseElement));
  }
  ParseResult parseOperand() {
    return parser.parseOperand(operands.emplace_back());
  }
  ParseResult parsePlace(SmallVectorImpl<Attribute> &maps) {
    AffineMapAttr map;
    if (parser.parseKeyword("at") || parser.parseAttribute(map))
      return failure();
    maps.push_back(map);
    return success();
  }
  ParseResult parseOperands(RecurrenceOp::Properties &properties);
  ParseResult parseStores(RecurrenceOp::Properties &properties);

  OpAsmParser &parser;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<OpAsmParser::Argument> states, scalars;
};
} // namespace

ParseResult
RecurrenceParser::parseOperands(RecurrenceOp::Properties &properties) {
  SmallVector<Attribute> inputMaps, initialMaps;
  SmallVector<int64_t> initialStates;
  auto parseInput = [&] {
    return failure(parser.parseArgument(scalars.emplace_back()) ||
                   parser.parseEqual() || parseOperand() ||
                   parsePlace(inputMaps));
  };
  auto parseState = [&]() -> ParseResult {
    if (parser.parseArgument(states.emplace_back()))
      return failure();
    if (failed(parser.parseOptionalEqual()))
      return success();
    initialStates.push_back(std::ssize(states) - 1);
    return failure(parseOperand() || parsePlace(initialMaps));
  };
  auto parseCounts = [&](StringRef keyword) {
    return failure(succeeded(parser.parseOptionalKeyword(keyword)) &&
                   parseOperand());
  };

  int32_t *segment = properties.operandSegmentSizes.data();
  size_t begin = 0;
  auto endSegment = [&](ParseResult result) {
    *segment++ = int32_t(operands.size() - begin);
    begin = operands.size();
    return result;
  };
  if (endSegment(parseList("inputs", parseInput)) ||
      endSegment(parseList("weights", [&] { return parseOperand(); })) ||
      endSegment(parseList("states", parseState)) ||
      endSegment(parseCounts("lengths")) || endSegment(parseCounts("offsets")))
    return failure();
  Builder &builder = parser.getBuilder();
  properties.input_maps = builder.getArrayAttr(inputMaps);
  properties.initial_states = builder.getDenseI64ArrayAttr(initialStates);
  properties.initial_maps = builder.getArrayAttr(initialMaps);
  return success();
}

ParseResult
RecurrenceParser::parseStores(RecurrenceOp::Properties &properties) {
  SmallVector<Attribute> outputMaps, finalMaps;
  SmallVector<int64_t> outputResults, finalStates, finalResults;
  auto parseOutput = [&] {
    return failure(parser.parseInteger(outputResults.emplace_back()) ||
                   parsePlace(outputMaps));
  };
  auto parseFinal = [&]() -> ParseResult {
    OpAsmParser::UnresolvedOperand name;
    if (parser.parseOperand(name, /*allowResultNumber=*/false))
      return failure();
    const auto *state = llvm::find_if(states, [&](const auto &state) {
      return state.ssaName.name == name.name;
    });
    if (state == states.end())
      return parser.emitError(name.location) << name.name << " is not a state";
    finalStates.push_back(state - states.begin());
    return failure(parser.parseKeyword("to") ||
                   parser.parseInteger(finalResults.emplace_back()) ||
                   parsePlace(finalMaps));
  };
  if (parseList("outputs", parseOutput) || parseList("finals", parseFinal))
    return failure();
  Builder &builder = parser.getBuilder();
  properties.output_results = builder.getDenseI64ArrayAttr(outputResults);
  properties.output_maps = builder.getArrayAttr(outputMaps);
  properties.final_states = builder.getDenseI64ArrayAttr(finalStates);
  properties.final_results = builder.getDenseI64ArrayAttr(finalResults);
  properties.final_maps = builder.getArrayAttr(finalMaps);
  return success();
}

ParseResult RecurrenceParser::parse(OperationState &state) {
  auto &properties = state.getOrAddProperties<RecurrenceOp::Properties>();
  if (parser.parseKeyword("extents") ||
      parser.parseAttribute(properties.extents) ||
      parser.parseKeyword("reversed") ||
      parser.parseCustomAttributeWithFallback(properties.reversed) ||
      parseOperands(properties) || parseStores(properties) ||
      (succeeded(parser.parseOptionalKeyword("schedule")) &&
       parser.parseCustomAttributeWithFallback(properties.schedule)))
    return failure();

  FunctionType type;
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperands(operands, type.getInputs(), loc, state.operands))
    return failure();
  state.addTypes(type.getResults());
  for (OpAsmParser::Argument &argument : states)
    argument.type = parser.getBuilder().getF32Type();
  for (auto [argument, input] : llvm::zip(scalars, type.getInputs()))
    argument.type = getWideType(getElementTypeOrSelf(input));
  states.append(scalars);
  return parser.parseRegion(*state.addRegion(), states,
                            /*enableNameShadowing=*/true);
}

ParseResult RecurrenceOp::parse(OpAsmParser &parser, OperationState &state) {
  return RecurrenceParser(parser).parse(state);
}

void RecurrenceOp::print(OpAsmPrinter &printer) {
  auto printList = [&](StringRef keyword, size_t count,
                       function_ref<void(size_t)> printElement) {
    if (count == 0)
      return;
    printer.printNewline();
    printer << keyword << " (";
    llvm::interleaveComma(llvm::seq(count), printer, printElement);
    printer << ")";
  };
  printer << " extents " << getExtentsAttr() << " reversed ";
  printer.printStrippedAttrOrType(getReversedAttr());
  printer.increaseIndent();
  printer.increaseIndent();
  printList("inputs", getInputs().size(), [&](size_t i) {
    printer << getInputScalars()[i] << " = " << getInputs()[i] << " at "
            << getInputMaps()[i];
  });
  printList("weights", getWeights().size(),
            [&](size_t i) { printer << getWeights()[i]; });
  printList("states", getStates().size(), [&](size_t state) {
    printer << getStates()[state];
    for (auto [started, tensor, map] :
         llvm::zip(getInitialStates(), getInitial(), getInitialMaps()))
      if (started == int64_t(state))
        printer << " = " << tensor << " at " << map;
  });
  if (getLengths())
    printer << " lengths " << getLengths();
  if (getOffsets())
    printer << " offsets " << getOffsets();
  printList("outputs", getOutputResults().size(), [&](size_t i) {
    printer << getOutputResults()[i] << " at " << getOutputMaps()[i];
  });
  printList("finals", getFinalStates().size(), [&](size_t i) {
    printer << getStates()[getFinalStates()[i]] << " to "
            << getFinalResults()[i] << " at " << getFinalMaps()[i];
  });
  if (getSchedule()) {
    printer << " schedule ";
    printer.printStrippedAttrOrType(getScheduleAttr());
  }
  printer.printOptionalAttrDict(
      (*this)->getDiscardableAttrDictionary().getValue());
  printer.printNewline();
  printer << ": ";
  printer.printFunctionalType(*this);
  printer.decreaseIndent();
  printer.decreaseIndent();
  printer << " ";
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
}

//===----------------------------------------------------------------------===//
// Verification
//===----------------------------------------------------------------------===//

static bool isLinear(AffineExpr expr) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  return !binary ||
         (llvm::is_contained({AffineExprKind::Add, AffineExprKind::Mul},
                             expr.getKind()) &&
          isLinear(binary.getLHS()) && isLinear(binary.getRHS()));
}

static LogicalResult verifyLinearAccess(Operation *op, const Twine &name,
                                        AffineMap map, Value tensor,
                                        ArrayRef<AffineExpr> extents) {
  if (failed(verifyAccess(op, name, map, tensor, extents.size(),
                          RangeAnalysis(op, extents))))
    return failure();
  if (map.getNumSymbols() != 0 || !llvm::all_of(map.getResults(), isLinear))
    return op->emitOpError() << name << " must be linear, with no symbols";
  return success();
}

static LogicalResult verifyMaps(RecurrenceOp op, StringRef kind, ArrayAttr maps,
                                ValueRange tensors, bool mayUseStep) {
  if (maps.size() != tensors.size())
    return op.emitOpError("needs one map for each ") << kind;
  for (auto [index, map, tensor] :
       llvm::enumerate(maps.getAsValueRange<AffineMapAttr>(), tensors)) {
    std::string name = ("the map of " + kind + " #" + Twine(index)).str();
    if (failed(verifyLinearAccess(op, name, map, tensor,
                                  op.getExtents().getResults())))
      return failure();
    if (!mayUseStep && map.isFunctionOfDim(RecurrenceOp::Step))
      return op.emitOpError() << name << " may not use the step";
  }
  return success();
}

static bool areIndices(ArrayRef<int64_t> indices, size_t count) {
  return llvm::all_of(indices,
                      [&](int64_t index) { return uint64_t(index) < count; });
}

static LogicalResult verifyStores(RecurrenceOp op) {
  ArrayRef<int64_t> outputs = op.getOutputResults(),
                    finals = op.getFinalResults();
  if (op.getNumResults() == 0)
    return op.emitOpError("needs a result");
  if (!areIndices(outputs, op.getNumResults()) ||
      !areIndices(finals, op.getNumResults()))
    return op.emitOpError("stores to a result that it does not have");
  for (int64_t result : llvm::seq(op.getNumResults()))
    if (llvm::is_contained(outputs, result) ==
        llvm::is_contained(finals, result))
      return op.emitOpError("result #")
             << result << " must hold either outputs or final states";
  auto getTensors = [&](ArrayRef<int64_t> results) {
    return llvm::map_to_vector(
        results, [&](int64_t index) -> Value { return op.getResult(index); });
  };
  return success(succeeded(verifyMaps(op, "output", op.getOutputMaps(),
                                      getTensors(outputs), true)) &&
                 succeeded(verifyMaps(op, "final state", op.getFinalMaps(),
                                      getTensors(finals), false)));
}

LogicalResult RecurrenceOp::verify() {
  AffineMap extents = getExtents();
  if (extents.getNumDims() != 0 || extents.getNumResults() != NumLoops ||
      !isa<AffineConstantExpr>(getExtent(Direction)) ||
      !isa<AffineConstantExpr>(getExtent(Unit)))
    return emitOpError("extents must give the directions, steps, samples and "
                       "units, of which the first and the last are static");
  if (failed(verifyExtents(*this, extents, extents)))
    return failure();
  if (std::ssize(getReversed()) != getStaticSize(getExtent(Direction)))
    return emitOpError("reversed needs one value for each direction");

  if (getLengths() && getOffsets())
    return emitOpError("takes either lengths or offsets");
  if (getLengths() && failed(verifyShape(*this, "lengths", getLengths(),
                                         getStaticSize(getExtent(Sample)))))
    return failure();
  if (getOffsets() && failed(verifyShape(*this, "offsets", getOffsets(),
                                         getStaticSize(getExtent(Step) + 1))))
    return failure();
  return success(succeeded(verifyMaps(*this, "input", getInputMaps(),
                                      getInputs(), true)) &&
                 succeeded(verifyMaps(*this, "initial state", getInitialMaps(),
                                      getInitial(), false)) &&
                 succeeded(verifyStores(*this)));
}

static LogicalResult verifyMix(RecurrenceOp op, MixOp mix) {
  if (mix.getNumOperands() == 0 || mix.getNumResults() == 0)
    return mix.emitOpError("needs an operand and a result");
  if (mix.getWeights() >= op.getWeights().size())
    return mix.emitOpError("names weights that the recurrence does not have");
  Builder builder(op);
  AffineExpr units = op.getExtent(RecurrenceOp::Unit);
  return verifyLinearAccess(
      mix, "the map", mix.getMap(), mix.getWeightTensor(),
      {op.getExtent(RecurrenceOp::Direction),
       builder.getAffineConstantExpr(mix.getNumResults()), units,
       builder.getAffineConstantExpr(mix.getNumOperands()), units});
}

LogicalResult RecurrenceOp::verifyRegions() {
  Block &body = getBody().front();
  if (body.getNumArguments() <= getInputs().size())
    return emitOpError("needs a state");
  size_t numStates = getStates().size();
  Type f32 = Builder(*this).getF32Type();
  SmallVector<Type> arguments(numStates, f32);
  for (Value input : getInputs())
    arguments.push_back(getWideType(getElementTypeOrSelf(input)));
  if (!llvm::equal(body.getArgumentTypes(), arguments))
    return emitOpError("body must take one f32 for each state and each input, "
                       "or an i32 for an input of integers");

  ArrayRef<int64_t> started = getInitialStates();
  if (started.size() != getInitial().size() ||
      !areIndices(started, numStates) ||
      std::ranges::adjacent_find(started, std::greater_equal()) !=
          started.end())
    return emitOpError("initial_states must name a state for each initial "
                       "tensor, in rising order");
  if (getFinalStates().size() != getFinalResults().size() ||
      !areIndices(getFinalStates(), numStates))
    return emitOpError("final_states must name a state for each final result");

  if (body.getOps<MixOp>().empty())
    return emitOpError("body needs an ingot.mix");
  for (MixOp mix : body.getOps<MixOp>())
    if (failed(verifyMix(*this, mix)))
      return failure();
  return verifyScalarOps(
      *this, SmallVector<Type>(numStates + getOutputResults().size(), f32));
}
