//===- CompilerApiTest.cpp - Tests of libingot-compiler.so ----------------===//

#include "../Runtime/StatusChecks.h"
#include "ingot/Compiler/Handles.h"

#include <cstdio>
#include <thread>

using namespace ingot;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

using Shape = std::vector<int64_t>;
using Floats = std::vector<float>;

IngotTensorType makeType(const Shape &shape,
                         IngotElementType element = IngotF32) {
  return {element, {shape.size(), shape.data()}};
}

std::string getPackage(const CompilationHandle &compilation) {
  const IngotCompilationInfo *info = ingotCompilationGetInfo(compilation.get());
  return {static_cast<const char *>(info->package), info->packageBytes};
}

/// Runs a function of one argument and `count` elements of result.
Floats run(const CompilationHandle &compilation, const Floats &x, size_t count,
           const Shape &sizes = {}) {
  std::string bytes = getPackage(compilation);
  PackageHandle package;
  DeviceHandle device;
  ProgramHandle program;
  EXPECT_OK(ingotPackageLoadMemory(bytes.data(), bytes.size(), out(package)));
  EXPECT_OK(ingotDeviceOpen("sim:gfx942", out(device)));
  EXPECT_OK(ingotProgramLoad(package.get(), device.get(), out(program)));
  std::vector<MemoryHandle> memory;
  auto allocate = [&](size_t bytes) {
    memory.push_back({nullptr, {device.get()}});
    EXPECT_OK(ingotMemoryAllocate(device.get(), bytes, out(memory.back())));
    return IngotBuffer{memory.back().get(), bytes};
  };
  IngotMemoryNeeds needs{};
  EXPECT_OK(ingotProgramGetMemoryNeeds(program.get(), 0, sizes.data(), &needs));
  IngotBuffer argument = allocate(x.size() * sizeof(float));
  IngotBuffer result = allocate(count * sizeof(float));
  IngotCall call{sizes.size(),
                 sizes.data(),
                 1,
                 &argument,
                 1,
                 &result,
                 {},
                 allocate(needs.workspaceBytes)};
  EXPECT_OK(ingotMemoryUpload(device.get(), argument.data, x.data(),
                              argument.bytes, nullptr));
  EXPECT_OK(ingotProgramRun(program.get(), 0, &call));
  Floats y(count);
  EXPECT_OK(ingotMemoryDownload(device.get(), y.data(), result.data,
                                result.bytes, nullptr));
  return y;
}

struct Builder : testing::Test {
  Builder() { EXPECT_OK(ingotBuilderCreate("main", out(builder))); }

  IngotValue argument(const Shape &shape, IngotElementType element = IngotF32) {
    const char *sizes[] = {"batch"};
    std::string name = "a\"" + std::to_string(numArguments++);
    IngotArgument info{name.c_str(), makeType(shape, element), false,
                       shape[0] == INGOT_DYNAMIC ? sizes : nullptr};
    IngotValue value = 0;
    EXPECT_OK(ingotBuilderAddArgument(builder.get(), &info, &value));
    return value;
  }

  IngotValue constant(const Shape &shape, const Floats &data) {
    IngotTensorType type = makeType(shape);
    IngotValue value = 0;
    EXPECT_OK(ingotBuilderAddConstant(builder.get(), &type, data.data(),
                                      data.size() * sizeof(float), &value));
    return value;
  }

  IngotStatus tryOp(const char *text, const std::vector<IngotValue> &operands,
                    const std::vector<IngotTensorType> &types = {},
                    size_t numResults = 1) {
    results.assign(numResults, 0);
    IngotOp op{text, operands.size(), operands.data(), numResults,
               types.empty() ? nullptr : types.data()};
    return ingotBuilderAddOp(builder.get(), &op, results.data());
  }

  IngotValue op(const char *text, const std::vector<IngotValue> &operands,
                const std::vector<IngotTensorType> &types = {}) {
    EXPECT_OK(tryOp(text, operands, types, std::max<size_t>(types.size(), 1)));
    return results[0];
  }

  Shape getShape(IngotValue value) {
    IngotTensorType type{};
    EXPECT_OK(ingotBuilderGetType(builder.get(), value, &type));
    return {type.shape.extents, type.shape.extents + type.shape.rank};
  }

  std::string getText() {
    const char *text = "";
    EXPECT_OK(ingotBuilderGetText(builder.get(), &text));
    return text;
  }

  CompilationHandle compile(IngotValue result) {
    EXPECT_OK(ingotBuilderAddResult(builder.get(), "y", result));
    IngotCompileOptions options{.targets = "gfx942", .report = true};
    CompilationHandle compilation;
    EXPECT_OK(ingotBuilderCompile(builder.get(), &options, out(compilation)));
    return compilation;
  }

  BuilderHandle builder;
  std::vector<IngotValue> results;
  int numArguments = 0;
};

constexpr const char *relu = R"(
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = ingot.activation relu %x : tensor<2xf32>
  return %y : tensor<2xf32>
})";

