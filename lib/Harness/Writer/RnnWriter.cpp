//===- RnnWriter.cpp - Writes recurrent networks as text ------------------===//

#include "ingot/Harness/RnnWriter.h"

#include "Syntax.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>

using llvm::formatv;
using Tensors = ingot::harness::ProgramWriter::Tensors;

namespace ingot::harness {

using Batch = RnnOptions::Batch;

RnnWriter::RnnWriter(ProgramWriter &writer, RnnOptions given)
    : writer(writer), options(std::move(given)),
      geometry{.cell = options.cell,
               .gates = RnnGeometry::getDefaultGates(options.cell),
               .resetsBefore = options.resetsBefore,
               .layers = options.layers,
               .directions =
                   options.direction == RnnDirection::Bidirectional ? 2 : 1,
               .units = options.units} {
  if (!options.lengths.empty())
    options.rows = llvm::sum_of(options.lengths);
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

Tensor RnnWriter::describe(ArrayRef<Size> dims, ElementType type) const {
  Tensor tensor = {"", type};
  for (auto [name, value] : dims)
    tensor.extents.push_back(options.isDynamic && !name.empty()
                                 ? mlir::ShapedType::kDynamic
                                 : value);
  return tensor;
}

Tensor RnnWriter::addArgument(StringRef name, ArrayRef<Size> dims,
                              ElementType type) {
  SmallVector<std::string> names, notes;
  for (auto [size, value] : dims) {
    if (!options.isDynamic || size.empty())
      continue;
    names.push_back(formatv("\"{0}\"", size));
    if (sizes.try_emplace(size, value).second)
      writer.addSize(size, size == "offsets" ? 2 : 1, 4 * value);
  }
  if (!names.empty())
    notes.push_back("ingot.dims = [" + llvm::join(names, ", ") + "]");
  return writer.addArgument(name, describe(dims, type), notes);
}

SmallVector<RnnWriter::Size> RnnWriter::getRows(ArrayRef<int64_t> row) const {
  SmallVector<Size> dims = {{"steps", options.steps},
                            {"batch", options.samples}};
  if (options.batch == Batch::Packed)
    dims = {{"rows", options.rows}};
  if (options.isBatchMajor)
    std::ranges::reverse(dims);
  for (int64_t size : row)
    dims.push_back({"", size});
  return dims;
}

SmallVector<RnnWriter::Size> RnnWriter::getStateSizes() const {
  // The rows of a packed batch do not tell how many samples there are.
  return {{"", geometry.layers * geometry.directions},
          {options.batch == Batch::Packed ? "" : "batch", options.samples},
          {"", geometry.units}};
}

SmallVector<RnnWriter::Size> RnnWriter::getReserveSizes(int64_t layer) const {
  return getRows(
      {geometry.directions, geometry.getNumSaved(layer), geometry.units});
}

SmallVector<RnnWriter::Size> RnnWriter::getGateGradSizes() const {
  return getRows(
      {geometry.directions, geometry.getNumGateGrads(), geometry.units});
}

std::vector<RnnWriter::Parameter> RnnWriter::describeParameters() const {
  std::vector<Parameter> all;
  auto add = [&](Kind kind, ArrayRef<int64_t> width) {
    Shape shape = {geometry.directions,
                   geometry.getNumGates() * geometry.units};
    llvm::append_range(shape, width);
    all.push_back({kind, {"", options.type, "", shape}});
  };
  for (int64_t layer = 0; layer < options.layers; ++layer) {
    if (layer > 0)
      add(Weights, geometry.directions * geometry.units);
    else if (!options.skipsInput)
      add(Weights, options.inputWidth);
    add(Recurrent, geometry.units);
  }
  if (options.hasBiases)
    for (int64_t layer = 0; layer < options.layers; ++layer) {
      add(InputBiases, {});
      add(RecurrentBiases, {});
    }
  return all;
}

double RnnWriter::getNumOperations() const {
  double weights = 0;
  for (const auto &[kind, tensor] : describeParameters())
    if (kind == Weights || kind == Recurrent)
      weights += double(getNumElements(tensor.extents));
  return 2 * weights *
         double(options.rows ? options.rows : options.steps * options.samples);
}

static Tensor flatten(const Tensor &tensor) {
  return {"", tensor.type, "", {getNumElements(tensor.extents)}};
}

Tensors RnnWriter::getParameters(Kind kind) {
  if (parameters.empty()) {
    parameters = describeParameters();
    Tensor flat = {"", options.type, "", {0}};
    for (const Parameter &parameter : parameters)
      flat.extents[0] += getNumElements(parameter.tensor.extents);
    double limit = 0.4 / std::sqrt(options.units);
    if (options.isFlat)
      flat = writer.addParameter("w", flat, -limit, limit);

    int64_t start = 0;
    for (auto &[kind, tensor] : parameters) {
      if (!options.isFlat) {
        constexpr StringRef names[] = {"w", "r", "bw", "br"};
        tensor = writer.addParameter(names[kind], tensor, -limit, limit);
        continue;
      }
      Tensor part = flatten(tensor);
      part =
          writer.addOp(part, formatv("ingot.slice {0} dim 0 from {1} to {2}{3}",
                                     flat.name, start, start + part.extents[0],
                                     getSignature(flat, part)));
      tensor = writer.addOp(tensor, "ingot.reshape " + part.name +
                                        getSignature(part, tensor));
      start += part.extents[0];
    }
  }
  Tensors list;
  for (const Parameter &parameter : parameters)
    if (parameter.kind == kind)
      list.push_back(parameter.tensor);
  return list;
}

void RnnWriter::requireInput() {
  if (!x)
    x = addArgument("x", getRows(options.inputWidth), options.type);
}

void RnnWriter::requireReserve() {
  for (int64_t layer = std::ssize(reserve); layer < options.layers; ++layer)
    reserve.push_back(
        addArgument("reserve", getReserveSizes(layer), options.type));
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

void RnnWriter::Operands::add(StringRef keyword,
                              const std::optional<Tensor> &tensor) {
  if (!tensor)
    return;
  text += formatv("{0} {1}", keyword, tensor->name);
  tensors.push_back(*tensor);
}

void RnnWriter::Operands::addList(StringRef keyword, ArrayRef<Tensor> list) {
  if (list.empty())
    return;
  text += formatv("{0} [{1}]", keyword, getNames(list));
  llvm::append_range(tensors, list);
}

void RnnWriter::addStates(Operands &operands, std::array<StringRef, 2> names) {
  for (StringRef name : ArrayRef(names).take_front(geometry.getNumStates()))
    if (!options.absent.contains(name))
      operands.add(" " + name.str(),
                   addArgument(name, getStateSizes(), options.type));
}

/// Returns the first row of each step, and then the number of rows.
static std::vector<int64_t> getOffsets(ArrayRef<int64_t> lengths,
                                       int64_t steps) {
  std::vector<int64_t> offsets = {0};
  for (int64_t step = 0; step < steps; ++step) {
    const int64_t *active = llvm::partition_point(
        lengths, [&](int64_t length) { return length > step; });
    offsets.push_back(offsets.back() + (active - lengths.begin()));
  }
  return offsets;
}

Tensors RnnWriter::addOp(StringRef name, Operands operands,
                         ArrayRef<Tensor> results, StringRef otherClauses) {
  bool isGiven = !options.lengths.empty();
  if (!counts && options.batch == Batch::Padded)
    counts = isGiven ? writer.addIntegers(ElementType::I32, options.lengths)
                     : addArgument("lengths", Size{"batch", options.samples},
                                   ElementType::I32);
  if (!counts && options.batch == Batch::Packed)
    counts =
        isGiven ? writer.addIntegers(ElementType::I32,
                                     getOffsets(options.lengths, options.steps))
                : addArgument("offsets", Size{"offsets", options.steps + 1},
                              ElementType::I32);
  if (!seed && options.dropout > 0)
    seed = options.seed
               ? writer.addIntegers(ElementType::I32, {options.seed->front(),
                                                       options.seed->back()})
               : addArgument("seed", Size{"", 2}, ElementType::I32);
  operands.add(options.batch == Batch::Packed ? " offsets" : " lengths",
               counts);
  operands.add(" seed", seed);

  std::string clauses;
  if (options.direction != RnnDirection::Forward)
    clauses += " direction " + stringifyRnnDirection(options.direction).str();
  if (!options.gates.empty())
    clauses += " gates " + options.gates;
  clauses += options.isBatchMajor ? " batch_major" : "";
  clauses += options.skipsInput ? " skip_input" : "";
  clauses += options.resetsBefore ? " reset_before" : "";
  if (seed)
    clauses += " dropout " + getLiteral(options.dropout);
  return writer.addOps(
      results, formatv("ingot.{0} {1}{2}{3}{4}{5}", name,
                       stringifyRnnCell(options.cell), operands.text, clauses,
                       otherClauses, getSignature(operands.tensors, results)));
}

Tensors RnnWriter::addOpWithStates(StringRef name, Operands operands,
                                   const Tensor &first,
                                   std::array<StringRef, 2> names,
                                   Tensors &passed, StringRef clauses) {
  Tensors results = {first};
  results.append(geometry.getNumStates(),
                 describe(getStateSizes(), options.type));
  results.append(passed);
  results = addOp(name, std::move(operands), results, clauses);
  passed.assign(results.end() - passed.size(), results.end());

  Tensors wanted = {results.front()};
  for (int64_t state = 0; state < geometry.getNumStates(); ++state)
    if (!options.absent.contains(names[state]))
      wanted.push_back(results[1 + state]);
  return wanted;
}

Tensors RnnWriter::forward(bool saves) {
  requireInput();
  Operands operands;
  operands.add("", x);
  operands.addList(" weights", getParameters(Weights));
  operands.addList(" recurrent", getParameters(Recurrent));
  operands.addList(" biases", getParameters(InputBiases));
  operands.addList("", getParameters(RecurrentBiases));
  Tensors peepholes;
  for (int64_t layer = 0; layer < options.layers; ++layer) {
    if (options.hasPeepholes)
      peepholes.push_back(writer.addParameter(
          "p", {"", options.type, "", {geometry.directions, 3 * options.units}},
          -0.25, 0.25));
    if (saves)
      reserve.push_back(describe(getReserveSizes(layer), options.type));
  }
  operands.addList(" peepholes", peepholes);
  addStates(operands, {"hx", "cx"});
  return addOpWithStates(
      "rnn", operands,
      describe(getRows(geometry.directions * options.units), options.type),
      {"hy", "cy"}, reserve, options.otherClauses);
}

Tensors RnnWriter::dataGrad() {
  Operands operands;
  operands.add("",
               addArgument("dy", getRows(geometry.directions * options.units),
                           options.type));
  operands.addList(" weights", getParameters(Weights));
  operands.addList(" recurrent", getParameters(Recurrent));
  requireReserve();
  operands.addList(" reserve", reserve);
  addStates(operands, {"dhy", "dcy"});
  gateGrads.assign(options.layers, describe(getGateGradSizes(), options.type));
  return addOpWithStates("rnn_data_grad", operands,
                         describe(getRows(options.inputWidth), options.type),
                         {"dhx", "dcx"}, gateGrads);
}

Tensors RnnWriter::weightGrad() {
  requireInput();
  requireReserve();
  while (std::ssize(gateGrads) < options.layers)
    gateGrads.push_back(
        addArgument("gate_grads", getGateGradSizes(), options.type));
  Operands operands;
  operands.add("", x);
  operands.addList(" reserve", reserve);
  operands.addList(" gate_grads", gateGrads);

  // The op gives one list after another.
  std::vector<Parameter> all = describeParameters();
  auto order = llvm::to_vector(llvm::make_pointer_range(all));
  std::ranges::sort(order, {},
                    [](Parameter *one) { return std::pair(one->kind, one); });
  Tensors results = addOp("rnn_weight_grad", operands,
                          llvm::map_to_vector<2>(order, [](Parameter *one) {
                            return one->tensor;
                          }));
  if (!options.isFlat)
    return results;

  for (auto [parameter, result] : llvm::zip(order, results))
    parameter->tensor = writer.addOp(flatten(result),
                                     "ingot.reshape " + result.name +
                                         getSignature(result, flatten(result)));
  Tensors parts;
  Tensor flat = {"", options.type, "", {0}};
  for (const Parameter &parameter : all)
    flat.extents[0] += parts.emplace_back(parameter.tensor).extents[0];
  return {writer.addOp(flat, "ingot.concat " + getNames(parts) + " dim 0" +
                                 getSignature(parts, flat))};
}

} // namespace ingot::harness
