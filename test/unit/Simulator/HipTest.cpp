//===- HipTest.cpp - The simulator as a HIP program sees it ---------------===//

#include "ingot-c/simulator.h"

#include <gmock/gmock.h>
#include <hip/hip_runtime_api.h>

#include <elf.h>
#include <fstream>
#include <set>
#include <span>
#include <thread>

using testing::Each;
using testing::HasSubstr;

#define EXPECT_OK(call) EXPECT_EQ(call, hipSuccess)

extern "C" hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t, unsigned,
                                                       unsigned, unsigned,
                                                       unsigned, unsigned,
                                                       unsigned, unsigned,
                                                       hipStream_t, void **);

namespace {
class Hip : public testing::Test {
protected:
  static constexpr size_t count = 256, bytes = count * sizeof(int);

  void SetUp() override {
    ingotSimSetSanitizer(true);
    EXPECT_OK(hipSetDevice(0));
    EXPECT_OK(hipModuleLoad(&module, KERNELS_PATH));
    EXPECT_OK(hipModuleGetFunction(&addTo, module, "addTo"));
    EXPECT_OK(hipMalloc(&values, bytes));
    EXPECT_OK(hipMemset(values, 0, bytes));
    EXPECT_OK(hipStreamCreate(&stream));
    EXPECT_OK(hipStreamCreate(&side));
    EXPECT_OK(hipEventCreate(&event));
  }

  void TearDown() override {
    EXPECT_OK(hipEventDestroy(event));
    EXPECT_OK(hipStreamDestroy(side));
    EXPECT_OK(hipStreamDestroy(stream));
    EXPECT_OK(hipFree(values));
    EXPECT_OK(hipModuleUnload(module));
    EXPECT_EQ(ingotSimCountObjects(), 0u);
  }

  hipError_t add(char amount, hipStream_t queue, void *target) {
    long factor = 1;
    void *arguments[] = {static_cast<void *>(&target), &amount, &factor};
    return hipModuleLaunchKernel(addTo, count / 64, 1, 1, 64, 1, 1, 0, queue,
                                 arguments, nullptr);
  }
  hipError_t add(char amount, hipStream_t queue = nullptr) {
    return add(amount, queue, values);
  }

  std::vector<int> read() {
    std::vector<int> result(count);
    EXPECT_OK(hipMemcpy(result.data(), values, bytes, hipMemcpyDeviceToHost));
    return result;
  }

  static std::string finish() {
    return hipGetErrorString(hipDeviceSynchronize());
  }

  /// Launches workgroups that each fill a compute unit and wait for all others.
  void meet(int *counter, unsigned groups, hipStream_t queue,
            bool isCooperative) {
    constexpr unsigned lds = 65536;
    hipFunction_t kernel;
    EXPECT_OK(hipModuleGetFunction(&kernel, module, "meet"));
    void *arguments[] = {static_cast<void *>(&counter), &groups};
    EXPECT_OK(isCooperative
                  ? hipModuleLaunchCooperativeKernel(kernel, groups, 1, 1, 1, 1,
                                                     1, lds, queue, arguments)
                  : hipModuleLaunchKernel(kernel, groups, 1, 1, 1, 1, 1, lds,
                                          queue, arguments, nullptr));
  }

  void order(hipStream_t first, hipStream_t second) {
    EXPECT_OK(hipEventRecord(event, first));
    EXPECT_OK(hipStreamWaitEvent(second, event, 0));
  }

  /// Ends the capture, and returns the first values that replays under many
  /// seeds leave.
  std::set<int> replayCapture() {
    hipGraph_t graph;
    hipGraphExec_t executable;
    EXPECT_OK(hipStreamEndCapture(stream, &graph));
    EXPECT_OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    EXPECT_OK(hipGraphDestroy(graph));
    EXPECT_THAT(read(), Each(0));
    std::set<int> results;
    for (uint64_t seed = 0; seed < 16; ++seed) {
      ingotSimSetSeed(seed);
      EXPECT_OK(hipMemset(values, 0, bytes));
      EXPECT_OK(hipGraphLaunch(executable, stream));
      results.insert(read().front());
    }
    EXPECT_OK(hipGraphExecDestroy(executable));
    return results;
  }

