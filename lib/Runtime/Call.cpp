//===- Call.cpp - Checks a caller's sizes, shapes and buffers -------------===//

#include "Call.h"

using namespace ingot;
using namespace ingot::package;
using namespace ingot::runtime;

static_assert(INGOT_BUFFER_ALIGNMENT == bufferAlignment);

template <typename... Parts> static Status invalid(const Parts &...parts) {
  return Status(IngotInvalidArgument, parts...);
}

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
    const TensorT &tensor = function.arguments[i];
    size_t bytes;
    INGOT_TRY(measure(tensor, {"argument", i, tensor.name}, {sizes}, bytes));
    for (size_t d = 0; d < tensor.shape.size(); ++d) {
      int64_t expected = *evaluate(tensor.shape[d].terms, {sizes});
      if (shapes[i].extents[d] != expected)
        return invalid("dimension ", d, " of ", getLabel(i), " is ",
                       shapes[i].extents[d], ", expected ", expected);
    }
  }
  return {};
}

Status runtime::measure(const TensorT &tensor, const BufferLabel &label,
                        const Bindings &bindings, size_t &bytes) {
  std::optional<int64_t> measured = getTensorBytes(tensor, bindings);
  if (!measured)
    return invalid("at these sizes the shape of ", label.str(),
                   " is negative or too large");
  bytes = *measured;
  return {};
}

Status runtime::measure(const PlanT &plan, const Bindings &bindings,
                        IngotMemoryNeeds &needs) {
  std::optional<int64_t> prepared = getArenaBytes(plan.prepared, bindings);
  std::optional<int64_t> workspace = getArenaBytes(plan.workspace, bindings);
  if (!prepared || !workspace)
    return invalid("at these sizes a buffer of the ",
                   prepared ? "workspace" : "prepared storage",
                   " is negative, misaligned or too large");
  needs = {size_t(*prepared), size_t(*workspace)};
  return {};
}

namespace {

/// One buffer of a call, and how the call uses it.
struct Use {
  BufferLabel label;
  IngotBuffer buffer;
  size_t bytes;
  bool written;

  uintptr_t begin() const { return reinterpret_cast<uintptr_t>(buffer.data); }

  Status check() const {
    if (!buffer.data)
      return invalid(label.str(), " is null, but needs ", bytes, " bytes");
    if (buffer.bytes < bytes)
      return invalid(label.str(), " has ", buffer.bytes, " bytes, but needs ",
                     bytes);
    if (begin() % bufferAlignment != 0)
      return invalid(label.str(), " is not aligned to ", bufferAlignment,
                     " bytes");
    return {};
  }

  bool overlaps(const Use &other) const {
    return begin() - other.begin() < other.bytes ||
           other.begin() - begin() < bytes;
  }
};

/// Enumerates the non-empty buffers of a call, with nowhere to store them.
struct Uses {
  const FunctionT &function;
  const IngotCall &call;
  Phase phase;
  Bindings bindings;
  IngotMemoryNeeds needs;

  template <typename Visit> Status forEach(Visit visit) const {
    auto visitUse = [&](const Use &use) {
      return use.bytes > 0 ? visit(use) : Status();
    };
    auto visitTensor = [&](const char *kind, size_t index,
                           const TensorT &tensor, IngotBuffer buffer,
                           bool written) {
      Use use{{kind, index, tensor.name}, buffer, 0, written};
      INGOT_TRY(measure(tensor, use.label, bindings, use.bytes));
      return visitUse(use);
    };
    bool running = phase == Phase::Run;
    for (size_t i = 0; i < function.arguments.size(); ++i)
      if (running || function.arguments[i].immutable)
        INGOT_TRY(visitTensor("argument", i, function.arguments[i],
                              call.arguments[i], /*written=*/false));
    for (size_t i = 0; running && i < function.results.size(); ++i)
      INGOT_TRY(visitTensor("result", i, function.results[i], call.results[i],
                            /*written=*/true));
    INGOT_TRY(visitUse({{"the prepared storage"},
                        call.prepared,
                        needs.preparedBytes,
                        /*written=*/!running}));
    return visitUse({{"the workspace"},
                     call.workspace,
                     needs.workspaceBytes,
                     /*written=*/true});
  }
};

} // namespace

Status runtime::checkCall(const FunctionT &function, const PlanT &plan,
                          int computeUnits, const IngotCall &call,
                          Phase phase) {
  INGOT_TRY(checkCount("sizes", call.numSizes, function.sizes.size()));
  INGOT_TRY(checkSizes(function, call.sizes));
  INGOT_TRY(
      checkCount("arguments", call.numArguments, function.arguments.size()));
  if (call.numArguments > 0)
    INGOT_REQUIRE(call.arguments);
  if (phase == Phase::Run && !function.results.empty()) {
    INGOT_TRY(checkCount("results", call.numResults, function.results.size()));
    INGOT_REQUIRE(call.results);
  }

  Uses uses{function, call, phase, {{call.sizes, call.numSizes}, computeUnits}};
  INGOT_TRY(measure(plan, uses.bindings, uses.needs));
  INGOT_TRY(uses.forEach([](const Use &use) { return use.check(); }));

  size_t outer = 0;
  return uses.forEach([&](const Use &use) {
    size_t self = outer++, inner = 0;
    if (!use.written)
      return Status();
    return uses.forEach([&](const Use &other) {
      if (inner++ != self && use.overlaps(other))
        return invalid(use.label.str(), " overlaps ", other.label.str());
      return Status();
    });
  });
}
