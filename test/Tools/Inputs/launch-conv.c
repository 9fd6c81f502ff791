//===- launch-conv.c - Runs conv.mlir's HSACO with HIP alone --------------===//
//
// Arguments: HSACO SYMBOL BLOCK[3] GRID[3] DYNAMIC_SHARED_BYTES BATCH
//
//===----------------------------------------------------------------------===//

#include <hip/hip_runtime_api.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { MaxBatch = 8, Side = 9, Channels = 8, Filters = 16 };

static float x[MaxBatch][Side][Side][Channels];
static float w[Filters][3][3][Channels];
static float y[MaxBatch][Side][Side][Filters];

static void check(hipError_t error) {
  if (error != hipSuccess) {
    fprintf(stderr, "%s\n", hipGetErrorString(error));
    exit(1);
  }
}

/// Fills `host` with small integers, whose sums are exact, and uploads it.
static void *upload(void *host, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof(float); ++i)
    ((float *)host)[i] = (float)(rand() % 7 - 3);
  void *device;
  check(hipMalloc(&device, bytes));
  check(hipMemcpyHtoD(device, host, bytes));
  return device;
}

static float getExpected(int n, int row, int column, int k) {
  float sum = 0;
  for (int r = row - 1; r <= row + 1; ++r)
    for (int s = column - 1; s <= column + 1; ++s)
      if (r >= 0 && r < Side && s >= 0 && s < Side)
        for (int c = 0; c < Channels; ++c)
          sum += x[n][r][s][c] * w[k][r - row + 1][s - column + 1][c];
  return sum > 0 ? sum : 0;
}

int main(int argc, char **argv) {
  hipModule_t module;
  hipFunction_t kernel;
  check(hipModuleLoad(&module, argv[1]));
  check(hipModuleGetFunction(&kernel, module, argv[2]));

  int64_t batch = atoi(argv[10]);
  void *input = upload(x, batch * sizeof x[0]);
  void *filter = upload(w, sizeof w);
  void *output = upload(y, batch * sizeof y[0]);
  void *arguments[] = {&input, &filter, &output, &batch};
  check(hipModuleLaunchKernel(
      kernel, atoi(argv[6]), atoi(argv[7]), atoi(argv[8]), atoi(argv[3]),
      atoi(argv[4]), atoi(argv[5]), atoi(argv[9]), NULL, arguments, NULL));
  check(hipMemcpyDtoH(y, output, batch * sizeof y[0]));

  int right = 0, total = 0;
  for (int n = 0; n < batch; ++n)
    for (int row = 0; row < Side; ++row)
      for (int column = 0; column < Side; ++column)
        for (int k = 0; k < Filters; ++k, ++total)
          right += y[n][row][column][k] == getExpected(n, row, column, k);
  printf("%d of %d outputs are right\n", right, total);
  return right != total;
}
