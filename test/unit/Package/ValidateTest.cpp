//===- ValidateTest.cpp - One broken package for each check ---------------===//

#include "SamplePackage.h"

#include <gmock/gmock.h>

using namespace ingot::package;
using namespace ingot::package::sample;

/// Expects `message` after `change` is made to the sample package.
#define EXPECT_INVALID(change, message)                                        \
  {                                                                            \
    Package package = makePackage();                                           \
    [[maybe_unused]] ManifestT &manifest = package.manifest;                   \
    [[maybe_unused]] FunctionT &function = manifest.functions[0];              \
    [[maybe_unused]] TargetT &target = manifest.targets[0];                    \
    [[maybe_unused]] PlanT &plan = target.plans[0];                            \
    change;                                                                    \
    EXPECT_THAT(validate(package).getMessage(), testing::HasSubstr(message));  \
  }

TEST(Validate, Functions) {
  EXPECT_INVALID(function.name = "units", "two functions are called 'units'");
  EXPECT_INVALID(function.sizes[0].min = -1, "has bounds -1 to 1000");
  EXPECT_INVALID(function.sizes[0].min = 1001, "has bounds 1001 to 1000");
  EXPECT_INVALID(function.sizes.clear(), "argument 0: an expression uses size");
  EXPECT_INVALID(function.results[0].type = ElementType(99),
                 "function 'affine': result 0: unknown element type");
  EXPECT_INVALID(function.results[0].shape[0].terms = makeComputeUnits(),
                 "depends on the device");
  EXPECT_INVALID(function.arguments[1].shape[0].terms = makeConstant(INT64_MAX),
                 "negative or too large");
}

TEST(Validate, Targets) {
  EXPECT_INVALID(manifest.targets.clear(), "no target");
  EXPECT_INVALID(manifest.targets.push_back(target), "two targets");
  EXPECT_INVALID(target.modules[0].code.clear(), "no code");
  EXPECT_INVALID(target.plans.pop_back(), "1 plans for 2 functions");
  EXPECT_INVALID(target.kernels[0].name = "", "no name");
  EXPECT_INVALID(target.kernels[0].moduleIndex = 1, "no module 1");
  EXPECT_INVALID(target.kernels[0].block.pop_back(), "three dimensions");
  EXPECT_INVALID(target.kernels[0].block[1] = 0, "1 to 1024 threads");
  EXPECT_INVALID(target.kernels[0].block[2] = 1 << 26, "1 to 1024 threads");
}

TEST(Validate, Launches) {
  EXPECT_INVALID(plan.launches[1].kernel = 4,
                 "target gfx942: plan of 'affine': launch 1: there is no "
                 "kernel 4");
  EXPECT_INVALID(plan.launches[0].grid.pop_back(), "three dimensions");
  EXPECT_INVALID(plan.launches[0].grid[2] = {}, "grid dimension 2");
  EXPECT_INVALID(plan.launches[1].guards[0] = {}, "guard 0");
  EXPECT_INVALID(plan.launches[1].dependencies = {1}, "no earlier launch 1");
  EXPECT_INVALID(plan.launches[0].operands.resize(513), "the limit is 512");
}

TEST(Validate, Operands) {
  EXPECT_INVALID(plan.launches[0].operands[0].index = 2, "no argument 2");
  EXPECT_INVALID(plan.launches[1].operands[2].index = 1, "no result 1");
  EXPECT_INVALID(package.constants.pop_back(), "no constant 1");
  EXPECT_INVALID(plan.prepared.clear(), "no prepared slot 0");
  EXPECT_INVALID(plan.workspace.clear(), "no workspace slot 0");
  EXPECT_INVALID(plan.launches[0].operands[3].value = {}, "operand 3");
  EXPECT_INVALID(plan.launches[0].operands[0].kind = OperandKind(99),
                 "unknown kind");
  EXPECT_INVALID(function.arguments[1].immutable = false, "not immutable");
  EXPECT_INVALID(plan.prepareLaunches[0].operands[0].kind = OperandKind::Result,
                 "results do not exist yet");
}

TEST(Validate, Variants) {
  auto addVariant = [](PlanT &plan) -> PlanT & {
    return plan.variants.emplace_back(PlanT(plan));
  };
  EXPECT_INVALID(addVariant(plan).launches[1].kernel = 4,
                 "variant 0: launch 1: there is no kernel 4");
  EXPECT_INVALID(addVariant(plan).prepared.emplace_back(), "prepared storage");
  EXPECT_INVALID(addVariant(addVariant(plan)), "variants of its own");
}

TEST(SelectPlan, TakesTheFirstVariantThatReachesTheProduct) {
  PlanT plan;
  plan.variants.resize(2);
  plan.variants[0].greatestProduct = 6;
  plan.variants[1].greatestProduct = 12;
  auto select = [&](const std::vector<int64_t> &sizes) {
    return &selectPlan(plan, sizes);
  };
  EXPECT_EQ(select({2, 3}), &plan.variants.front());
  EXPECT_EQ(select({7, 1}), &plan.variants.back());
  EXPECT_EQ(select({13, 1}), &plan);
  EXPECT_EQ(select({int64_t(1) << 32, int64_t(1) << 32}), &plan);
}

TEST(Validate, Slots) {
  EXPECT_INVALID(plan.workspace[0].bytes = {}, "workspace slot 0");
  EXPECT_INVALID(plan.prepared[0].offset = makeConstant(8), "misaligned");
  EXPECT_INVALID(plan.prepared[0].bytes = makeConstant(-1), "negative");
  EXPECT_INVALID(plan.prepared[0].offset = makeConstant(INT64_MAX - 15),
                 "too large");
}
