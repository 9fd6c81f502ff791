//===- Function.cpp - Calls a package's function on device tensors --------===//

#include "Function.h"

#include <algorithm>

using namespace ingot;
using namespace ingot::python;

Package::Package(PackageHandle loaded) : handle(std::move(loaded)) {
  const IngotPackageInfo &info = *ingotPackageGetInfo(handle.get());
  functions.assign(info.functions, info.functions + info.numFunctions);
  for (IngotFunctionInfo &function : functions) {
    function.arguments =
        nameAll("arg", {function.arguments, function.numArguments});
    function.results =
        nameAll("result", {function.results, function.numResults});
  }
}

const IngotTensorInfo *
Package::nameAll(const char *prefix, std::span<const IngotTensorInfo> tensors) {
  auto &copies = namedTensors.emplace_back(tensors.begin(), tensors.end());
  for (size_t i = 0; i < copies.size(); ++i)
    if (!*copies[i].name)
      copies[i].name = names.emplace_back(concatenate(prefix, i)).c_str();
  return copies.data();
}

/// What one call holds until it is enqueued.
struct Function::Call {
  /// The library of the first tensor in `tensors`, if any, picks the default
  /// stream and lends its allocator.
  Call(const Device &device, const nb::tuple &tensors, nb::handle named)
      : stream(named) {
    if (tensors.empty() || nb::isinstance<Array>(tensors[0]))
      return;
    framework = Framework(tensors[0]);
    // Borrowing says what is wrong with a tensor on another device.
    if (!framework || framework.describe(tensors[0]).device.device_type !=
                          device.dlpack.device_type)
      return;
    IngotStream current = framework.getCurrentStream(device);
    if (named.is_none())
      stream.handle = current;
    isOnCurrentStream = stream.handle == current;
  }

  IngotBuffer keep(Borrowed borrowed) {
    if (borrowed.loan.is_valid())
      loans.push_back(std::move(borrowed.loan));
    return borrowed.buffer;
  }

  IngotCall get() const {
    return {sizes.size(),     sizes.data(),   arguments.size(),
            arguments.data(), results.size(), results.data(),
            prepared,         workspace,      stream.handle};
  }

  StreamRef stream;
  Framework framework;
  bool isOnCurrentStream = false;
  std::vector<int64_t> sizes;
  std::vector<IngotBuffer> arguments, results;
  IngotBuffer prepared{}, workspace{};
  std::vector<nb::ndarray<nb::ro>> loans;
  nb::object scratch;
};

static std::string format(std::span<const int64_t> shape) {
  std::string text;
  for (int64_t extent : shape)
    text += concatenate(text.empty() ? "" : ", ", extent);
  return "[" + text + "]";
}

static void checkShape(const char *kind, const char *name, IngotShape given,
                       std::span<const int64_t> expected) {
  std::span extents(given.extents, given.rank);
  if (!std::ranges::equal(extents, expected))
    refuse(kind, " '", name, "' has shape ", format(extents), ", expected ",
           format(expected));
}

static std::vector<int64_t> getLeastSizes(const IngotFunctionInfo &info) {
  std::vector<int64_t> sizes(info.numSizes);
  for (size_t i = 0; i < info.numSizes; ++i)
    sizes[i] = info.sizes[i].min;
  return sizes;
}

Function::Function(SharedPackage shared, size_t index, SharedDevice opened,
                   std::optional<nb::tuple> given)
    : package(std::move(shared)), index(index),
      info(package->functions.at(index)), device(std::move(opened)),
      weights(std::move(given)) {
  checkReleased([&] {
    return ingotProgramLoad(package->handle.get(), device->handle.get(),
                            out(program));
  });
  if (!weights)
    return;
  int64_t bytes = getNeeds(getLeastSizes(info)).preparedBytes;
  prepared.emplace(device, getElementType(IngotU8), std::span(&bytes, 1));
  pack(nb::none());
}

IngotMemoryNeeds Function::getNeeds(const std::vector<int64_t> &sizes) const {
  IngotMemoryNeeds needs{};
  check(ingotProgramGetMemoryNeeds(program.get(), index, sizes.data(), &needs));
  return needs;
}

size_t Function::getWorkspaceBytes(const std::vector<int64_t> &sizes) const {
  if (sizes.size() != info.numSizes)
    refuse("expected ", info.numSizes, " sizes, but got ", sizes.size());
  return getNeeds(sizes).workspaceBytes;
}

void Function::pack(nb::handle stream) {
  if (!weights)
    refuse("the model was loaded without weights, so every call packs them");
  Call call(*device, *weights, stream);
  std::vector<Borrowed> borrowed(info.numArguments);
  for (size_t i = 0, next = 0; i < info.numArguments; ++i) {
    const IngotTensorInfo &tensor = info.arguments[i];
    if (tensor.immutable) {
      borrowed[i] = borrow((*weights)[next++], tensor, Access::Read, *device,
                           call.stream.handle);
      checkShape("argument", tensor.name, borrowed[i].shape,
                 {tensor.shape, tensor.rank});
      // The tensor's own extents may move once Python runs again.
      borrowed[i].shape.extents = tensor.shape;
    }
    call.arguments.push_back(borrowed[i].buffer);
  }
  borrowedWeights = std::move(borrowed);

  call.sizes = getLeastSizes(info);
  call.prepared = {prepared->memory.get(), prepared->bytes};
  int64_t bytes = getNeeds(call.sizes).workspaceBytes;
  Array workspace(device, getElementType(IngotU8), {&bytes, 1});
  call.workspace = {workspace.memory.get(), workspace.bytes};
  IngotCall plain = call.get();
  checkReleased([&] {
    IngotStatus status = ingotProgramPrepare(program.get(), index, &plain);
    return status.code == IngotOk
               ? ingotStreamSynchronize(device->handle.get(), plain.stream)
               : status;
  });
}

