//===- SymbolicShapes.cpp - Infers shapes in terms of run-time sizes ------===//
//
// Each name, and each unnamed `?` of an argument, starts as a symbol. Where an
// op needs two sizes to be equal, an unnamed symbol is bound to the other size
// and disappears. The symbols that remain are the function's run-time sizes.
//
//===----------------------------------------------------------------------===//

#include "SymbolicShapes.h"

#include "ShapeRules.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot;

namespace {

struct Symbol {
  enum class Origin { Declared, Named, Unnamed };

  Origin origin;
  std::string name;
  int64_t min = 1, max = defaultMaxSize;
  /// The size that an unnamed symbol turned out to equal, if any.
  AffineExpr binding;
};

class ShapeInference {
public:
  explicit ShapeInference(func::FuncOp function)
      : function(function), builder(function) {}

  LogicalResult run();

private:
  AffineExpr getNamedSymbol(StringRef name);
  AffineExpr addSymbol(Symbol symbol);
  AffineExpr resolve(AffineExpr size) const;
  LogicalResult requireEqual(AffineExpr lhs, AffineExpr rhs, Location loc);
  std::string describe(AffineExpr size) const;

  Shape getShape(Value value) const;
  LogicalResult verifyDeclared(ArrayRef<AffineExpr> sizes, Location loc) const;
  LogicalResult recordStatedShape(Value value);
  LogicalResult inferArgument(BlockArgument argument);
  LogicalResult inferResult(Value result, ArrayRef<AffineExpr> inferred);
  LogicalResult inferOp(Operation &op);

  void dropBoundSymbols();
  LogicalResult verifySymbolsAreGiven();
  int64_t evaluate(AffineExpr size, int64_t Symbol::*bound) const;
  LogicalResult checkBounds(Value value, const Shape &shape);
  void updateFunction();
  void recordCounts();

  func::FuncOp function;
  Builder builder;
  SmallVector<Symbol> symbols;
  llvm::StringMap<AffineExpr> symbolsByName;
  /// The shape of each value that has a `?`, in program order.
  llvm::MapVector<Value, Shape> shapes;
  SmallVector<Value> offsets;
  /// The pairs of counts of the reshapes.
  SmallVector<Shape> counts;
};

} // namespace

static RankedTensorType getTypeOf(Value value) {
  return cast<RankedTensorType>(value.getType());
}

