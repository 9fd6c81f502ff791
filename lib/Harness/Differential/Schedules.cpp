//===- Schedules.cpp - Draws schedules that a chip can run ----------------===//

#include "Generator.h"
#include "ingot/Conversion/CostModel.h"
#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"

namespace ingot::harness {

static std::string drawFields(Draws &draws) {
  const std::pair<StringRef, SmallVector<int>> choices[] = {
      {"tile_m", {16, 32, 48, 64, 96, 128, 192, 256}},
      {"tile_n", {8, 16, 24, 32, 48, 64, 96, 128, 256}},
      {"tile_k", {8, 16, 32, 48, 64, 96, 128}},
      {"waves_m", {1, 2, 3, 4, 8}},
      {"waves_n", {1, 2, 3, 4}},
      {"stages", {1, 2, 3, 4, 6}},
      {"split_k", {1, 2, 3, 7}}};
  SmallVector<std::string> fields;
  while (fields.empty())
    for (const auto &[name, values] : choices)
      if (draws.chance(50))
        fields.push_back(llvm::formatv("{0} = {1}", name, draws.oneOf(values)));
  return llvm::join(fields, ", ");
}

std::string drawSchedule(Draws &draws, const Chip &chip, ElementType type) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<IngotDialect>();
  mlir::Type element = mlir::parseType(getName(type), &context);
  // The problem that takes the most shared memory. A chip that lacks an 8-bit
  // float multiplies it in f16.
  LoadTraits operand = {{1, 8}, {64, 1}, 1, 1, 1 << 20};
  ContractionTraits problem = {.batch = 1,
                               .m = 4096,
                               .n = 4096,
                               .k = 4096,
                               .elementType =
                                   chip.getInstruction(element)
                                       ? element
                                       : mlir::Float16Type::get(&context),
                               .operands = {operand, operand},
                               .resultBytes = 8,
                               .stagesResult = true,
                               .depthVaries = true};
  for (;;) {
    std::string fields = drawFields(draws);
    auto wanted = cast<ScheduleAttr>(
        mlir::parseAttribute("#ingot.schedule<" + fields + ">", &context));
    if (llvm::expectedToOptional(chooseSchedule(problem, chip, wanted)))
      return fields;
  }
}

} // namespace ingot::harness
