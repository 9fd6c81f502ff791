//===- AffineCall.h - The sample package, ready to run --------------------===//

#ifndef INGOT_TEST_UNIT_RUNTIME_AFFINECALL_H
#define INGOT_TEST_UNIT_RUNTIME_AFFINECALL_H

#include "Support.h"

#include <fstream>
#include <numeric>

namespace ingot::test {

using namespace package;
using namespace package::sample;

inline Package makeRunnablePackage() {
  std::vector<TargetT> targets;
  for (std::string chip : {"gfx942", "gfx1100"}) {
    std::ifstream code(CODE_FOLDER "/" + chip + ".hsaco", std::ios::binary);
    targets.push_back(makeTarget(chip, {std::istreambuf_iterator(code), {}}));
  }
  return makePackage(targets);
}

inline ProgramHandle
loadProgram(const DeviceHandle &device,
            const Package &contents = makeRunnablePackage()) {
  ProgramHandle program;
  EXPECT_OK(ingotProgramLoad(loadPackage(contents).get(), device.get(),
                             out(program)));
  return program;
}

/// A prepared call of `affine`, with its own stream and poisoned buffers.
struct AffineCall {
  static constexpr float scale[width] = {1, 2, 3, 4};

  AffineCall(const DeviceHandle &deviceHandle,
             const ProgramHandle &programHandle, int64_t rows)
      : device(deviceHandle.get()), program(programHandle.get()), rows(rows),
        stream(nullptr, {device}), x(rows * width) {
    EXPECT_OK(ingotStreamCreate(device, out(stream)));
    IngotMemoryNeeds needs{};
    EXPECT_OK(ingotProgramGetMemoryNeeds(program, 0, &rows, &needs));
    std::iota(x.begin(), x.end(), 1.0f);
    arguments[0] = allocate(x.size() * sizeof(float), x.data());
    arguments[1] = allocate(sizeof(scale), scale);
    result = allocate(x.size() * sizeof(float));
    call.prepared = allocate(needs.preparedBytes);
    call.workspace = allocate(needs.workspaceBytes);
    call.stream = stream.get();
    EXPECT_OK(ingotProgramPrepare(program, 0, &call));
  }

  IngotBuffer allocate(size_t bytes, const void *contents = nullptr) {
    MemoryHandle &owner = memory.emplace_back(MemoryHandle(nullptr, {device}));
    EXPECT_OK(ingotMemoryAllocate(device, bytes, out(owner)));
    EXPECT_OK(contents ? ingotMemoryUpload(device, owner.get(), contents, bytes,
                                           stream.get())
                       : ingotMemoryFill(device, owner.get(), 0xff, bytes,
                                         stream.get()));
    return {owner.get(), bytes};
  }

  IngotStatus run() { return ingotProgramRun(program, 0, &call); }

  bool isResultRight() {
    std::vector<float> y(x.size()), expected(x.size());
    EXPECT_OK(ingotMemoryDownload(device, y.data(), result.data, result.bytes,
                                  stream.get()));
    float sign = rows <= maxRowsThatAdd ? 1 : -1;
    for (size_t i = 0; i < x.size(); ++i)
      expected[i] = x[i] * 2 * scale[i % width] + sign * bias[i % width];
    return y == expected;
  }

  const IngotDevice *device;
  const IngotProgram *program;
  int64_t rows;
  StreamHandle stream;
  std::vector<float> x;
  std::vector<MemoryHandle> memory;
  IngotBuffer arguments[2] = {}, result = {};
  IngotCall call{1, &rows, 2, arguments, 1, &result};
};

} // namespace ingot::test

#endif // INGOT_TEST_UNIT_RUNTIME_AFFINECALL_H