static SmallVector<unsigned, 1> getSymbolsIn(AffineExpr size) {
  SmallVector<unsigned, 1> positions;
  size.walk([&](AffineExpr part) {
    if (auto symbol = dyn_cast<AffineSymbolExpr>(part))
      positions.push_back(symbol.getPosition());
  });
  return positions;
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

AffineExpr ShapeInference::addSymbol(Symbol symbol) {
  AffineExpr expr = builder.getAffineSymbolExpr(symbols.size());
  if (symbol.origin != Symbol::Origin::Unnamed)
    symbolsByName[symbol.name] = expr;
  symbols.push_back(std::move(symbol));
  return expr;
}

AffineExpr ShapeInference::getNamedSymbol(StringRef name) {
  if (AffineExpr known = symbolsByName.lookup(name))
    return known;
  return addSymbol({Symbol::Origin::Named, name.str()});
}

AffineExpr ShapeInference::resolve(AffineExpr size) const {
  for (unsigned position : getSymbolsIn(size))
    if (AffineExpr binding = symbols[position].binding)
      size = size.replace(getAffineSymbolExpr(position, size.getContext()),
                          resolve(binding));
  return size;
}

std::string ShapeInference::describe(AffineExpr size) const {
  if (auto symbol = dyn_cast<AffineSymbolExpr>(size))
    return '"' + symbols[symbol.getPosition()].name + '"';
  std::string text;
  llvm::raw_string_ostream os(text);
  os << size;
  for (unsigned position : getSymbolsIn(size))
    os << " (s" << position << " is \"" << symbols[position].name << "\")";
  return text;
}

LogicalResult ShapeInference::requireEqual(AffineExpr lhs, AffineExpr rhs,
                                           Location loc) {
  lhs = resolve(lhs);
  rhs = resolve(rhs);
  if (simplifyAffineExpr(lhs - rhs, 0, symbols.size()) == 0)
    return success();
  // Binding the later symbol keeps chains of bindings short.
  std::pair<AffineExpr, AffineExpr> choices[] = {{rhs, lhs}, {lhs, rhs}};
  if (getSymbolsIn(rhs) < getSymbolsIn(lhs))
    std::swap(choices[0], choices[1]);
  for (auto [size, other] : choices) {
    auto expr = dyn_cast<AffineSymbolExpr>(size);
    if (!expr || other.isFunctionOfSymbol(expr.getPosition()))
      continue;
    Symbol &symbol = symbols[expr.getPosition()];
    if (symbol.origin == Symbol::Origin::Unnamed) {
      symbol.binding = other;
      return success();
    }
  }
  return emitError(loc, "the run-time sizes ")
         << describe(lhs) << " and " << describe(rhs)
         << " must be equal here, but may differ";
}

//===----------------------------------------------------------------------===//
// Inference
//===----------------------------------------------------------------------===//

Shape ShapeInference::getShape(Value value) const {
  RankedTensorType type = getTypeOf(value);
  return type.hasStaticShape() ? getSymbolicShape(type) : shapes.lookup(value);
}

LogicalResult ShapeInference::verifyDeclared(ArrayRef<AffineExpr> sizes,
                                             Location loc) const {
  for (AffineExpr size : sizes)
    for (unsigned position : getSymbolsIn(size))
      if (position >= symbols.size() ||
          symbols[position].origin != Symbol::Origin::Declared)
        return emitError(loc, "uses the symbol s")
               << position << ", which " << IngotDialect::sizesAttrName
               << " does not list";
  return success();
}

LogicalResult ShapeInference::recordStatedShape(Value value) {
  auto emitError = [&] { return mlir::emitError(value.getLoc(), "a tensor "); };
  RankedTensorType type = getTypeOf(value);
  if (failed(verifyTensorType(type, emitError)))
    return failure();
  shapes[value] = getSymbolicShape(type);
  return verifyDeclared(shapes[value], value.getLoc());
}

LogicalResult ShapeInference::inferArgument(BlockArgument argument) {
  RankedTensorType type = getTypeOf(argument);
  if (type.hasStaticShape())
    return success();
  if (type.getEncoding())
    return recordStatedShape(argument);

  unsigned index = argument.getArgNumber();
  auto names =
      function.getArgAttrOfType<ArrayAttr>(index, IngotDialect::dimsAttrName);
  Shape &shape = shapes[argument];
  for (auto [dim, size] : llvm::enumerate(type.getShape())) {
    if (ShapedType::isStatic(size))
      shape.push_back(builder.getAffineConstantExpr(size));
    else if (names)
      shape.push_back(getNamedSymbol(
          cast<StringAttr>(names[type.getDynamicDimIndex(dim)])));
    else
      shape.push_back(
          addSymbol({Symbol::Origin::Unnamed,
                     ("arg" + Twine(index) + "_dim" + Twine(dim)).str()}));
  }
  return success();
}

LogicalResult ShapeInference::inferResult(Value result,
                                          ArrayRef<AffineExpr> inferred) {
  auto type = dyn_cast<RankedTensorType>(result.getType());
  if (!type || type.hasStaticShape())
    return success();
  if (type.getEncoding()) {
    for (auto [stated, size] : llvm::zip(getShape(result), inferred))
      if (size && failed(requireEqual(stated, size, result.getLoc())))
        return failure();
    return success();
  }
  if (inferred.empty() || llvm::is_contained(inferred, nullptr))
    return emitError(result.getLoc(), "a tensor of type ")
           << type << " needs its symbolic shape as its encoding here";
  shapes[result] = Shape(inferred);
  return success();
}

LogicalResult ShapeInference::inferOp(Operation &op) {
  auto verifyMap = [&](AffineMapAttr map) -> WalkResult {
    return verifyDeclared(map.getValue().getResults(), op.getLoc());
  };
  if (isa<IngotDialect>(op.getDialect()) &&
      op.getAttrDictionary().walk(verifyMap).wasInterrupted())
    return failure();
  for (Value result : op.getResults())
    if (auto type = dyn_cast<RankedTensorType>(result.getType());
        type && !type.hasStaticShape() && type.getEncoding() &&
        failed(recordStatedShape(result)))
      return failure();

  ShapeRule rule =
      getShapeRule(&op, [&](Value value) { return getShape(value); });
  for (auto [lhs, rhs] : rule.equalSizes)
    if (failed(requireEqual(lhs, rhs, op.getLoc())))
      return failure();
  if (rule.offsets && shapes.contains(rule.offsets))
    offsets.push_back(rule.offsets);
  if (rule.counts.size() == 2)
    counts.push_back(rule.counts);
  rule.results.resize(op.getNumResults());
  for (auto [result, inferred] : llvm::zip(op.getResults(), rule.results))
    if (failed(inferResult(result, inferred)))
      return failure();
  return success();
}

//===----------------------------------------------------------------------===//
// Checking and recording the outcome
//===----------------------------------------------------------------------===//

/// Declared symbols come first and are never bound, so they keep the numbers
/// that stated encodings use.
void ShapeInference::dropBoundSymbols() {
  SmallVector<AffineExpr> renumbered;
  unsigned numKept = 0;
  for (const Symbol &symbol : symbols) {
    renumbered.push_back(builder.getAffineSymbolExpr(numKept));
    numKept += !symbol.binding;
  }
  auto renumber = [&](Shape &shape) {
    for (AffineExpr &size : shape)
      size = resolve(size).replaceSymbols(renumbered);
  };
  llvm::for_each(llvm::make_second_range(shapes), renumber);
  llvm::for_each(counts, renumber);
  llvm::erase_if(symbols,
                 [](const Symbol &symbol) { return !!symbol.binding; });
}

LogicalResult ShapeInference::verifySymbolsAreGiven() {
  DenseSet<AffineExpr> given;
  for (Value argument : function.getArguments())
    for (AffineExpr size : getShape(argument)) {
      // A multiple gives the size too, and the runtime checks that it is one.
      auto product = dyn_cast<AffineBinaryOpExpr>(size);
      bool isMultiple = size.getKind() == AffineExprKind::Mul &&
                        getStaticSize(product.getRHS()) > 0;
      given.insert(isMultiple ? product.getLHS() : size);
    }
  for (auto [position, symbol] : llvm::enumerate(symbols))
    if (!given.contains(builder.getAffineSymbolExpr(position)))
      return function.emitError("the size \"")
             << symbol.name << "\" is not a dimension of any argument; name it "
             << "in an argument's " << IngotDialect::dimsAttrName;
  return success();
}

/// Returns a size with every symbol at one of its bounds, or a negative number
/// if that has no value.
int64_t ShapeInference::evaluate(AffineExpr size,
                                 int64_t Symbol::*bound) const {
  MLIRContext *context = size.getContext();
  for (unsigned position : getSymbolsIn(size))
    size =
        size.replace(getAffineSymbolExpr(position, context),
                     getAffineConstantExpr(symbols[position].*bound, context));
  auto constant = dyn_cast<AffineConstantExpr>(size);
  return constant ? constant.getValue() : -1;
}

/// Sizes grow with their symbols, so it is enough to look at the bounds.
LogicalResult ShapeInference::checkBounds(Value value, const Shape &shape) {
  for (auto [dim, size] : llvm::enumerate(shape)) {
    for (unsigned position : getSymbolsIn(size)) {
      Symbol &symbol = symbols[position];
      while (symbol.origin != Symbol::Origin::Declared &&
             symbol.min < symbol.max && evaluate(size, &Symbol::min) < 1)
        ++symbol.min;
    }
    if (evaluate(size, &Symbol::min) < 1)
      return emitError(value.getLoc(), "dimension ")
             << dim << " has the size " << describe(size)
             << ", which is empty at the lower bound; raise that in "
             << IngotDialect::sizesAttrName;
  }
  auto largest = llvm::map_to_vector(
      shape, [&](AffineExpr size) { return evaluate(size, &Symbol::max); });
  return verifyShapeLimits(largest, [&] {
    return emitError(value.getLoc(), "at the upper bounds of ")
           << IngotDialect::sizesAttrName << ", a tensor ";
  });
}

void ShapeInference::updateFunction() {
  for (auto &[value, shape] : shapes) {
    RankedTensorType type = getTypeOf(value);
    if (!type.getEncoding())
      value.setType(type.cloneWithEncoding(AffineMapAttr::get(
          AffineMap::get(0, symbols.size(), shape, builder.getContext()))));
  }
  Block &body = function.front();
  function.setType(builder.getFunctionType(
      body.getArgumentTypes(), body.getTerminator()->getOperandTypes()));
  for (unsigned index = 0; index < body.getNumArguments(); ++index)
    function.removeArgAttr(index, IngotDialect::dimsAttrName);

  SmallVector<Attribute> sizes;
  for (Symbol &symbol : symbols) {
    while (symbol.origin == Symbol::Origin::Unnamed &&
           symbolsByName.contains(symbol.name))
      symbol.name += '_';
    sizes.push_back(SizeAttr::get(builder.getContext(), symbol.name, symbol.min,
                                  symbol.max));
  }
  if (!sizes.empty())
    function->setAttr(IngotDialect::sizesAttrName, builder.getArrayAttr(sizes));
}

/// Leaves it to the runtime to compare the counts that may differ.
void ShapeInference::recordCounts() {
  llvm::SetVector<Attribute> pairs;
  if (auto earlier =
          function->getAttrOfType<ArrayAttr>(IngotDialect::reshapesAttrName))
    pairs.insert_range(earlier);
  for (const Shape &pair : counts)
    if (simplifyAffineExpr(pair[0] - pair[1], 0, symbols.size()) != 0)
      pairs.insert(AffineMapAttr::get(
          AffineMap::get(0, symbols.size(), pair, builder.getContext())));
  if (!pairs.empty())
    function->setAttr(IngotDialect::reshapesAttrName,
                      builder.getArrayAttr(pairs.getArrayRef()));
}

LogicalResult ShapeInference::run() {
  for (SizeAttr size : getSizes(function))
    addSymbol({Symbol::Origin::Declared, size.getName().str(), size.getMin(),
               size.getMax()});
  for (BlockArgument argument : function.getArguments())
    if (failed(inferArgument(argument)))
      return failure();
  for (Operation &op : function.front())
    if (failed(inferOp(op)))
      return failure();

  dropBoundSymbols();
  if (failed(verifySymbolsAreGiven()))
    return failure();
  for (Value boundaries : offsets)
    if (failed(checkBounds(boundaries, {shapes[boundaries].front() - 1})))
      return failure();
  for (auto &[value, shape] : shapes)
    if (failed(checkBounds(value, shape)))
      return failure();
  updateFunction();
  recordCounts();
  return success();
}

LogicalResult ingot::assignSymbolicShapes(func::FuncOp function) {
  return ShapeInference(function).run();
}
