//===- OpText.cpp - Makes an op from its syntax, less the types -----------===//
//
// The dialect's own parsers read the text, so the builder knows every op and
// restates none. They want types at the end, in one of a few forms; each form
// is tried in turn, inside a function whose arguments stand for the operands.
//
//===----------------------------------------------------------------------===//

#include "OpText.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::capi;

constexpr const char *needsTypes = "this op needs its result types given";

static std::string print(TypeRange types) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::interleaveComma(types, stream);
  return text;
}

/// Returns the ways in which an op's syntax may end.
static SmallVector<std::string> getEndings(TypeRange operands,
                                           TypeRange results) {
  SmallVector<std::string> endings = {
      llvm::formatv(": ({0}) -> ({1})", print(operands), print(results))};
  for (size_t count = 1; count <= operands.size(); ++count)
    endings.push_back(": " + print(operands.take_front(count)));
  for (StringRef separator : {"to", "->"})
    endings.push_back(llvm::formatv(": {0} {1} {2}", print(operands), separator,
                                    print(results)));
  endings.push_back(": " + print(results));
  return endings;
}

namespace {

class OpMaker {
public:
  OpMaker(Session &session, const OpRequest &request)
      : session(session), request(request),
        handler(session.getContext(), [this](Diagnostic &error) {
          note(error);
          return success();
        }) {}

  /// Returns null if no ending parses.
  Operation *parse();

  /// Returns a copy of `parsed` on the real operands, or null.
  OwningOpRef<Operation *> instantiate(Operation *parsed, Location loc);

  const std::string &getError() const { return error; }

private:
  void note(Diagnostic &diagnostic);
  LogicalResult findResultTypes(Operation *op, SmallVectorImpl<Type> &types);

  Session &session;
  const OpRequest &request;
  OwningOpRef<ModuleOp> module;
  std::string error;
  bool isErrorInText = false;
  ScopedDiagnosticHandler handler;
};

} // namespace

/// Keeps the first complaint about the caller's text, which starts on line 2,
/// in preference to those about an ending that was a wrong guess.
void OpMaker::note(Diagnostic &diagnostic) {
  auto place = dyn_cast<FileLineColLoc>(diagnostic.getLocation());
  bool isInText = !place || place.getLine() <= 2 + request.text.count('\n');
  if (error.empty() || (isInText && !isErrorInText)) {
    error = diagnostic.str();
    isErrorInText = isInText;
  }
}

Operation *OpMaker::parse() {
  TypeRange types = request.operands;
  std::string arguments;
  for (auto [index, type] : llvm::enumerate(types))
    arguments +=
        llvm::formatv("{0}%{1}: {2}", index ? ", " : "", index, print(type));
  StringRef text = request.text.trim();
  text.consume_front("ingot.");
  SmallVector<std::string> endings = getEndings(types, request.resultTypes);
  if (text.contains(':')) // It may have its types already.
    endings.insert(endings.begin(), "");
  for (const std::string &ending : endings) {
    module = session.parseString(
        llvm::formatv("func.func @op({0}) {{\ningot.{1}\n{2}\n}", arguments,
                      text, ending)
            .str(),
        "op", /*verify=*/false);
    if (!module)
      continue;
    Block &body = (*module->getOps<func::FuncOp>().begin()).front();
    error.clear();
    if (llvm::hasSingleElement(body) &&
        llvm::hasSingleElement(*module->getBody()))
      return &body.front();
    error = "expected one op";
    return nullptr;
  }
  if (!isErrorInText && request.resultTypes.empty())
    error = needsTypes;
  return nullptr;
}

LogicalResult OpMaker::findResultTypes(Operation *op,
                                       SmallVectorImpl<Type> &types) {
  Location loc = op->getLoc();
  llvm::append_range(types, op->getResultTypes());
  if (types.empty()) {
    auto inference = dyn_cast<InferTypeOpInterface>(op);
    if (!inference)
      return emitError(loc, needsTypes);
    if (failed(inference.inferReturnTypes(
            op->getContext(), loc, op->getOperands(),
            op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
            op->getRegions(), types)))
      return failure();
  }
  if (types.size() != request.numResults)
    return emitError(loc) << "the op has " << types.size() << " results, not "
                          << request.numResults;
  if (!request.resultTypes.empty() && request.resultTypes != TypeRange(types))
    return emitError(loc) << "the op gives " << print(types) << ", not "
                          << print(request.resultTypes);
  return success();
}

OwningOpRef<Operation *> OpMaker::instantiate(Operation *parsed, Location loc) {
  SmallVector<Type> types;
  if (failed(findResultTypes(parsed, types)))
    return nullptr;
  OperationState state(loc, parsed->getName());
  for (Value operand : parsed->getOperands()) {
    auto argument = dyn_cast<BlockArgument>(operand);
    if (!argument) {
      emitError(loc, "the op uses its own result");
      return nullptr;
    }
    state.addOperands(request.operands[argument.getArgNumber()]);
  }
  state.addTypes(types);
  state.addAttributes(parsed->getAttrDictionary().getValue());
  for (Region &region : parsed->getRegions()) {
    IRMapping mapping;
    region.cloneInto(state.addRegion(), mapping);
  }
  OwningOpRef<Operation *> op = Operation::create(state);
  op.get()->walk([&](Operation *nested) { nested->setLoc(loc); });
  return op;
}

Status capi::createOp(Session &session, OpBuilder &builder, Location loc,
                      const OpRequest &request, Operation *&op) {
  OpMaker maker(session, request);
  Operation *parsed = maker.parse();
  if (auto made = parsed ? maker.instantiate(parsed, loc) : nullptr) {
    op = builder.insert(made.release());
    if (succeeded(verify(op)))
      return {};
    op->erase();
  }
  return Status(IngotInvalidProgram, "'", request.text.str(),
                "': ", maker.getError());
}
