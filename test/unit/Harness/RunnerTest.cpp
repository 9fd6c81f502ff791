//===- RunnerTest.cpp - Guard bands, poison and graph replays -------------===//

#include "ingot/Harness/Runner.h"
#include "ingot/Compiler/Compiler.h"
#include "ingot/Harness/Errors.h"
#include "ingot/Harness/SeededData.h"
#include "ingot/Package/Package.h"
#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

using namespace ingot;
using namespace ingot::harness;
using llvm::cantFail;

namespace {
/// Two kernels that pass a tensor through the workspace. Tile programs cannot
/// write out of bounds, so the tests plant their faults in the launch plan.
class RunnerTest : public testing::Test {
protected:
  void SetUp() override {
    Session session;
    auto module = session.parseString(R"(
      !x = tensor<1x8x4xf32>
      !w = tensor<4x1x4xf32>
      func.func @f(%x: !x, %w: !w) -> !x attributes {ingot.fusion = "none"} {
        %0 = ingot.conv %x, %w layout NWC : (!x, !w) -> !x
        %1 = ingot.conv %0, %w layout NWC : (!x, !w) -> !x
        return %1 : !x
      })",
                                      "test");
    ASSERT_TRUE(module);
    auto compiled = compile(*module, {"gfx942"}, {.useCache = false});
    ASSERT_TRUE(mlir::succeeded(compiled));
    file.assign(compiled->begin(), compiled->end());
    ASSERT_FALSE(readPackage(file, contents).failed());
  }

  package::PlanT &getPlan() { return contents.manifest.targets[0].plans[0]; }

  Runner makeRunner() {
    std::vector<uint8_t> bytes;
    EXPECT_FALSE(writePackage(contents, bytes).failed());
    Function function = cantFail(Function::find(llvm::toStringRef(bytes), ""));
    Signature signature = cantFail(function.resolve({}));
    for (const TensorSpec &spec : signature.inputs)
      inputs.push_back(makeRandomTensor(spec, RandomBits(0)));
    return cantFail(Runner::create(cantFail(Device::open("sim:gfx942")),
                                   function, signature));
  }

  std::string getFailure() {
    Runner runner = makeRunner();
    llvm::Error error = runner.run(inputs).takeError();
    EXPECT_EQ(getExitStatus(error), ExitStatus::Failure);
    return llvm::toString(std::move(error));
  }

  std::vector<uint8_t> file;
  package::Package contents;
  std::vector<HostTensor> inputs;
};
} // namespace

TEST_F(RunnerTest, CatchesAWritePastAnOutput) {
  --contents.manifest.functions[0].results[0].shape[1].terms[0].value;
  EXPECT_EQ(getFailure(), "the program wrote past the end of output 0");
}

TEST_F(RunnerTest, CatchesAWritePastTheWorkspace) {
  getPlan().workspace[0].bytes[0].value = 16;
  EXPECT_EQ(getFailure(), "the program wrote past the end of its workspace");
}

TEST_F(RunnerTest, CatchesAWriteToAnInput) {
  for (package::OperandT &operand : getPlan().launches[1].operands)
    if (operand.kind == package::OperandKind::Result)
      operand.kind = package::OperandKind::Argument;
  EXPECT_EQ(getFailure(), "the program changed input 0");
}

TEST_F(RunnerTest, PoisonsTheWorkspace) {
  getPlan().launches[0].grid[0].terms[0].value = 0;
  Runner runner = makeRunner();
  EXPECT_TRUE(std::isnan(cantFail(runner.run(inputs))[0].get(0)));
}

TEST_F(RunnerTest, ASecondRunShowsAKernelThatReadsItsOldWorkspace) {
  Runner sound = makeRunner();
  EXPECT_EQ(llvm::toString(sound.checkRepeat(cantFail(sound.run(inputs)))), "");

  inputs.clear();
  std::swap(getPlan().launches[0].operands, getPlan().launches[1].operands);
  Runner faulty = makeRunner();
  EXPECT_TRUE(llvm::toString(faulty.checkRepeat(cantFail(faulty.run(inputs))))
                  .starts_with("a second run changed output 0 at [0, 0, 0]"));
}

/// Only real GPUs are timed this way, so this is its one run without one.
TEST_F(RunnerTest, ReplaysAGraph) {
  Runner runner = makeRunner();
  cantFail(runner.load(inputs));
  std::vector<double> times = cantFail(runner.replay(2, 3));
  ASSERT_EQ(times.size(), 3u);
  EXPECT_TRUE(llvm::is_sorted(times));
  EXPECT_GT(times.front(), 0);
}
