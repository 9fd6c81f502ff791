//===- SamplePackage.h - A package that uses every part of the format -----===//

#ifndef INGOT_TEST_UNIT_PACKAGE_SAMPLEPACKAGE_H
#define INGOT_TEST_UNIT_PACKAGE_SAMPLEPACKAGE_H

#include "ingot/Package/Package.h"

#include <gtest/gtest.h>

namespace ingot::package::sample {

constexpr int64_t width = 4;
constexpr int64_t maxRows = 1000;
constexpr int64_t maxRowsThatAdd = 20;
inline constexpr uint8_t unusedConstant[3] = {1, 2, 3};
inline constexpr float bias[width] = {10, 20, 30, 40};

inline Terms scaleRows(int64_t factor, int64_t offset = 0) {
  return makeBinary(Op::Add,
                    makeBinary(Op::Mul, makeSize(0), makeConstant(factor)),
                    makeConstant(offset));
}

inline OperandT makeOperand(OperandKind kind, uint32_t index) {
  return {.kind = kind, .index = index};
}

/// Launches a kernel of Runtime/Kernels.cl on `count` elements.
inline LaunchT makeLaunch(uint32_t kernel, std::vector<OperandT> operands,
                          const Terms &count) {
  operands.push_back({.kind = OperandKind::Scalar, .value = count});
  ExprT one{.terms = makeConstant(1)};
  return {.kernel = kernel,
          .grid = {{.terms = makeBinary(Op::CeilDiv, count, makeConstant(64))},
                   one,
                   one},
          .operands = std::move(operands)};
}

inline TargetT makeTarget(std::string chip, std::vector<uint8_t> code) {
  TargetT target{.chip = std::move(chip),
                 .modules = {{.code = std::move(code)}}};
  enum : uint32_t { Add, Subtract, Multiply, StoreCount };
  for (const char *name : {"add", "subtract", "multiply", "storeCount"})
    target.kernels.push_back({.name = name, .block = {64, 1, 1}});

  OperandT x = makeOperand(OperandKind::Argument, 0);
  OperandT scale = makeOperand(OperandKind::Argument, 1);
  OperandT y = makeOperand(OperandKind::Result, 0);
  OperandT offset = makeOperand(OperandKind::Constant, 1);
  OperandT doubled = makeOperand(OperandKind::Prepared, 0);
  OperandT product = makeOperand(OperandKind::Workspace, 0);
  Terms count = scaleRows(width);
  PlanT affine{.prepareLaunches = {makeLaunch(Add, {scale, scale, doubled},
                                              makeConstant(width))},
               .launches = {makeLaunch(Multiply, {x, doubled, product}, count),
                            makeLaunch(Add, {product, offset, y}, count),
                            makeLaunch(Subtract, {product, offset, y}, count)},
               .prepared = {{.offset = makeConstant(0),
                             .bytes = makeConstant(width * sizeof(float))}},
               .workspace = {{.offset = makeConstant(32),
                              .bytes = scaleRows(width * sizeof(float))}}};
  affine.launches[1].guards = {{.terms = scaleRows(-1, maxRowsThatAdd)}};
  affine.launches[2].guards = {{.terms = scaleRows(1, -maxRowsThatAdd - 1)}};
  affine.launches[1].dependencies = affine.launches[2].dependencies = {0};

  PlanT units{.launches = {makeLaunch(StoreCount, {y}, makeComputeUnits())}};
  target.plans = {affine, units};
  return target;
}

/// `affine(x, scale)` is x * 2 * scale, plus `bias` up to `maxRowsThatAdd` rows
/// and minus it above. `units()` gives the device's compute units.
inline Package makePackage(std::vector<TargetT> targets = {
                               makeTarget("gfx942", {1, 2, 3})}) {
  ExprT rows{.terms = makeSize(0)}, columns{.terms = makeConstant(width)};
  FunctionT affine{
      .name = "affine",
      .sizes = {{.name = "rows", .min = 0, .max = maxRows}},
      .arguments = {{.name = "x", .shape = {rows, columns}},
                    {.name = "scale", .shape = {columns}, .immutable = true}},
      .results = {{.name = "y", .shape = {rows, columns}}}};
  FunctionT units{.name = "units", .results = {{.type = ElementType::I64}}};
  return {{.functions = {affine, units}, .targets = std::move(targets)},
          {unusedConstant,
           {reinterpret_cast<const uint8_t *>(bias), sizeof(bias)}}};
}

inline std::vector<uint8_t> serialize(const Package &package) {
  std::vector<uint8_t> file;
  EXPECT_EQ(writePackage(package, file).getMessage(), "");
  return file;
}

} // namespace ingot::package::sample

#endif // INGOT_TEST_UNIT_PACKAGE_SAMPLEPACKAGE_H