  static std::string readKernels() {
    std::ifstream file(KERNELS_PATH, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  hipModule_t module;
  hipFunction_t addTo;
  void *values;
  hipStream_t stream, side;
  hipEvent_t event;
};
} // namespace

TEST_F(Hip, DescribesDevices) {
  hipDeviceProp_t properties;
  EXPECT_OK(hipGetDeviceProperties(&properties, 0));
  EXPECT_STREQ(properties.gcnArchName, "gfx942:sramecc+:xnack-");
  int devices, units;
  EXPECT_OK(
      hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  EXPECT_EQ(units, 304);
  EXPECT_OK(hipGetDeviceCount(&devices));
  EXPECT_OK(hipGetDeviceProperties(&properties, devices - 1));
  EXPECT_STREQ(properties.gcnArchName, "gfx1201");
  EXPECT_EQ(properties.warpSize, 32);
  EXPECT_EQ(hipSetDevice(devices), hipErrorInvalidDevice);
  EXPECT_EQ(hipSetDevice(-1), hipErrorInvalidDevice);
}

TEST_F(Hip, TakesArgumentsAsPointersOrAsABuffer) {
  EXPECT_OK(add(2));
  struct {
    void *values;
    char amount;
    long factor;
  } buffer = {values, 3, 100};
  size_t size = sizeof(buffer);
  void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &buffer,
                   HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
  auto launch = [&](void **list) {
    return hipModuleLaunchKernel(addTo, count / 64, 1, 1, 64, 1, 1, 0, stream,
                                 nullptr, list);
  };
  EXPECT_OK(launch(extra));
  EXPECT_THAT(read(), Each(302));
  --size;
  EXPECT_THAT(hipGetErrorString(launch(extra)),
              HasSubstr("takes 24 bytes of arguments, but got 23"));
  EXPECT_THAT(hipGetErrorString(launch(nullptr)),
              HasSubstr("argument 0 is missing"));
}

TEST_F(Hip, KernelsReachPinnedMemoryButNoOtherHostMemory) {
  std::vector<int> pageable(count);
  EXPECT_OK(add(1, stream, pageable.data()));
  EXPECT_EQ(hipStreamSynchronize(stream), hipErrorLaunchFailure);
  EXPECT_THAT(hipGetErrorString(hipGetLastError()),
              HasSubstr("is outside every allocation"));
  EXPECT_OK(hipGetLastError());

  int *pinned;
  EXPECT_OK(hipHostMalloc(&pinned, bytes));
  std::fill_n(pinned, count, 5);
  EXPECT_OK(add(1, stream, pinned));
  EXPECT_THAT(std::vector(pinned, pinned + count), Each(5));
  EXPECT_OK(hipStreamSynchronize(stream));
  EXPECT_THAT(std::vector(pinned, pinned + count), Each(6));
  EXPECT_OK(hipHostFree(pinned));
}

TEST_F(Hip, CopiesCarryWhatIsUninitialised) {
  void *fresh;
  EXPECT_OK(hipMalloc(&fresh, bytes));
  EXPECT_OK(hipMemcpyDtoDAsync(values, fresh, 1, stream));
  EXPECT_OK(add(1));
  EXPECT_THAT(finish(), HasSubstr("uninitialised"));
  EXPECT_OK(hipFree(fresh));
  EXPECT_OK(add(1, stream, fresh));
  EXPECT_THAT(finish(), HasSubstr("outside every allocation"));
}

TEST_F(Hip, RefusesBadMemoryCalls) {
  std::vector<char> host(bytes + 1);
  void *pointer;
  EXPECT_EQ(hipMemcpyHtoD(values, host.data(), bytes + 1),
            hipErrorInvalidValue);
  EXPECT_EQ(hipMemcpyHtoD(host.data(), values, bytes), hipErrorInvalidValue);
  EXPECT_EQ(hipMemset(values, 0, SIZE_MAX), hipErrorInvalidValue);
  EXPECT_EQ(hipFree(static_cast<char *>(values) + 4), hipErrorInvalidValue);
  EXPECT_EQ(hipHostFree(values), hipErrorInvalidValue);
  EXPECT_EQ(hipMalloc(&pointer, SIZE_MAX), hipErrorOutOfMemory);
  EXPECT_OK(hipFree(nullptr));
}

TEST_F(Hip, RefusesBadModules) {
  hipModule_t other;
  hipFunction_t function;
  EXPECT_EQ(hipModuleLoad(&other, "missing.hsaco"), hipErrorFileNotFound);
  EXPECT_EQ(hipModuleLoadData(&other, "text"), hipErrorInvalidImage);
  EXPECT_EQ(hipModuleGetFunction(&function, module, "absent"),
            hipErrorNotFound);
  EXPECT_EQ(hipModuleUnload(nullptr), hipErrorInvalidHandle);
  EXPECT_OK(hipSetDevice(1));
  EXPECT_EQ(hipModuleLoad(&other, KERNELS_PATH), hipErrorNoBinaryForGpu);
  EXPECT_EQ(add(1), hipErrorInvalidDevice);
}

TEST_F(Hip, SurvivesAnyDamagedByteOfACodeObject) {
  std::string intact = readKernels();
  size_t refused = 0;
  for (size_t i = 0; i < intact.size(); ++i) {
    // The header's fields that give the file's size have to be trusted.
    if ((i >= 40 && i < 48) || (i >= 58 && i < 62))
      continue;
    std::string damaged = intact;
    damaged[i] ^= 0x81;
    hipModule_t other;
    hipFunction_t function;
    if (hipModuleLoadData(&other, damaged.data()) != hipSuccess) {
      ++refused;
      continue;
    }
    refused += hipModuleGetFunction(&function, other, "addTo") != hipSuccess;
    EXPECT_OK(hipModuleUnload(other));
  }
  EXPECT_GT(refused, 0u);
}

TEST_F(Hip, RefusesAnArgumentOfNegativeSize) {
  std::string file = readKernels();
  // In MessagePack, a small integer is one byte after its key.
  file.at(file.find("\xA5.size") + 6) = -8;
  hipModule_t other;
  EXPECT_EQ(hipModuleLoadData(&other, file.data()), hipErrorInvalidImage);
}

TEST_F(Hip, RefusesMoreCodeThanTheFileHolds) {
  constexpr uint64_t claimed = 1 << 24;
  std::string file = readKernels();
  auto *header = reinterpret_cast<Elf64_Ehdr *>(file.data());
  for (Elf64_Phdr &segment :
       std::span(reinterpret_cast<Elf64_Phdr *>(&file[header->e_phoff]),
                 header->e_phnum))
    segment.p_memsz = 2 * claimed;
  hipModule_t other;
  ASSERT_EQ(hipModuleLoadData(&other, file.data()), hipSuccess);
  EXPECT_OK(hipModuleUnload(other));

  for (Elf64_Shdr &section :
       std::span(reinterpret_cast<Elf64_Shdr *>(&file[header->e_shoff]),
                 header->e_shnum))
    if (section.sh_type == SHT_SYMTAB)
      for (Elf64_Sym &symbol :
           std::span(reinterpret_cast<Elf64_Sym *>(&file[section.sh_offset]),
                     section.sh_size / sizeof(Elf64_Sym)))
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
          symbol.st_size = claimed;
  EXPECT_EQ(hipModuleLoadData(&other, file.data()), hipErrorInvalidImage);
}

TEST_F(Hip, TheSeedDecidesTheOrderOfWaves) {
  hipFunction_t signIn;
  EXPECT_OK(hipModuleGetFunction(&signIn, module, "signIn"));
  auto run = [&](uint64_t seed) {
    ingotSimSetSeed(seed);
    void *arguments[] = {static_cast<void *>(&values)};
    EXPECT_OK(hipMemset(values, 0, bytes));
    EXPECT_OK(hipModuleLaunchKernel(signIn, 1, 1, 1, 1024, 1, 1, 0, stream,
                                    arguments, nullptr));
    return read();
  };
  EXPECT_EQ(run(1), run(1));
  EXPECT_NE(run(1), run(2));
  EXPECT_THAT(run(1), testing::UnorderedElementsAreArray(run(2)));
}

TEST_F(Hip, OnlyEventsOrderStreams) {
  auto run = [&](bool isOrdered) {
    std::set<int> results;
    for (uint64_t seed = 0; seed < 16; ++seed) {
      ingotSimSetSeed(seed);
      EXPECT_OK(hipMemset(values, 0, bytes));
      EXPECT_OK(hipMemsetAsync(values, 0, bytes, side));
      if (isOrdered)
        order(side, stream);
      EXPECT_OK(add(2, stream));
      results.insert(read().front());
    }
    return results;
  };
  EXPECT_EQ(run(true), std::set{2});
  EXPECT_EQ(run(false), (std::set{0, 2}));
}

TEST_F(Hip, QueriesSeeWorkFinish) {
  EXPECT_OK(add(1, stream));
  EXPECT_OK(hipEventRecord(event, stream));
  float milliseconds;
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, event, event), hipErrorNotReady);
  EXPECT_EQ(hipEventQuery(event), hipErrorNotReady);
  EXPECT_OK(hipEventQuery(event));
  EXPECT_OK(hipStreamQuery(stream));
}

TEST_F(Hip, StreamsShareTheComputeUnits) {
  // Either grid fits on the 304 compute units, and both together do not.
  auto run = [&](unsigned groups, bool isCooperative) {
    EXPECT_OK(hipMemset(values, 0, bytes));
    meet(static_cast<int *>(values), groups, stream, isCooperative);
    meet(static_cast<int *>(values) + 1, groups, side, isCooperative);
    return finish();
  };
  EXPECT_EQ(run(152, /*isCooperative=*/false), "hipSuccess");
  EXPECT_THAT(run(200, /*isCooperative=*/false),
              HasSubstr("no room for 48 of the 200 workgroups of kernel "
                        "'meet', which shares it with another"));
  EXPECT_EQ(run(200, /*isCooperative=*/true), "hipSuccess");
  EXPECT_EQ(read()[0], 200);
  EXPECT_EQ(read()[1], 200);
}

TEST_F(Hip, UnloadingDuringARunIsAFault) {
  EXPECT_OK(add(1, stream));
  EXPECT_OK(hipModuleUnload(module));
  EXPECT_THAT(finish(), HasSubstr("'addTo' was unloaded before it ran"));
  EXPECT_OK(hipModuleLoad(&module, KERNELS_PATH));
}

TEST_F(Hip, GraphsKeepTheOrderOfJoinedStreams) {
  EXPECT_OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  EXPECT_OK(add(1, stream));
  order(stream, side);
  EXPECT_OK(hipMemsetAsync(values, 0, bytes, side));
  order(side, stream);
  EXPECT_OK(add(2, stream));
  EXPECT_EQ(replayCapture(), std::set{2});
}

TEST_F(Hip, GraphsShowAMissingDependency) {
  EXPECT_OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  order(stream, side);
  EXPECT_OK(hipMemsetAsync(values, 0, bytes, side));
  EXPECT_OK(add(2, stream));
  order(side, stream);
  EXPECT_EQ(replayCapture(), (std::set{0, 2}));
}

TEST_F(Hip, CaptureRefusesAllocationAndUnjoinedWork) {
  hipGraph_t graph;
  void *pointer;
  EXPECT_OK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
  EXPECT_EQ(hipMalloc(&pointer, 4), hipErrorStreamCaptureUnsupported);
  EXPECT_EQ(hipStreamEndCapture(stream, &graph),
            hipErrorStreamCaptureInvalidated);

  EXPECT_OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
  EXPECT_EQ(hipStreamSynchronize(stream), hipErrorStreamCaptureUnsupported);
  EXPECT_EQ(hipStreamEndCapture(stream, &graph),
            hipErrorStreamCaptureInvalidated);

  EXPECT_OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  order(stream, side);
  EXPECT_OK(add(1, side));
  EXPECT_EQ(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureUnjoined);
  EXPECT_THAT(read(), Each(0));
}

TEST_F(Hip, EventsNeedRecordingBeforeTiming) {
  float milliseconds = -1;
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, event, event),
            hipErrorInvalidHandle);
  EXPECT_OK(hipEventRecord(event, stream));
  EXPECT_OK(hipEventSynchronize(event));
  EXPECT_OK(hipEventElapsedTime(&milliseconds, event, event));
  EXPECT_EQ(milliseconds, 0);
}

TEST_F(Hip, AnInjectedFailureHitsOneCall) {
  uint64_t calls = ingotSimCountCalls();
  ingotSimInjectFailure(1, hipErrorOutOfMemory);
  EXPECT_OK(add(1));
  EXPECT_EQ(add(10), hipErrorOutOfMemory);
  EXPECT_OK(add(100));
  EXPECT_EQ(ingotSimCountCalls(), calls + 3);
  EXPECT_THAT(read(), Each(101));
}

TEST_F(Hip, ProfilesEachLaunchBetweenBeginAndEnd) {
  ingotSimBeginProfile();
  EXPECT_OK(add(1));
  EXPECT_THAT(ingotSimEndProfile(), HasSubstr(R"("kernel":"addTo")"));
  EXPECT_OK(add(1));
  EXPECT_STREQ(ingotSimEndProfile(), "[]");
}

TEST_F(Hip, ThreadsShareAModule) {
  std::vector<std::jthread> threads(8);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] { EXPECT_OK(add(1, stream)); });
  threads.clear();
  EXPECT_THAT(read(), Each(8));
}
