//===- TimeCalls.c - Times ingotProgramRun on the host --------------------===//
//
// time-calls PACKAGE DEVICE BURSTS CALLS
//
// Prints the microseconds of a call in each burst of calls. It waits for the
// device between bursts, off the clock, so that the queue never fills.
//
//===----------------------------------------------------------------------===//

#include <ingot-c/runtime.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MaxTensors = 512, TensorBytes = 1 << 16 };

static void check(IngotStatus status) {
  if (status.code != IngotOk) {
    fprintf(stderr, "error: %s\n", status.message);
    exit(1);
  }
}

static IngotBuffer allocate(const IngotDevice *device, size_t bytes) {
  IngotBuffer buffer = {NULL, bytes};
  check(ingotMemoryAllocate(device, bytes, &buffer.data));
  return buffer;
}

static double getMicroseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

int main(int argc, char **argv) {
  IngotPackage *package;
  IngotDevice *device;
  IngotProgram *program;
  IngotStream stream;
  check(ingotPackageLoadFile(argv[1], &package));
  check(ingotDeviceOpen(argv[2], &device));
  check(ingotProgramLoad(package, device, &program));
  check(ingotStreamCreate(device, &stream));
  int bursts = strtol(argv[3], NULL, 10), calls = strtol(argv[4], NULL, 10);

  const IngotFunctionInfo *info = ingotPackageGetInfo(package)->functions;
  int64_t batch = 1;
  IngotMemoryNeeds needs;
  check(ingotProgramGetMemoryNeeds(program, 0, &batch, &needs));
  IngotBuffer buffers[MaxTensors];
  for (size_t i = 0; i <= info->numArguments; ++i)
    buffers[i] = allocate(device, TensorBytes);
  IngotCall call = {info->numSizes,
                    &batch,
                    info->numArguments,
                    buffers + 1,
                    1,
                    buffers,
                    allocate(device, needs.preparedBytes),
                    allocate(device, needs.workspaceBytes),
                    stream};
  check(ingotProgramPrepare(program, 0, &call));

  for (int burst = 0; burst < bursts; ++burst) {
    double start = getMicroseconds();
    for (int i = 0; i < calls; ++i)
      check(ingotProgramRun(program, 0, &call));
    printf("%f\n", (getMicroseconds() - start) / calls);
    check(ingotStreamSynchronize(device, stream));
  }
  return 0;
}