void Function::borrowArguments(Call &call, const nb::tuple &arguments) const {
  size_t expected = info.numArguments - (weights ? weights->size() : 0);
  if (arguments.size() != expected)
    refuse("'", info.name, "' takes ", expected, " arguments, but got ",
           arguments.size());
  std::vector<IngotShape> shapes(info.numArguments);
  call.arguments.resize(info.numArguments);
  for (size_t i = 0, next = 0; i < info.numArguments; ++i) {
    const IngotTensorInfo &tensor = info.arguments[i];
    if (weights && tensor.immutable) {
      shapes[i] = borrowedWeights[i].shape;
      call.arguments[i] = borrowedWeights[i].buffer;
      continue;
    }
    Borrowed borrowed = borrow(arguments[next++], tensor, Access::Read, *device,
                               call.stream.handle);
    shapes[i] = borrowed.shape;
    call.arguments[i] = call.keep(std::move(borrowed));
  }
  call.sizes.resize(info.numSizes);
  check(ingotPackageInferSizes(package->handle.get(), index, shapes.data(),
                               shapes.size(), call.sizes.data()));
}

nb::object Function::provideResults(Call &call, nb::handle out) const {
  nb::list results;
  if (nb::isinstance<nb::tuple>(out) || nb::isinstance<nb::list>(out))
    results.extend(out);
  else if (!out.is_none())
    results.append(out);
  if (!out.is_none() && results.size() != info.numResults)
    refuse("'", info.name, "' has ", info.numResults, " results, but out has ",
           results.size());

  std::vector<int64_t> shape;
  for (size_t i = 0; i < info.numResults; ++i) {
    const IngotTensorInfo &tensor = info.results[i];
    const ElementType &type = getElementType(tensor.type);
    shape.resize(tensor.rank);
    check(ingotPackageGetResultShape(package->handle.get(), index, i,
                                     call.sizes.data(), shape.data()));
    if (out.is_none() && call.framework) {
      results.append(call.framework.allocate(*device, type, shape));
    } else if (out.is_none()) {
      Array fresh(device, type, shape);
      fresh.stream = call.stream;
      results.append(std::move(fresh));
    }
    nb::object result = results[i];
    Borrowed borrowed =
        borrow(result, tensor, Access::Write, *device, call.stream.handle);
    checkShape("result", tensor.name, borrowed.shape, shape);
    call.results.push_back(call.keep(std::move(borrowed)));
    if (nb::isinstance<Array>(result))
      nb::cast<Array &>(result).stream = call.stream;
  }
  return results.size() == 1 ? nb::object(results[0]) : nb::tuple(results);
}

IngotBuffer Function::getStreamScratch(IngotStream stream, size_t bytes) {
  std::vector<Array> &buffers = scratch[{std::this_thread::get_id(), stream}];
  if (buffers.empty() || buffers.back().bytes < bytes) {
    // Doubling keeps the outgrown buffers from adding up.
    int64_t grown =
        std::max(bytes, buffers.empty() ? 0 : 2 * buffers.back().bytes);
    buffers.emplace_back(device, getElementType(IngotU8), std::span(&grown, 1));
  }
  return {buffers.back().memory.get(), bytes};
}

void Function::provideScratch(Call &call, size_t preparedBytes,
                              size_t workspaceBytes) {
  constexpr size_t alignment = 256;
  size_t offset = (preparedBytes + alignment - 1) / alignment * alignment;
  int64_t bytes = offset + workspaceBytes;
  if (bytes == 0)
    return;
  void *memory = nullptr;
  if (call.isOnCurrentStream) {
    // The library reuses it only behind this call, also within a capture.
    call.scratch =
        call.framework.allocate(*device, getElementType(IngotU8), {&bytes, 1});
    nb::dlpack::dltensor tensor = call.framework.describe(call.scratch);
    memory = static_cast<char *>(tensor.data) + tensor.byte_offset;
  } else {
    memory = getStreamScratch(call.stream.handle, bytes).data;
  }
  call.prepared = {memory, preparedBytes};
  call.workspace = {static_cast<char *>(memory) + offset, workspaceBytes};
}

nb::object Function::run(const nb::tuple &arguments, nb::handle out,
                         nb::handle stream) {
  if (!arguments.empty() && isOnHost(arguments[0]))
    return nb::none();
  Call call(*device, arguments, stream);
  borrowArguments(call, arguments);
  nb::object results = provideResults(call, out);
  IngotMemoryNeeds needs = getNeeds(call.sizes);
  bool packs = !prepared && needs.preparedBytes > 0;
  provideScratch(call, packs ? needs.preparedBytes : 0, needs.workspaceBytes);
  if (prepared)
    call.prepared = {prepared->memory.get(), prepared->bytes};

  IngotCall plain = call.get();
  if (packs)
    checkReleased(
        [&] { return ingotProgramPrepare(program.get(), index, &plain); });
  checkReleased([&] { return ingotProgramRun(program.get(), index, &plain); });
  return results;
}
