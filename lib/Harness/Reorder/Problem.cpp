//===- Problem.cpp - One reorder, as benchdnn describes it ----------------===//

#include "Problem.h"

#include "ingot/Dialect/Ingot/IR/FormatTag.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using llvm::Expected;
using llvm::formatv;
using mlir::ShapedType;

namespace ingot::harness::reorder {

ArrayRef<DataType> getDataTypes() {
  static constexpr DataType types[] = {{"f32", "f32"},
                                       {"f16", "f16"},
                                       {"bf16", "bf16"},
                                       {"f64", "f64"},
                                       {"s32", "i32"},
                                       {"s8", "i8"},
                                       {"u8", "ui8"},
                                       {"f8_e4m3", "f8E4M3FN"},
                                       {"f8_e5m2", "f8E5M2"},
                                       {"f4_e2m1", ""},
                                       {"s4", ""},
                                       {"u4", ""}};
  return types;
}

namespace {
/// One of the op's clauses that takes a scale or a zero point.
struct Clause {
  StringRef name, element;
  const std::optional<Parameter> &parameter;
};
} // namespace

/// In the order of the op's operands.
static std::array<Clause, 4> getClauses(const Problem &problem) {
  return {{{"source_scale", "f32", problem.source.scale},
           {"result_scale", "f32", problem.result.scale},
           {"source_zero_point", "i32", problem.source.zeroPoint},
           {"result_zero_point", "i32", problem.result.zeroPoint}}};
}

static bool hasBit(unsigned mask, size_t dim) { return mask >> dim & 1; }

/// Returns the plain tag that has these strides, if they leave no gaps.
static std::optional<std::string> findTag(ArrayRef<int64_t> shape,
                                          ArrayRef<int64_t> strides) {
  auto dims = llvm::to_vector(llvm::seq(shape.size()));
  llvm::sort(dims, [&](size_t a, size_t b) {
    return std::pair(strides[a], b) < std::pair(strides[b], a);
  });
  std::string tag;
  uint64_t dense = 1;
  for (size_t dim : dims) {
    if (shape[dim] != 1 && uint64_t(strides[dim]) != dense)
      return std::nullopt;
    dense = llvm::SaturatingMultiply<uint64_t>(dense, shape[dim]);
    tag.insert(tag.begin(), char('a' + dim));
  }
  return tag;
}

static Expected<FormatTag> getFormat(const Problem::Side &side,
                                     ArrayRef<int64_t> shape) {
  return FormatTag::parse(side.strides.empty()
                              ? side.tag
                              : findTag(shape, side.strides).value_or(""),
                          shape.size());
}

static std::optional<Refusal> checkSide(const Problem::Side &side,
                                        ArrayRef<int64_t> shape) {
  if (!side.strides.empty() && side.strides.size() != shape.size())
    return Refusal{Status::InvalidArguments,
                   formatv("{0} strides for {1} dimensions",
                           side.strides.size(), shape.size())};
  if (!side.strides.empty() && !findTag(shape, side.strides))
    return Refusal{Status::Unimplemented, "strides must be those of a dense "
                                          "tensor, without gaps or overlaps"};
  if (llvm::Error error = getFormat(side, shape).takeError())
    return Refusal{Status::InvalidArguments, llvm::toString(std::move(error))};
  if (side.type.element.empty())
    return Refusal{Status::Unimplemented, "Ingot has no 4-bit types"};
  return std::nullopt;
}

std::optional<Refusal> Problem::check() const {
  if (llvm::is_contained(shape, 0))
    return Refusal{Status::Skipped, "the tensor is empty"};
  for (const Side *side : {&source, &result})
    if (std::optional<Refusal> refusal = checkSide(*side, shape))
      return refusal;

  unsigned masks = s8s8Mask.value_or(0) | zeroPointMask.value_or(0);
  for (const Clause &clause : getClauses(*this))
    masks |= clause.parameter.value_or(Parameter()).mask;
  if (masks >> shape.size())
    return Refusal{Status::InvalidArguments,
                   formatv("a mask names dimension {0} of a shape that has {1}",
                           llvm::Log2_32(masks), shape.size())};

  // Lists of options run into these, and benchdnn passes over them too.
  FormatTag format = llvm::cantFail(getFormat(source, shape));
  for (FormatTag::Block block : format.getBlocks())
    if (block.size > 1 && hasBit(runTimeMask, block.dim))
      return Refusal{Status::Skipped, "the source blocks a run-time dimension"};
  bool isDynamic = runTimeMask % (1u << shape.size());
  if ((s8s8Mask || zeroPointMask) &&
      (result.type.name != "s8" || source.zeroPoint || result.zeroPoint ||
       beta || isDynamic))
    return Refusal{Status::Skipped, "compensation needs an s8 result, and no "
                                    "zero point, sum or run-time dimension"};
  return std::nullopt;
}

static std::string formatSize(int64_t size) {
  return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
}

static std::string formatType(ArrayRef<int64_t> shape, StringRef element) {
  std::string text = "tensor<";
  for (int64_t size : shape)
    text += formatSize(size) + "x";
  return text + element.str() + ">";
}

static std::string getSizeName(size_t dim) { return {char('a' + dim)}; }

namespace {
/// Collects the pieces of a function with one reorder op.
class Writer {
public:
  explicit Writer(const Problem &problem);

  std::string finish() const;

private:
  /// `dims` are the logical dimensions that the leading ones of `sizes` are.
  void addArgument(StringRef name, ArrayRef<int64_t> sizes, StringRef element,
                   ArrayRef<unsigned> dims);
  void addParameter(StringRef name, StringRef element, Parameter parameter);
  void addCompensation(StringRef name, unsigned mask);