IngotStatus compileText(const std::string &text, CompilationHandle &compilation,
                        IngotCompileOptions options = {.targets = "gfx942"}) {
  return ingotCompileMemory(text.data(), text.size(), "a.mlir", &options,
                            out(compilation));
}

} // namespace

TEST(Compiler, SavesWhatItCompiles) {
  CompilationHandle compilation;
  ASSERT_OK(compileText(relu, compilation, {.targets = "gfx942, sm_90a"}));
  EXPECT_THAT(run(compilation, {-1, 2}, 2), ElementsAre(0, 2));
  EXPECT_STREQ(ingotCompilationGetInfo(compilation.get())->report, "");

  std::string path = testing::TempDir() + "ingot à sauver.ingot";
  ASSERT_OK(ingotCompilationSave(compilation.get(), path.c_str()));
  PackageHandle package;
  ASSERT_OK(ingotPackageLoadFile(path.c_str(), out(package)));
  EXPECT_EQ(ingotPackageGetInfo(package.get())->numTargets, 2u);
  std::remove(path.c_str());
  EXPECT_REFUSED(ingotCompilationSave(compilation.get(), "/missing/a.ingot"),
                 "cannot write");
}

TEST(Compiler, ReturnsDiagnosticsAndPrintsNothing) {
  CompilationHandle compilation;
  IngotCompileOptions options{.targets = "gfx942"};
  testing::internal::CaptureStderr();
  EXPECT_FAILS(compileText("\nfunc.oops", compilation), IngotInvalidProgram,
               "a.mlir:2:1: error");
  EXPECT_FAILS(compileText(relu, compilation, {.targets = ""}),
               IngotInvalidProgram, "the targets are");
  EXPECT_FAILS(
      compileText(relu, compilation,
                  {.targets = "gfx942", .precision = IngotPrecisionF16}),
      IngotInvalidProgram, "for ONNX models");
  EXPECT_FAILS(ingotCompileFile("-", &options, out(compilation)),
               IngotInvalidProgram, "cannot read");
  EXPECT_REFUSED(compileText(relu, compilation, {}), "options.targets");
  EXPECT_REFUSED(compileText(relu, compilation,
                             {.targets = "gfx942", .schedules = "missing"}),
                 "missing");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_FALSE(compilation);
}

TEST(Compiler, ReadsTextAsWindowsSavesIt) {
  std::string marked = "\xEF\xBB\xBF", wide = "\xFF\xFE";
  for (char letter : std::string(relu)) {
    marked += letter == '\n' ? "\r\n\t" : std::string{letter};
    wide += {letter, '\0'};
  }
  for (const std::string &text : {marked, wide}) {
    CompilationHandle compilation;
    ASSERT_OK(compileText(text, compilation));
    EXPECT_THAT(run(compilation, {-1, 2}, 2), ElementsAre(0, 2));
  }
}

TEST(Compiler, RefusesWhatIsPastTheLimits) {
  std::string arguments = "tensor<2xf32>";
  for (int i = 0; i < 16384; ++i)
    arguments += ", tensor<2xf32>";
  const std::pair<std::string, std::string> cases[] = {
      {"#a = " + std::string(100000, '['), "nest more than 256 deep"},
      {"#a = affine_map<(d) -> (" + std::string(100000, '-'),
       "more than 1024 operators"},
      {"func.func private @f(" + arguments + ")", "more than 16384 entries"}};
  CompilationHandle compilation;
  for (const auto &[text, message] : cases)
    EXPECT_FAILS(compileText(text, compilation), IngotInvalidProgram, message);
}

TEST(Compiler, GivesEachThreadTheSameBytes) {
  CompilationHandle compilations[4];
  std::vector<std::jthread> threads;
  for (CompilationHandle &compilation : compilations)
    threads.emplace_back([&] { EXPECT_OK(compileText(relu, compilation)); });
  threads.clear();
  for (const CompilationHandle &compilation : compilations)
    EXPECT_EQ(getPackage(compilation), getPackage(compilations[0]));
}

TEST_F(Builder, BuildsFusesAndRuns) {
  IngotSizeInfo batch{"batch", 1, 8};
  ASSERT_OK(ingotBuilderAddSize(builder.get(), &batch));
  IngotValue x = argument({INGOT_DYNAMIC, 3, 1});
  IngotValue w = constant({2, 2, 1}, {1, 1, 1, -1});
  x = op("conv %0, %1 layout NWC", {x, w});
  x = op("bias %0, %1 layout NWC", {x, constant({2}, {10, 1})});
  x = op("ingot.activation relu %0", {x});
  x = op("conv %0, %1 layout NWC", {x, constant({1, 2, 2}, {1, 2, 3, 4})});
  EXPECT_THAT(getShape(x), ElementsAre(INGOT_DYNAMIC, 1, 1));

  CompilationHandle compilation = compile(x);
  EXPECT_THAT(run(compilation, {1, 5, 2, 0, 0, 0}, 2, {2}),
              ElementsAre(83, 46));
  const IngotCompilationInfo *info = ingotCompilationGetInfo(compilation.get());
  ASSERT_EQ(info->numLaunches, 2u);
  auto getOps = [](const IngotLaunchInfo &launch) {
    return std::vector<std::string>(launch.ops, launch.ops + launch.numOps);
  };
  EXPECT_THAT(getOps(info->launches[0]), ElementsAre("op 0", "op 1", "op 2"));
  EXPECT_THAT(getOps(info->launches[1]), ElementsAre("op 3"));
  EXPECT_STRNE(info->launches[1].boundary, "");
  EXPECT_THAT(info->report, HasSubstr("activation"));

  CompilationHandle fromText;
  ASSERT_OK(compileText(getText(), fromText));
  EXPECT_EQ(getPackage(fromText), getPackage(compilation));
}

