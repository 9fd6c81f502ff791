//===- Call.cpp - Checks a caller's sizes, shapes and buffers -------------===//

#include "Call.h"

using namespace ingot;
using namespace ingot::package;
using namespace ingot::runtime;

static_assert(INGOT_BUFFER_ALIGNMENT == bufferAlignment);

std::string BufferLabel::str() const {
  return concatenate(kind, index ? concatenate(" ", *index) : "",
                     name.empty() ? "" : concatenate(" ('", name, "')"));
}

static Status checkCount(const char *what, size_t given, size_t expected) {
  if (given != expected)
    return invalid("expected ", expected, " ", what, ", but got ", given);
  return {};
}

Status runtime::checkSizes(const FunctionT &function, const int64_t *sizes) {
  for (const SizeT &size : function.sizes) {
    INGOT_REQUIRE(sizes);
    int64_t value = *sizes++;
    if (value < size.min || value > size.max)
      return invalid("size '", size.name, "' is ", value,
                     ", outside the compiled bounds ", size.min, " to ",
                     size.max);
  }
  return {};
}

Status runtime::inferSizes(const FunctionT &function,
                           std::span<const IngotShape> shapes,
                           std::vector<int64_t> &sizes) {
  INGOT_TRY(checkCount("arguments", shapes.size(), function.arguments.size()));
  auto getLabel = [&](size_t i) {
    return BufferLabel{"argument", i, function.arguments[i].name}.str();
  };

  // The first dimension that is a size, or a multiple, decides that size.
  std::vector<std::optional<int64_t>> found(function.sizes.size());
  for (size_t i = 0; i < shapes.size(); ++i) {
    const std::vector<ExprT> &shape = function.arguments[i].shape;
    if (shapes[i].rank != shape.size())
      return invalid(getLabel(i), " has rank ", shapes[i].rank, ", expected ",
                     shape.size());
    for (size_t d = 0; d < shape.size(); ++d) {
      INGOT_REQUIRE(shapes[i].extents);
      const Terms &terms = shape[d].terms;
      bool isMultiple = terms.size() == 3 && terms[1].op == Op::Constant &&
                        terms[1].value > 0 && terms[2].op == Op::Mul;
      if ((terms.size() != 1 && !isMultiple) || terms[0].op != Op::Size ||
          found[terms[0].value])
        continue;
      int64_t extent = shapes[i].extents[d];
      int64_t factor = isMultiple ? terms[1].value : 1;
      if (extent % factor != 0)
        return invalid("dimension ", d, " of ", getLabel(i), " is ", extent,
                       ", expected a multiple of ", factor);
      found[terms[0].value] = extent / factor;
    }
  }
  for (size_t i = 0; i < found.size(); ++i) {
    if (!found[i])
      return invalid("size '", function.sizes[i].name,
                     "' is not a dimension of any argument");
    sizes.push_back(*found[i]);
  }
  INGOT_TRY(checkSizes(function, sizes.data()));

  for (size_t i = 0; i < shapes.size(); ++i) {
    const std::vector<ExprT> &shape = function.arguments[i].shape;
    for (size_t d = 0; d < shape.size(); ++d) {
      int64_t expected = evaluate(shape[d].terms, {sizes}).value_or(-1);
      if (expected < 0)
        return refuseShape({"argument", i, function.arguments[i].name});
      if (shapes[i].extents[d] != expected)
        return invalid("dimension ", d, " of ", getLabel(i), " is ",
                       shapes[i].extents[d], ", expected ", expected);
    }
  }
  return {};
}

Status runtime::refuseShape(const BufferLabel &label) {
  return invalid("at these sizes the shape of ", label.str(),
                 " is negative or too large");
}

static Status checkReshapes(const FunctionT &function, const Bindings &sizes) {
  for (const ReshapeT &reshape : function.reshapes) {
    int64_t before = evaluate(reshape.before, sizes).value_or(-1);
    int64_t after = evaluate(reshape.after, sizes).value_or(-1);
    if (before != after)
      return invalid("at these sizes a reshape would turn ", before,
                     " elements into ", after);
  }
  return {};
}

Status runtime::checkSignature(const FunctionT &function, const IngotCall &call,
                               Phase phase) {
  INGOT_TRY(checkCount("sizes", call.numSizes, function.sizes.size()));
  INGOT_TRY(checkSizes(function, call.sizes));
  if (phase == Phase::Run)
    INGOT_TRY(checkReshapes(function, {{call.sizes, call.numSizes}}));
  INGOT_TRY(
      checkCount("arguments", call.numArguments, function.arguments.size()));
  if (call.numArguments > 0)
    INGOT_REQUIRE(call.arguments);
  if (phase == Phase::Run && !function.results.empty()) {
    INGOT_TRY(checkCount("results", call.numResults, function.results.size()));
    INGOT_REQUIRE(call.results);
  }
  return {};
}

/// One buffer of a call, and how the call uses it.
struct CallBuffers::Use {
  IngotBuffer buffer;
  /// Zero if the buffer is not used; negative if that cannot be computed.
  int64_t bytes;
  bool written;

  uintptr_t begin() const { return reinterpret_cast<uintptr_t>(buffer.data); }

  bool overlaps(const Use &other) const {
    return other.bytes > 0 && (begin() - other.begin() < size_t(other.bytes) ||
                               other.begin() - begin() < size_t(bytes));
  }
};

inline CallBuffers::Use CallBuffers::getUse(size_t index) const {
  bool running = phase == Phase::Run;
  if (index < call.numArguments)
    return running || function.arguments[index].immutable
               ? Use{call.arguments[index], values[tensorBytes[index]]}
               : Use{};
  if (index < tensorBytes.size())
    return running ? Use{call.results[index - call.numArguments],
                         values[tensorBytes[index]], /*written=*/true}
                   : Use{};
  if (index == tensorBytes.size())
    return {call.prepared, int64_t(needs.preparedBytes), /*written=*/!running};
  return {call.workspace, int64_t(needs.workspaceBytes), /*written=*/true};
}

BufferLabel CallBuffers::getLabel(size_t index) const {
  if (index < call.numArguments)
    return {"argument", index, function.arguments[index].name};
  if (size_t result = index - call.numArguments; index < tensorBytes.size())
    return {"result", result, function.results[result].name};
  return {index == tensorBytes.size() ? "the prepared storage"
                                      : "the workspace"};
}

Status CallBuffers::check() const {
  size_t count = tensorBytes.size() + 2;
  for (size_t i = 0; i < count; ++i) {
    Use use = getUse(i);
    if (use.bytes < 0)
      return refuseShape(getLabel(i));
    if (use.bytes == 0)
      continue;
    if (!use.buffer.data)
      return invalid(getLabel(i).str(), " is null, but needs ", use.bytes,
                     " bytes");
    if (use.buffer.bytes < size_t(use.bytes))
      return invalid(getLabel(i).str(), " has ", use.buffer.bytes,
                     " bytes, but needs ", use.bytes);
    if (use.begin() % bufferAlignment != 0)
      return invalid(getLabel(i).str(), " is not aligned to ", bufferAlignment,
                     " bytes");
  }
  for (size_t i = call.numArguments; i < count; ++i)
    if (Use use = getUse(i); use.written && use.bytes > 0)
      for (size_t other = 0; other < count; ++other)
        if (other != i && use.overlaps(getUse(other)))
          return invalid(getLabel(i).str(), " overlaps ",
                         getLabel(other).str());
  return {};
}
