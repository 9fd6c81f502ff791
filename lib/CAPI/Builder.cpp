//===- Builder.cpp - The C API that builds a function op by op ------------===//

#include "Compilation.h"
#include "OpText.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/Support/Allocator.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::capi;

constexpr std::pair<IngotElementType, StringRef> elementNames[] = {
    {IngotF32, "f32"},
    {IngotF16, "f16"},
    {IngotBF16, "bf16"},
    {IngotF64, "f64"},
    {IngotI8, "i8"},
    {IngotU8, "ui8"},
    {IngotI32, "i32"},
    {IngotI64, "i64"},
    {IngotF8E4M3FN, "f8E4M3FN"},
    {IngotF8E5M2, "f8E5M2"},
    {IngotF8E4M3FNUZ, "f8E4M3FNUZ"},
    {IngotF8E5M2FNUZ, "f8E5M2FNUZ"},
    {IngotI16, "i16"},
    {IngotU16, "ui16"},
    {IngotU32, "ui32"},
    {IngotU64, "ui64"}};

/// The function is complete, with its return, between any two calls.
struct IngotBuilder {
  explicit IngotBuilder(StringRef name);

  Status addSize(const IngotSizeInfo &size);
  Status addArgument(const IngotArgument &argument, IngotValue &value);
  Status addConstant(const IngotTensorType &type, ArrayRef<char> data,
                     IngotValue &value);
  Status addOp(const IngotOp &op, IngotValue *results);
  Status addResult(StringRef name, IngotValue value);
  Status checkValue(IngotValue value) const;

  struct Tensor {
    Value value;
    IngotTensorType type;
  };

  QuietSession session;
  OpBuilder builder{session->getContext()};
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getUnknownLoc());
  std::vector<Tensor> tensors;
  std::string text;

private:
  Status convert(const IngotTensorType &from, RankedTensorType &to);
  IngotValue record(Value value);
  InFlightDiagnostic refuse() { return emitError(builder.getUnknownLoc()); }

  func::FuncOp function;
  func::ReturnOp end;
  SmallVector<Attribute> sizes;
  llvm::BumpPtrAllocator extents;
  size_t numOps = 0;
};

IngotBuilder::IngotBuilder(StringRef name) {
  builder.getContext()->loadDialect<IngotDialect, func::FuncDialect>();
  Location loc = builder.getUnknownLoc();
  builder.setInsertionPointToStart(module->getBody());
  function =
      func::FuncOp::create(builder, loc, name, builder.getFunctionType({}, {}));
  builder.setInsertionPointToStart(function.addEntryBlock());
  end = func::ReturnOp::create(builder, loc);
  builder.setInsertionPoint(end);
}

Status IngotBuilder::convert(const IngotTensorType &from,
                             RankedTensorType &to) {
  const auto *element = llvm::find_if(
      elementNames, [&](auto entry) { return entry.first == from.element; });
  if (element == std::end(elementNames))
    return Status(IngotInvalidArgument, "there is no element type ",
                  int(from.element));
  if (from.shape.rank > size_t(maxRank))
    return Status(IngotInvalidArgument, "the rank is ", from.shape.rank,
                  ", but at most ", maxRank, " is supported");
  SmallVector<int64_t> shape;
  for (size_t i = 0; i < from.shape.rank; ++i) {
    INGOT_REQUIRE(from.shape.extents);
    int64_t extent = from.shape.extents[i];
    if (extent < 0 && extent != INGOT_DYNAMIC)
      return Status(IngotInvalidArgument, "extent ", i, " is ", extent);
    shape.push_back(extent < 0 ? ShapedType::kDynamic : extent);
  }
  if (failed(verifyShapeLimits(shape, [&] { return refuse(); })))
    return session.takeFailure();
  to = RankedTensorType::get(shape,
                             parseType(element->second, builder.getContext()));
  return {};
}

IngotValue IngotBuilder::record(Value value) {
  auto type = cast<RankedTensorType>(value.getType());
  auto *shape = extents.Allocate<int64_t>(type.getRank());
  std::ranges::replace_copy(type.getShape(), shape, ShapedType::kDynamic,
                            INGOT_DYNAMIC);
  const auto *element = llvm::find_if(elementNames, [&](auto entry) {
    return parseType(entry.second, type.getContext()) == type.getElementType();
  });
  tensors.push_back({value, {element->first, {type.getShape().size(), shape}}});
  return tensors.size() - 1;
}

Status IngotBuilder::checkValue(IngotValue value) const {
  if (value >= tensors.size())
    return Status(IngotInvalidArgument, "the builder has no value ", value);
  return {};
}

Status IngotBuilder::addSize(const IngotSizeInfo &size) {
  INGOT_REQUIRE(size.name);
  auto attribute =
      SizeAttr::getChecked([&] { return refuse(); }, builder.getContext(),
                           StringRef(size.name), size.min, size.max);
  if (!attribute)
    return session.takeFailure();
  sizes.push_back(attribute);
  function->setAttr(IngotDialect::sizesAttrName, builder.getArrayAttr(sizes));
  return {};
}