TEST_F(Builder, TakesAScalarProgram) {
  IngotValue y = op(R"(pointwise (%a = %0) : (tensor<2xf32>) -> tensor<2xf32> {
                         %square = arith.mulf %a, %a : f32
                         ingot.yield %square : f32
                       })",
                    {argument({2})});
  EXPECT_THAT(run(compile(y), {3, -4}, 2), ElementsAre(9, 16));
}

TEST_F(Builder, KnowsEveryFormOfSyntax) {
  Shape image{2, 8, 8, 4}, channels{4}, sequence{5, 2, 4};
  IngotValue x = argument(image), c = argument(channels);
  IngotValue half = argument(channels, IngotF16);
  auto expect = [&](const Shape &shape, const char *text,
                    const std::vector<IngotValue> &operands,
                    const std::vector<IngotTensorType> &types = {}) {
    EXPECT_EQ(getShape(op(text, operands, types)), shape) << text;
  };
  expect({2, 4, 4, 4}, "pool max %0 layout NHWC window [2, 2] strides [2, 2]",
         {x});
  expect({2, 4, 8, 8}, "transpose %0 order [0, 3, 1, 2]", {x});
  expect({8}, "concat %0, %0 dim 0", {c, c});
  expect(image, "softmax %0 dim 3", {x});
  expect(image, "activation_grad relu %0, %1", {x, x});
  expect(image,
         "batchnorm spatial %0, %1, %2, %3, %4 layout NHWC epsilon 1.0e-5",
         {x, c, c, c, c});
  expect(image,
         "batchnorm spatial %0, %1, %2, %3, %4 layout NHWC epsilon 1.0e-5",
         {x, half, half, c, c});
  expect(image, "cast %0", {x}, {makeType(image, IngotBF16)});
  expect(image, "add %0, %1", {x, c}, {makeType(image, IngotF16)});
  expect(channels, "iota", {}, {makeType(channels, IngotI32)});
  expect(channels, "constant dense<1.0>", {}, {makeType(channels)});
  expect(image,
         "batchnorm_training spatial %0, %1, %2 layout NHWC epsilon 1.0e-5",
         {x, c, c}, {makeType(image), makeType(channels), makeType(channels)});
  IngotValue w = argument({1, 4, 4});
  expect(sequence, "rnn tanh %0 weights [%1] recurrent [%2]",
         {argument(sequence), w, w}, {makeType(sequence), makeType({1, 2, 4})});
  EXPECT_OK(tryOp("prelu_grad %0, %1, %2", {x, c, x}, {}, 2));
  EXPECT_EQ(getShape(results[1]), channels);
}

TEST_F(Builder, RefusesABadOpAndStaysAsItWas) {
  Shape shape{1, 4, 4, 3};
  IngotValue x = argument(shape), w = argument({2, 1, 1, 5});
  std::string before = getText();
  auto expect = [](IngotStatus refusal, const char *message) {
    EXPECT_FAILS(refusal, IngotInvalidProgram, message);
  };
  expect(tryOp("conv %0, %1 layout NHWC", {x, w}),
         "filter has shape [2, 1, 1, 5]");
  expect(tryOp("bias %0, %1 layout NHWC", {x, w}), "bias has shape");
  expect(tryOp("convolve %0", {x}), "'ingot.convolve' is unknown");
  expect(tryOp("activation rely %0", {x}), "mode");
  expect(tryOp("activation relu %1", {x}), "undeclared");
  expect(tryOp("activation relu %0", {x}, {}, 2), "has 1 results, not 2");
  expect(tryOp("activation relu %0", {x}, {makeType(shape, IngotF16)}),
         "the op gives");
  expect(tryOp("reshape %0", {x}), "result types");
  expect(tryOp("cast %0", {x}), "result types");
  expect(tryOp("iota : tensor<1xi32> ingot.iota : tensor<1xi32>", {}),
         "expected one op");
  expect(tryOp("", {}), "unknown");
  expect(tryOp(("conv " + std::string(100'000, '(')).c_str(), {}), "nest");
  EXPECT_REFUSED(tryOp("activation relu %0", {99}), "no value 99");
  EXPECT_REFUSED(tryOp("cast %0", {x}, {makeType({-7})}), "extent 0 is -7");
  IngotTensorType type = makeType(shape);
  EXPECT_REFUSED(ingotBuilderAddConstant(builder.get(), &type, "", 1, &x),
                 "its type takes 192");
  EXPECT_EQ(getText(), before);
}
