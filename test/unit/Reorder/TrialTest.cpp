//===- TrialTest.cpp - The reorder driver catches planted faults ----------===//

#include "../../../lib/Harness/Reorder/Trial.h"
#include "../Harness/TestProgram.h"

using namespace ingot::harness;
using namespace ingot::harness::reorder;

/// Runs the problem `actual`, and checks it as if it were `expected`. Both are
/// options for the shape 6x6.
static Findings check(std::vector<std::string> actual,
                      std::vector<std::string> expected) {
  auto parse = [](std::vector<std::string> words) {
    words.emplace_back("6x6");
    return llvm::cantFail(parseCommandLine(words)).front();
  };
  Request request = parse(std::move(expected));
  TestProgram reference(request.problem.makeJob("expected").source);
  Findings findings;
  Job job = parse(std::move(actual)).problem.makeJob("actual");
  job.run = [&](const Runner &runner, mlir::func::FuncOp) {
    return runTrial(request, runner, reference.function, /*seed=*/0)
        .moveInto(findings);
  };
  llvm::cantFail(Destination::open("sim:gfx942", ""))
      .run(job, /*seed=*/0, [](size_t, const Outcome &outcome) {
        EXPECT_EQ(outcome.error, "");
      });
  return findings;
}

TEST(ReorderTrial, CatchesAWrongFormat) {
  EXPECT_EQ(check({"--dtag=ba"}, {"--dtag=ba"}).numWrong, 0);
  Findings findings = check({"--dtag=ab"}, {"--dtag=ba"});
  // All but the diagonal.
  EXPECT_EQ(findings.numWrong, 30);
  EXPECT_EQ(findings.numCompared, 36);
  ASSERT_FALSE(findings.examples.empty());
  EXPECT_TRUE(findings.examples.front().starts_with("output 0 [0, 1] is "));
}

TEST(ReorderTrial, CatchesAProductInPlaceOfAQuotient) {
  EXPECT_GT(check({"--attr-scales=src:common:0.33333334"},
                  {"--attr-scales=dst:common:3"})
                .numWrong,
            0);
}

TEST(ReorderTrial, CatchesTheSignOfAZero) {
  EXPECT_EQ(
      check({"--attr-scales=src:common:0"}, {"--attr-scales=src:common:-0"})
          .numWrong,
      36);
}

TEST(ReorderTrial, CatchesAWrongCompensation) {
  EXPECT_EQ(check({"--ddt=s8", "--oflag=zp_comp:1"},
                  {"--ddt=s8", "--oflag=s8s8_comp:1"})
                .numWrong,
            6);
}
