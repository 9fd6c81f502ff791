//===- Device.cpp - Owning handles over the runtime's C API ---------------===//

#include "ingot/Harness/Device.h"

#include "ingot/Harness/Errors.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/WithColor.h"

using namespace ingot::harness;
using llvm::Error;
using llvm::Expected;

Error ingot::harness::toError(IngotStatus status) {
  switch (status.code) {
  case IngotOk:
    return Error::success();
  case IngotInvalidArgument:
  case IngotInvalidPackage:
  case IngotWrongTarget:
    return llvm::createStringError(status.message);
  default:
    return llvm::make_error<DeviceError>(status.message);
  }
}

Expected<Device> Device::open(std::string id) {
  if (id.empty())
    id = llvm::sys::Process::GetEnv("INGOT_DEVICE").value_or("");
  IngotDevice *handle = nullptr;
  IngotStatus status =
      ingotDeviceOpen(id.empty() ? nullptr : id.c_str(), &handle);
  if (id.empty() &&
      (status.code == IngotNoDriver || status.code == IngotNoDevice)) {
    status = ingotDeviceOpen("sim", &handle);
    if (status.code == IngotOk)
      llvm::WithColor::note()
          << "found no GPU, so running on the simulator ("
          << ingotDeviceGetInfo(handle)->id << "); --device chooses another\n";
  }
  if (Error error = toError(status))
    return error;

  Device device;
  device.handle = {handle, ingotDeviceRelease};
  IngotStream stream = nullptr;
  if (Error error = toError(ingotStreamCreate(handle, &stream)))
    return error;
  device.stream = device.own(stream, ingotStreamDestroy);
  return device;
}

std::shared_ptr<void> Device::own(void *object,
                                  IngotStatus (*destroy)(const IngotDevice *,
                                                         void *)) const {
  return {object, [device = handle, destroy](void *object) {
            destroy(device.get(), object);
          }};
}

Expected<Function> Function::find(StringRef packageBytes, StringRef name) {
  IngotPackage *package = nullptr;
  if (Error error = toError(ingotPackageLoadMemory(
          packageBytes.data(), packageBytes.size(), &package)))
    return error;
  Function function;
  function.package = {package, ingotPackageRelease};

  const IngotPackageInfo &info = *ingotPackageGetInfo(package);
  if (!name.empty()) {
    if (Error error = toError(ingotPackageFindFunction(
            package, name.str().c_str(), &function.index)))
      return error;
  } else if (info.numFunctions != 1) {
    auto names = llvm::map_range(
        ArrayRef(info.functions, info.numFunctions),
        [](const IngotFunctionInfo &each) { return StringRef(each.name); });
    return badInput("the program has {0} functions; choose one of [{1}] with "
                    "--function",
                    info.numFunctions, llvm::join(names, ", "));
  }
  return function;
}

static Expected<ElementType> getType(const IngotTensorInfo &tensor) {
  using enum ElementType;
  constexpr std::pair<IngotElementType, ElementType> types[] = {
      {IngotF32, F32},
      {IngotF16, F16},
      {IngotBF16, BF16},
      {IngotF64, F64},
      {IngotI8, I8},
      {IngotU8, U8},
      {IngotI32, I32},
      {IngotI64, I64},
      {IngotF8E4M3FN, F8E4M3FN},
      {IngotF8E5M2, F8E5M2},
      {IngotF8E4M3FNUZ, F8E4M3FNUZ},
      {IngotF8E5M2FNUZ, F8E5M2FNUZ},
      {IngotI16, I16},
      {IngotU16, U16},
      {IngotU32, U32},
      {IngotU64, U64}};
  for (auto [packaged, type] : types)
    if (packaged == tensor.type)
      return type;
  return badInput("the package has an element type that the tools do not know");
}

Expected<ElementType> Function::getInputType(size_t input) const {
  if (input >= getInfo().numArguments)
    return badInput("too many inputs: '{0}' takes {1}", getInfo().name,
                    getInfo().numArguments);
  return getType(getInfo().arguments[input]);
}

Expected<Signature> Function::getSignature(ArrayRef<int64_t> sizes) const {
  auto collect = [&](ArrayRef<IngotTensorInfo> tensors, auto getShape,
                     std::vector<TensorSpec> &specs) -> Error {
    for (auto [position, tensor] : llvm::enumerate(tensors)) {
      TensorSpec &spec = specs.emplace_back();
      spec.shape.resize(tensor.rank);
      if (Error error = getType(tensor).moveInto(spec.type))
        return error;
      if (Error error = toError(getShape(getPackage(), index, position,
                                         sizes.data(), spec.shape.data())))
        return error;
    }
    return Error::success();
  };
  const IngotFunctionInfo &info = getInfo();
  Signature signature{SmallVector<int64_t>(sizes)};
  if (Error error = collect({info.arguments, info.numArguments},
                            ingotPackageGetArgumentShape, signature.inputs))
    return error;
  if (Error error = collect({info.results, info.numResults},
                            ingotPackageGetResultShape, signature.outputs))
    return error;
  return signature;
}

Expected<Signature>
Function::resolve(const llvm::StringMap<int64_t> &sizes,
                  ArrayRef<HostTensor> leadingInputs) const {
  ArrayRef<IngotSizeInfo> symbols(getInfo().sizes, getInfo().numSizes);
  auto names = llvm::map_to_vector(
      symbols, [](const IngotSizeInfo &size) { return StringRef(size.name); });
  for (StringRef name : sizes.keys())
    if (!llvm::is_contained(names, name))
      return badInput("'{0}' has no run-time size '{1}'; its sizes are [{2}]",
                      getInfo().name, name, llvm::join(names, ", "));

  auto least = llvm::map_to_vector(
      symbols, [](const IngotSizeInfo &size) { return size.min; });
  Expected<Signature> smallest = getSignature(least);
  if (!smallest)
    return smallest.takeError();
  SmallVector<int64_t> values(least);
  for (auto [position, symbol] : llvm::enumerate(symbols)) {
    // A dimension is a multiple of this size if it is one at both bounds.
    SmallVector<int64_t> probe(least);
    probe[position] = symbol.max;
    Expected<Signature> grown = getSignature(probe);
    if (!grown)
      return grown.takeError();
    for (auto [input, from, to] :
         llvm::zip(leadingInputs, smallest->inputs, grown->inputs))
      for (auto [extent, min, max] :
           llvm::zip(input.getSpec().shape, from.shape, to.shape))
        if (int64_t factor = max / std::max<int64_t>(symbol.max, 1);
            min == factor * symbol.min && max == factor * symbol.max &&
            min != max)
          values[position] = extent / factor;
    if (auto given = sizes.find(symbol.name); given != sizes.end())
      values[position] = given->second;
  }

  Expected<Signature> signature = getSignature(values);
  if (!signature)
    return signature.takeError();
  for (auto [position, input] : llvm::enumerate(leadingInputs))
    if (input.getSpec() != signature->inputs[position])
      return badInput("input {0} is {1}, expected {2}", position,
                      input.getSpec().str(), signature->inputs[position].str());
  return signature;
}
