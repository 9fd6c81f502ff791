//===- CompilerTest.cpp - Tests the compiler as a library -----------------===//

#include "ingot/Compiler/Compiler.h"
#include "ingot/Package/Package.h"

#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

#include <future>
#include <gtest/gtest.h>

using namespace ingot;

namespace {

constexpr llvm::StringLiteral source = R"(
  !t = tensor<3xf32>
  func.func @f(%x: !t) -> !t {
    %c = ingot.constant dense<[1.0, 2.0, 3.0]> : !t
    %y = ingot.add %x, %c : (!t, !t) -> !t
    return %y : !t
  })";

std::string compileSource(llvm::ArrayRef<std::string> targets) {
  Session session;
  auto module = session.parseString(source, "source");
  std::string before = mlir::debugString(*module);
  std::optional<std::string> bytes =
      compile(*module, targets, {.useCache = false});
  EXPECT_EQ(mlir::debugString(*module), before);
  return bytes.value_or("");
}

TEST(Compiler, TargetsShareConstants) {
  std::string bytes = compileSource({"gfx942", "sm_90a", "gfx942"});
  package::Package contents;
  ASSERT_FALSE(
      readPackage(llvm::arrayRefFromStringRef(bytes), contents).failed());
  ASSERT_EQ(contents.manifest.targets.size(), 2U);
  EXPECT_EQ(contents.manifest.targets[1].chip, "sm_90a");
  ASSERT_EQ(contents.constants.size(), 1U);
  const float expected[] = {1, 2, 3};
  EXPECT_TRUE(std::ranges::equal(std::as_bytes(contents.constants[0]),
                                 std::as_bytes(std::span(expected))));
}

TEST(Compiler, ThreadsGetTheSameBytes) {
  std::vector<std::future<std::string>> results(4);
  for (std::future<std::string> &result : results)
    result = std::async(std::launch::async,
                        [] { return compileSource({"gfx942", "gfx1100"}); });
  std::string expected = compileSource({"gfx942", "gfx1100"});
  EXPECT_FALSE(expected.empty());
  for (std::future<std::string> &result : results)
    EXPECT_EQ(result.get(), expected);
}

TEST(Compiler, LinkingLeavesTheHostsOptionsAlone) {
  static llvm::cl::opt<int> option("host-option", llvm::cl::init(1));
  option = 2;
  EXPECT_FALSE(compileSource({"gfx942"}).empty());
  EXPECT_EQ(option, 2);
}

TEST(Compiler, ReportsToTheSessionsStream) {
  std::string diagnostics;
  llvm::raw_string_ostream stream(diagnostics);
  Session session(stream);
  auto module = session.parseString(source, "source");
  EXPECT_TRUE(failed(compile(*module, {"gfx0"})));
  EXPECT_TRUE(diagnostics.starts_with("error: unknown target 'gfx0'"));
}

} // namespace