  FormatTag from, to;
  /// With `?` for the run-time dimensions.
  Shape shape;
  std::vector<std::string> arguments, operandTypes, resultTypes, sizes;
  std::string constants, clauses;
};
} // namespace

Writer::Writer(const Problem &problem)
    : from(llvm::cantFail(getFormat(problem.source, problem.shape))),
      to(llvm::cantFail(getFormat(problem.result, problem.shape))),
      shape(problem.shape) {
  for (auto [dim, size] : llvm::enumerate(shape))
    if (hasBit(problem.runTimeMask, dim)) {
      sizes.push_back(
          formatv("#ingot.size<\"{0}\", 1, {1}>", getSizeName(dim), 2 * size));
      size = ShapedType::kDynamic;
    }
  addArgument("source", from.getPhysicalShape(shape),
              problem.source.type.element, from.getOrder());
  for (const auto &[name, element, parameter] : getClauses(problem))
    if (parameter)
      addParameter(name, element, *parameter);

  SmallVector<int64_t> resultShape = to.getPhysicalShape(shape);
  resultTypes.push_back(formatType(resultShape, problem.result.type.element));
  if (problem.beta) {
    // The op gives these sizes, which may be counts of blocks.
    addArgument("sum", resultShape, problem.result.type.element, {});
    clauses += formatv("      sum %sum beta {0:e8}\n", *problem.beta);
  }
  if (problem.s8s8Mask)
    addCompensation("s8s8_compensation", *problem.s8s8Mask);
  if (problem.zeroPointMask)
    addCompensation("zero_point_compensation", *problem.zeroPointMask);
}

void Writer::addArgument(StringRef name, ArrayRef<int64_t> sizes,
                         StringRef element, ArrayRef<unsigned> dims) {
  std::vector<std::string> names;
  for (auto [size, dim] : llvm::zip(sizes, dims))
    if (ShapedType::isDynamic(size))
      names.push_back('"' + getSizeName(dim) + '"');
  operandTypes.push_back(formatType(sizes, element));
  arguments.push_back(formatv("%{0}: {1}", name, operandTypes.back()));
  if (!names.empty())
    arguments.back() += " {ingot.dims = [" + llvm::join(names, ", ") + "]}";
}

void Writer::addParameter(StringRef name, StringRef element,
                          Parameter parameter) {
  clauses += formatv("      {0} %{0}\n", name);
  if (parameter.isConstant()) {
    double value = parameter.value.value_or(0);
    operandTypes.push_back(formatType({}, element));
    constants += formatv("  %{0} = ingot.constant dense<{1}> : {2}\n", name,
                         element == "i32" ? std::to_string(int32_t(value))
                                          : formatv("{0:e8}", value).str(),
                         operandTypes.back());
    return;
  }
  Shape sizes;
  for (auto [dim, size] : llvm::enumerate(shape))
    sizes.push_back(hasBit(parameter.mask, dim) ? size : 1);
  addArgument(name, sizes, element,
              llvm::to_vector(llvm::seq<unsigned>(shape.size())));
}

void Writer::addCompensation(StringRef name, unsigned mask) {
  Shape dims, sizes;
  for (auto [dim, size] : llvm::enumerate(to.getPaddedShape(shape)))
    if (hasBit(mask, dim)) {
      dims.push_back(dim);
      sizes.push_back(size);
    }
  clauses += formatv("      {0} [{1}]\n", name, llvm::iterator_range(dims));
  resultTypes.push_back(formatType(sizes, "i32"));
}

std::string Writer::finish() const {
  std::string results = llvm::join(resultTypes, ", "), values = "%0";
  for (size_t index = 1; index < resultTypes.size(); ++index)
    values += ", %" + std::to_string(index);
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "func.func @reorder(" << llvm::join(arguments, ",\n    ") << ")\n"
     << "    -> (" << results << ")";
  if (!sizes.empty())
    os << "\n    attributes {ingot.sizes = [" << llvm::join(sizes, ", ")
       << "]}";
  os << " {\n"
     << constants << "  " << values << " = ingot.reorder %source shape ["
     << llvm::join(llvm::map_range(shape, formatSize), ", ") << "] from "
     << from.str() << " to " << to.str() << "\n"
     << clauses << "      : (" << llvm::join(operandTypes, ", ") << ") -> ("
     << results << ")\n"
     << "  return " << values << " : " << results << "\n}\n";
  return text;
}

Job Problem::makeJob(std::string name) const {
  Job job = {std::move(name), Writer(*this).finish()};
  for (auto [dim, size] : llvm::enumerate(shape))
    if (hasBit(runTimeMask, dim))
      job.sizes[getSizeName(dim)] = size;
  return job;
}

void Problem::setParameters(llvm::MutableArrayRef<HostTensor> inputs) const {
  HostTensor *input = inputs.begin();
  for (const auto &[name, element, parameter] : getClauses(*this)) {
    if (!parameter || parameter->isConstant())
      continue;
    ++input;
    if (!parameter->value)
      continue;
    // benchdnn halves the last scale of a vector, so that it is not uniform.
    bool isHalved = parameter->mask && element == "f32";
    for (int64_t index = 0; index < input->size(); ++index)
      input->set(index, *parameter->value /
                            (isHalved && index + 1 == input->size() ? 2 : 1));
  }
}

} // namespace ingot::harness::reorder