Status IngotBuilder::addArgument(const IngotArgument &argument,
                                 IngotValue &value) {
  INGOT_REQUIRE(argument.name);
  RankedTensorType type;
  INGOT_TRY(convert(argument.type, type));
  NamedAttrList attributes;
  attributes.set(IngotDialect::nameAttrName,
                 builder.getStringAttr(argument.name));
  if (argument.immutable)
    attributes.set(IngotDialect::immutableAttrName, builder.getUnitAttr());
  if (argument.sizeNames) {
    SmallVector<StringRef> names;
    for (size_t i = 0; i < size_t(type.getNumDynamicDims()); ++i) {
      INGOT_REQUIRE(argument.sizeNames[i]);
      names.push_back(argument.sizeNames[i]);
    }
    attributes.set(IngotDialect::dimsAttrName, builder.getStrArrayAttr(names));
  }
  unsigned index = function.getNumArguments();
  // Only a function whose type cannot change refuses this.
  (void)function.insertArgument(index, type,
                                attributes.getDictionary(type.getContext()),
                                builder.getUnknownLoc());
  value = record(function.getArgument(index));
  return {};
}

Status IngotBuilder::addConstant(const IngotTensorType &type,
                                 ArrayRef<char> data, IngotValue &value) {
  RankedTensorType tensor;
  INGOT_TRY(convert(type, tensor));
  if (!tensor.hasStaticShape())
    return Status(IngotInvalidArgument, "a constant needs a static shape");
  size_t bytes = tensor.getNumElements() * tensor.getElementTypeBitWidth() / 8;
  if (data.size() != bytes)
    return Status(IngotInvalidArgument, "the constant has ", data.size(),
                  " bytes, but its type takes ", bytes);
  value = record(
      ConstantOp::create(builder, builder.getUnknownLoc(), tensor,
                         DenseElementsAttr::getFromRawBuffer(tensor, data)));
  return {};
}

Status IngotBuilder::addOp(const IngotOp &op, IngotValue *results) {
  INGOT_REQUIRE(op.text);
  SmallVector<Value> operands;
  for (size_t i = 0; i < op.numOperands; ++i) {
    INGOT_REQUIRE(op.operands);
    INGOT_TRY(checkValue(op.operands[i]));
    operands.push_back(tensors[op.operands[i]].value);
  }
  SmallVector<Type> resultTypes;
  for (size_t i = 0; op.resultTypes && i < op.numResults; ++i) {
    RankedTensorType type;
    INGOT_TRY(convert(op.resultTypes[i], type));
    resultTypes.push_back(type);
  }
  Location loc = NameLoc::get(
      builder.getStringAttr(op.name ? op.name : concatenate("op ", numOps)));
  Operation *created = nullptr;
  INGOT_TRY(createOp(*session, builder, loc,
                     {op.text, operands, op.numResults, resultTypes}, created));
  ++numOps;
  for (Value result : created->getResults())
    *results++ = record(result);
  return {};
}

Status IngotBuilder::addResult(StringRef name, IngotValue value) {
  INGOT_TRY(checkValue(value));
  Value result = tensors[value].value;
  end.getOperandsMutable().append(result);
  (void)function.insertResult(
      function.getNumResults(), result.getType(),
      builder.getDictionaryAttr(builder.getNamedAttr(
          IngotDialect::nameAttrName, builder.getStringAttr(name))));
  return {};
}

IngotStatus ingotBuilderCreate(const char *function, IngotBuilder **builder) {
  return enterApi([&] {
    INGOT_REQUIRE(function, builder);
    *builder = new IngotBuilder(function);
    return Status();
  });
}

void ingotBuilderRelease(IngotBuilder *builder) { delete builder; }

IngotStatus ingotBuilderAddSize(IngotBuilder *builder,
                                const IngotSizeInfo *size) {
  return enterApi([&] {
    INGOT_REQUIRE(builder, size);
    return builder->addSize(*size);
  });
}

IngotStatus ingotBuilderAddArgument(IngotBuilder *builder,
                                    const IngotArgument *argument,
                                    IngotValue *value) {
  return enterApi([&] {
    INGOT_REQUIRE(builder, argument, value);
    return builder->addArgument(*argument, *value);
  });
}

IngotStatus ingotBuilderAddConstant(IngotBuilder *builder,
                                    const IngotTensorType *type,
                                    const void *data, size_t bytes,
                                    IngotValue *value) {
  return enterApi([&] {
    INGOT_REQUIRE(builder, type, data, value);
    return builder->addConstant(*type, {static_cast<const char *>(data), bytes},
                                *value);
  });
}

IngotStatus ingotBuilderAddOp(IngotBuilder *builder, const IngotOp *op,
                              IngotValue *results) {
  return enterApi([&] {
    INGOT_REQUIRE(builder, op, results);
    return builder->addOp(*op, results);
  });
}

IngotStatus ingotBuilderAddResult(IngotBuilder *builder, const char *name,
                                  IngotValue value) {
  return enterApi([&] {
    INGOT_REQUIRE(builder, name);
    return builder->addResult(name, value);
  });
}

IngotStatus ingotBuilderGetType(const IngotBuilder *builder, IngotValue value,
                                IngotTensorType *type) {
  return enterApi([&] {
    INGOT_REQUIRE(builder, type);
    INGOT_TRY(builder->checkValue(value));
    *type = builder->tensors[value].type;
    return Status();
  });
}

IngotStatus ingotBuilderGetText(IngotBuilder *builder, const char **text) {
  return enterApi([&] {
    INGOT_REQUIRE(builder, text);
    builder->text.clear();
    llvm::raw_string_ostream stream(builder->text);
    builder->module->print(stream);
    *text = builder->text.c_str();
    return Status();
  });
}

IngotStatus ingotBuilderCompile(IngotBuilder *builder,
                                const IngotCompileOptions *options,
                                IngotCompilation **compilation) {
  return enterApi([&] {
    INGOT_REQUIRE(builder, options, compilation);
    return builder->session.compile(*builder->module, *options, *compilation);
  });
}
