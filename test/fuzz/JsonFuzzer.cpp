//===- JsonFuzzer.cpp - Reads tuning files and safetensors ----------------===//

#include "Fuzzer.h"
#include "ingot/Compiler/TunedSchedules.h"
#include "ingot/Dialect/Ingot/IR/Safetensors.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace ingot;

constexpr StringLiteral program = R"(
  %0 = ingot.external_constant "half" from "input" : tensor<3xf16>
  %1 = ingot.external_constant "conv.weight" from "input" : tensor<2x1xf32>)";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<IngotDialect>();
  ScopedDiagnosticHandler ignore(&context, [](Diagnostic &) {});
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(program, &context);

  fuzz::writeFile("input", {reinterpret_cast<const char *>(data), size});
  (void)loadExternalConstants(*module);
  if (auto tuned = llvm::expectedToOptional(TunedSchedules::read("input"))) {
    tuned->attach(*module, "gfx942");
    fuzz::writeFile("input", tuned->toJSON());
    fuzz::require(!llvm::errorToBool(TunedSchedules::read("input").takeError()),
                  "the schedules cannot be read once they are written again");
  }
  return 0;
}
