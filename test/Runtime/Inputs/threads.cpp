//===- threads.cpp - Sixteen threads share one program --------------------===//
//
// threads version-1.ingot DEVICE RUNS
//
// Each thread has a stream and a batch of its own, and all share the packed
// weights. Each must get what a run by itself gives.
//
//===----------------------------------------------------------------------===//

#include "ingot/Runtime/Runtime.h"

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

using namespace ingot;

namespace {

void check(IngotStatus status) {
  if (status.code != IngotOk) {
    std::fprintf(stderr, "error: %s\n", status.message);
    std::_Exit(1);
  }
}

DeviceHandle device;

/// Device memory that holds f16 values from 1 to 2.
struct Tensor {
  explicit Tensor(size_t bytes) : bytes(bytes) {
    std::vector<uint16_t> host(bytes / 2);
    for (size_t i = 0; i < host.size(); ++i)
      host[i] = 0x3c00 + i * 37 % 1021;
    check(ingotMemoryAllocate(device.get(), bytes, out(memory)));
    check(ingotMemoryUpload(device.get(), memory.get(), host.data(), bytes,
                            nullptr));
  }
  operator IngotBuffer() const { return {memory.get(), bytes}; }

  size_t bytes;
  MemoryHandle memory{nullptr, {device.get()}};
};

std::string serve(const IngotProgram *program, const Tensor &weights,
                  const Tensor &prepared, int64_t batch, int runs,
                  decltype(ingotProgramRun) enqueue = ingotProgramRun) {
  IngotMemoryNeeds needs;
  check(ingotProgramGetMemoryNeeds(program, 0, &batch, &needs));
  Tensor x(batch * 6 * 6 * 8 * 2), y(batch * 3 * 3 * 8 * 2);
  Tensor workspace(needs.workspaceBytes);
  StreamHandle stream(nullptr, {device.get()});
  check(ingotStreamCreate(device.get(), out(stream)));
  IngotBuffer arguments[] = {x, weights}, result = y;
  IngotCall call{1,       &batch,   2,         arguments,   1,
                 &result, prepared, workspace, stream.get()};
  for (int i = 0; i < runs; ++i) {
    check(enqueue(program, 0, &call));
    // Each thread has its own message.
    std::string function = std::to_string(batch);
    if (std::string(ingotProgramRun(program, batch, &call).message)
            .find("no function " + function) == std::string::npos)
      check({IngotDeviceFailure, "got the message of another thread"});
  }
  std::string host(y.bytes, 0);
  check(ingotMemoryDownload(device.get(), host.data(), result.data, y.bytes,
                            stream.get()));
  return host;
}

} // namespace

int main(int argc, char **argv) {
  PackageHandle package;
  ProgramHandle program;
  check(ingotPackageLoadFile(argv[1], out(package)));
  check(ingotDeviceOpen(argv[2], out(device)));
  check(ingotProgramLoad(package.get(), device.get(), out(program)));
  Tensor weights(8 * 8 * 3 * 3 * 2), prepared(weights.bytes);
  serve(program.get(), weights, prepared, 1, 1, ingotProgramPrepare);

  constexpr int numThreads = 16;
  int runs = std::stoi(argv[3]), right = 0;
  std::vector<std::string> results(numThreads);
  std::vector<std::thread> threads(numThreads);
  for (int i = 0; i < numThreads; ++i)
    threads[i] = std::thread([&, i] {
      // Loading and unloading go on beside the runs.
      ProgramHandle another;
      check(ingotProgramLoad(package.get(), device.get(), out(another)));
      results[i] = serve(program.get(), weights, prepared, 1 + i % 8, runs);
    });
  for (int i = 0; i < numThreads; ++i) {
    threads[i].join();
    right +=
        results[i] == serve(program.get(), weights, prepared, 1 + i % 8, 1);
  }
  std::printf("%d of %d threads agree\n", right, numThreads);
  return right != numThreads;
}
