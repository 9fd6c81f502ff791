//===- Modules.cpp - HIP's calls to load and launch kernels ---------------===//

#include "HIP/State.h"

#include "ISA/Decoder.h"
#include "Machine/Report.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace ingot::sim;
using namespace llvm;

static Status load(State &state, hipModule_t *result, StringRef bytes) {
  if (!result)
    return hipErrorInvalidValue;
  Expected<CodeObject> object =
      CodeObject::read(bytes, state.devices[currentDevice]);
  if (!object) {
    Status status;
    handleAllErrors(object.takeError(), [&](const ErrorInfoBase &error) {
      bool isForOtherChip =
          error.convertToErrorCode() == std::errc::not_supported;
      status = {isForOtherChip ? hipErrorNoBinaryForGpu : hipErrorInvalidImage,
                "cannot load the code object: " + error.message()};
    });
    return status;
  }
  Allocation *image =
      state.memory.allocate(Allocation::Kind::Constant, object->image.size());
  if (!image)
    return hipErrorOutOfMemory;
  object->relocate(image->address);
  copy(object->image, image->data.get());
  return state.modules.create(
      result,
      std::make_shared<Module>(currentDevice, std::move(*object), image));
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  return call([&](State &state) -> Status {
    if (!image)
      return hipErrorInvalidValue;
    return load(state, module,
                {static_cast<const char *>(image), CodeObject::measure(image)});
  });
}

hipError_t hipModuleLoad(hipModule_t *module, const char *fname) {
  return call([&](State &state) -> Status {
    if (!fname)
      return hipErrorInvalidValue;
    auto file = MemoryBuffer::getFile(fname);
    if (!file)
      return {hipErrorFileNotFound, formatv("cannot read '{0}': {1}", fname,
                                            file.getError().message())};
    return load(state, module, (*file)->getBuffer());
  });
}

hipError_t hipModuleUnload(hipModule_t module) {
  return call([&](State &state) {
    if (std::shared_ptr<Module> loaded = state.modules.find(module)) {
      for (hipFunction_t function : make_second_range(loaded->functions))
        state.functions.objects.erase(function);
      state.memory.release(*loaded->image);
    }
    return state.modules.destroy(module);
  });
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module,
                                const char *kname) {
  return call([&](State &state) -> Status {
    std::shared_ptr<Module> loaded = state.modules.find(module);
    if (!loaded || !kname)
      return loaded ? hipErrorInvalidValue : hipErrorInvalidHandle;
    for (const Kernel &kernel : loaded->object.kernels) {
      if (kernel.name != kname)
        continue;
      hipFunction_t &handle = loaded->functions[&kernel];
      if (!handle)
        handle = state.functions.add(std::make_shared<Function>(
            loaded->device,
            decodeProgram(state.devices[loaded->device], loaded->object, kernel,
                          loaded->image->address)));
      return answer(function, handle);
    }
    return {hipErrorNotFound,
            formatv("the code object has no kernel '{0}'", kname)};
  });
}

/// Copies the explicit arguments from either of HIP's two ways to pass them.
static Status gatherArguments(const Kernel &kernel, void **pointers,
                              void **extra, std::vector<uint8_t> &bytes) {
  auto arguments = make_filter_range(
      kernel.arguments, [](const KernelArgument &a) { return !a.isHidden(); });
  for (const KernelArgument &argument : arguments)
    bytes.resize(std::max(bytes.size(), argument.offset + argument.size));
  auto refuse = [&](const Twine &reason) {
    return Status(hipErrorInvalidValue,
                  "cannot launch kernel '" + kernel.name + "': " + reason);
  };
  if (!extra) {
    for (auto [index, argument] : enumerate(arguments)) {
      if (!pointers || !pointers[index])
        return refuse("argument " + Twine(index) + " is missing");
      memcpy(bytes.data() + argument.offset, pointers[index], argument.size);
    }
    return {};
  }
  // HIP accepts the entries in this order only.
  if (pointers || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
      extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || !extra[3] ||
      extra[4] != HIP_LAUNCH_PARAM_END)
    return refuse("`extra` must hold a buffer, its size and the end mark, and "
                  "come without `kernelParams`");
  size_t size = extra[1] ? *static_cast<size_t *>(extra[3]) : 0;
  if (size < bytes.size())
    return refuse(formatv("it takes {0} bytes of arguments, but got {1}",
                          bytes.size(), size));
  std::copy_n(static_cast<uint8_t *>(extra[1]), bytes.size(), bytes.begin());
  return {};
}

