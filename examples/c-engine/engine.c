//===- engine.c - Runs a compiled model from C ----------------------------===//
//
// engine MODEL.ingot DEVICE BATCH ARGUMENT.bin... RESULT.bin...
//
// Each file holds one tensor's raw elements. BATCH is every run-time size.
//
//===----------------------------------------------------------------------===//

#include <ingot-c/runtime.h>

#include <stdio.h>
#include <stdlib.h>

static void check(IngotStatus status) {
  if (status.code != IngotOk) {
    fprintf(stderr, "error: %s\n", status.message);
    exit(status.code == IngotDeviceFailure ? 1 : 2);
  }
}

static void require(bool condition, const char *problem, const char *subject) {
  if (!condition) {
    fprintf(stderr, "error: %s %s\n", problem, subject);
    exit(2);
  }
}

/// An engine would call hipMalloc, or its own allocator.
static IngotBuffer allocate(const IngotDevice *device, size_t bytes) {
  IngotBuffer buffer = {NULL, bytes};
  check(ingotMemoryAllocate(device, bytes, &buffer.data));
  return buffer;
}

static void upload(const IngotDevice *device, IngotBuffer buffer,
                   const char *path) {
  void *host = malloc(buffer.bytes);
  FILE *file = fopen(path, "rb");
  require(host && file && fread(host, 1, buffer.bytes, file) == buffer.bytes &&
              fgetc(file) == EOF,
          "cannot read a tensor of the right size from", path);
  fclose(file);
  check(ingotMemoryUpload(device, buffer.data, host, buffer.bytes, NULL));
  free(host);
}

static void download(const IngotDevice *device, IngotBuffer buffer,
                     const char *path) {
  void *host = malloc(buffer.bytes);
  require(host, "no memory for", path);
  check(ingotMemoryDownload(device, host, buffer.data, buffer.bytes, NULL));
  FILE *file = fopen(path, "wb");
  require(file && fwrite(host, 1, buffer.bytes, file) == buffer.bytes &&
              fclose(file) == 0,
          "cannot write", path);
  free(host);
}

int main(int argc, char **argv) {
  require(argc >= 4, "usage:", "engine MODEL.ingot DEVICE BATCH FILE...");
  char **files = argv + 4;

  IngotPackage *package;
  IngotDevice *device;
  IngotProgram *program;
  check(ingotPackageLoadFile(argv[1], &package));
  check(ingotDeviceOpen(argv[2], &device));
  check(ingotProgramLoad(package, device, &program));

  const size_t function = 0;
  const IngotFunctionInfo *info =
      &ingotPackageGetInfo(package)->functions[function];
  size_t numArguments = info->numArguments;
  size_t numTensors = numArguments + info->numResults;
  require((size_t)argc - 4 == numTensors,
          "expected a file for each argument and result of", info->name);
  int64_t sizes[info->numSizes + 1];
  for (size_t i = 0; i < info->numSizes; ++i)
    sizes[i] = strtoll(argv[3], NULL, 10);

  // The package knows each tensor's name, type and shape.
  IngotBuffer buffers[numTensors];
  for (size_t i = 0; i < numTensors; ++i) {
    bool isArgument = i < numArguments;
    const IngotTensorInfo *tensor =
        isArgument ? &info->arguments[i] : &info->results[i - numArguments];
    int64_t shape[tensor->rank + 1];
    check(isArgument
              ? ingotPackageGetArgumentShape(package, function, i, sizes, shape)
              : ingotPackageGetResultShape(package, function, i - numArguments,
                                           sizes, shape));
    size_t bytes = tensor->elementBytes;
    for (size_t dim = 0; dim < tensor->rank; ++dim)
      bytes *= shape[dim];
    printf("%s: %zu bytes\n", tensor->name, bytes);
    buffers[i] = allocate(device, bytes);
    if (isArgument)
      upload(device, buffers[i], files[i]);
  }

  IngotMemoryNeeds needs;
  check(ingotProgramGetMemoryNeeds(program, function, sizes, &needs));
  IngotCall call = {.numSizes = info->numSizes,
                    .sizes = sizes,
                    .numArguments = numArguments,
                    .arguments = buffers,
                    .numResults = info->numResults,
                    .results = buffers + numArguments,
                    .prepared = allocate(device, needs.preparedBytes),
                    .workspace = allocate(device, needs.workspaceBytes),
                    .stream = NULL};
  check(ingotProgramPrepare(program, function, &call)); // Once.
  check(ingotProgramRun(program, function, &call));     // For each input.

  for (size_t i = numArguments; i < numTensors; ++i)
    download(device, buffers[i], files[i]);

  for (size_t i = 0; i < numTensors; ++i)
    check(ingotMemoryFree(device, buffers[i].data));
  check(ingotMemoryFree(device, call.prepared.data));
  check(ingotMemoryFree(device, call.workspace.data));
  ingotProgramRelease(program);
  ingotDeviceRelease(device);
  ingotPackageRelease(package);
  return 0;
}