Status State::run(ArrayRef<const Launch *> launches) {
  std::vector<Profile> profiles(reports ? launches.size() : 0);
  if (Error error = sim::run(launches, memory, options, profiles))
    return {hipErrorLaunchFailure, toString(std::move(error))};
  for (auto [profile, launch] : zip(profiles, launches))
    reports->push_back(buildReport(*launch, profile));
  return {};
}

static Status checkCooperative(const State &state, const Launch &launch) {
  auto refuse = [&](hipError_t code, const Twine &reason) {
    return Status(code, "cannot launch kernel '" + launch.program.kernel.name +
                            "' cooperatively: " + reason);
  };
  if (!state.hasCooperativeLaunch)
    return refuse(hipErrorLaunchFailure, "the device does not support it");
  if (launch.getNumWorkgroups() > launch.getCapacity())
    return refuse(hipErrorCooperativeLaunchTooLarge,
                  formatv("it has {0} workgroups, and the chip holds {1}",
                          launch.getNumWorkgroups(), launch.getCapacity()));
  return {};
}

static hipError_t launchKernel(hipFunction_t f, Dim3 grid, Dim3 workgroup,
                               unsigned ldsBytes, bool isCooperative,
                               hipStream_t stream, void **pointers,
                               void **extra) {
  return call([&](State &state) -> Status {
    std::shared_ptr<Function> function = state.functions.find(f);
    if (!function)
      return hipErrorInvalidHandle;
    const Kernel &kernel = function->program.kernel;
    std::shared_ptr<Stream> queue = state.streams.find(stream);
    if (function->device != currentDevice ||
        (queue && queue->device != currentDevice))
      return {hipErrorInvalidDevice,
              "cannot launch kernel '" + kernel.name +
                  "': its module and the stream must be of the current device"};
    Launch launch{function->program, grid, workgroup, ldsBytes, isCooperative};
    if (Error error = launch.checkLimits())
      return {hipErrorInvalidConfiguration, toString(std::move(error))};
    if (Status status =
            isCooperative ? checkCooperative(state, launch) : Status();
        status.failed())
      return status;
    if (Status status =
            gatherArguments(kernel, pointers, extra, launch.arguments);
        status.failed())
      return status;
    // Older libraries run a cooperative launch instead of capturing it.
    bool escapesCapture = isCooperative && state.hipVersion < 7 && queue &&
                          !queue->point.capture.expired();
    auto checkLoaded = [loaded = std::weak_ptr(function),
                        name = kernel.name]() -> Status {
      if (!loaded.expired())
        return {};
      return {hipErrorLaunchFailure,
              "the module of kernel '" + name + "' was unloaded before it ran"};
    };
    return state.enqueue(escapesCapture ? nullptr : stream,
                         {checkLoaded, currentDevice,
                          std::make_shared<Launch>(std::move(launch))});
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gridDimX,
                                 unsigned gridDimY, unsigned gridDimZ,
                                 unsigned blockDimX, unsigned blockDimY,
                                 unsigned blockDimZ, unsigned sharedMemBytes,
                                 hipStream_t stream, void **kernelParams,
                                 void **extra) {
  return launchKernel(f, {gridDimX, gridDimY, gridDimZ},
                      {blockDimX, blockDimY, blockDimZ}, sharedMemBytes,
                      /*isCooperative=*/false, stream, kernelParams, extra);
}

hipError_t hipModuleLaunchCooperativeKernel(
    hipFunction_t f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
    unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
    unsigned sharedMemBytes, hipStream_t stream, void **kernelParams) {
  return launchKernel(f, {gridDimX, gridDimY, gridDimZ},
                      {blockDimX, blockDimY, blockDimZ}, sharedMemBytes,
                      /*isCooperative=*/true, stream, kernelParams,
                      /*extra=*/nullptr);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    int *numBlocks, hipFunction_t f, int blockSize, size_t dynSharedMemPerBlk) {
  return call([&](State &state) -> Status {
    std::shared_ptr<Function> function = state.functions.find(f);
    if (!function)
      return hipErrorInvalidHandle;
    if (blockSize < 1)
      return hipErrorInvalidValue;
    Launch launch{function->program,
                  {1, 1, 1},
                  {uint32_t(blockSize), 1, 1},
                  dynSharedMemPerBlk};
    return answer(numBlocks, launch.getOccupancy());
  });
}
