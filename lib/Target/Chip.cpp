//===- Chip.cpp - The table of supported chips ----------------------------===//

#include "ingot/Target/Chip.h"
#include "mlir/IR/Operation.h"

using namespace ingot;
using tile::Digit;
using Kind = MatrixInstruction::Kind;

// AMD's matrix instructions leave each lane with neighbouring values of their
// first operand's index. The right-hand side goes there, so that those are the
// result's columns, which are neighbours in memory.

static MatrixInstruction mfma(int64_t depth, int64_t throughput) {
  tile::Digits operand = {{0, 16, 1}, {1, 4, 1}};
  return {Kind::MFMA, 16,          16,
          depth,      {{1, 4, 1}}, {{0, 16, 1}, {1, 4, 4}},
          operand,    operand,     throughput};
}

static MatrixInstruction wmmaRDNA3() {
  tile::Digits operand = {{0, 16, 1}, Digit::replicated(2)};
  return {Kind::WMMA, 16,      16, 16, {{1, 8, 2}}, {{0, 16, 1}, {1, 2, 1}},
          operand,    operand, 512};
}

static MatrixInstruction wmmaRDNA4() {
  tile::Digits operand = {{0, 16, 1}, {1, 2, 1}};
  return {Kind::WMMA, 16,      16,  16, {{1, 8, 1}}, {{0, 16, 1}, {1, 2, 8}},
          operand,    operand, 1024};
}

static MatrixInstruction wgmma() {
  return {Kind::WGMMA,
          16,
          8,
          16,
          {{1, 2, 1}, {0, 2, 8}},
          {{1, 4, 2}, {0, 8, 1}},
          {},
          {},
          2048,
          4,
          256};
}

/// A wave of 32 lanes, each doing one scalar multiply-add.
static MatrixInstruction fma() {
  return {Kind::FMA,
          4,
          8,
          1,
          {},
          {{1, 8, 1}, {0, 4, 1}},
          {Digit::replicated(8), {0, 4, 1}},
          {{0, 8, 1}, Digit::replicated(4)},
          128};
}

static constexpr int64_t kib = 1024;

static Chip cdna(llvm::StringRef name, int64_t computeUnits,
                 double memoryBytesPerCycle, MatrixInstruction half) {
  return {.name = name,
          .vendor = Vendor::AMD,
          .waveSize = 64,
          .computeUnits = computeUnits,
          .threadRegisters = 512,
          .unitRegisters = 128 * kib,
          .workgroupSharedBytes = 64 * kib,
          .unitSharedBytes = 64 * kib,
          .bankPeriodBytes = 128,
          .cacheBytesPerCycle = 32,
          .memoryBytesPerCycle = memoryBytesPerCycle,
          .halfInstruction = std::move(half),
          .floatInstruction = mfma(4, 128)};
}

static Chip gfx950() {
  Chip chip = cdna("gfx950", 256, 11, mfma(32, 2048));
  chip.workgroupSharedBytes = chip.unitSharedBytes = 160 * kib;
  chip.bankPeriodBytes = 256;
  // Earlier chips copy only 4 bytes a lane, which is slower than registers.
  chip.asyncCopies = {16, INT32_MAX};
  return chip;
}

/// A compute unit here is a workgroup processor, which has four SIMDs.
static Chip rdna(llvm::StringRef name, int64_t computeUnits,
                 int64_t unitRegisters, double memoryBytesPerCycle,
                 MatrixInstruction half) {
  return {.name = name,
          .vendor = Vendor::AMD,
          .waveSize = 32,
          .computeUnits = computeUnits,
          .threadRegisters = 256,
          .unitRegisters = unitRegisters,
          .workgroupSharedBytes = 64 * kib,
          .unitSharedBytes = 128 * kib,
          .bankPeriodBytes = 128,
          .cacheBytesPerCycle = 32,
          .memoryBytesPerCycle = memoryBytesPerCycle,
          .halfInstruction = std::move(half),
          .floatInstruction = fma()};
}

static Chip hopper() {
  return {.name = "sm_90a",
          .vendor = Vendor::NVIDIA,
          .waveSize = 32,
          .computeUnits = 132,
          .threadRegisters = 255,
          .unitRegisters = 64 * kib,
          .workgroupSharedBytes = 227 * kib,
          .unitSharedBytes = 228 * kib,
          .bankPeriodBytes = 128,
          .cacheBytesPerCycle = 40,
          .memoryBytesPerCycle = 12,
          .halfInstruction = wgmma(),
          .floatInstruction = fma(),
          .asyncCopies = {4}};
}

llvm::ArrayRef<Chip> ingot::getChips() {
  static const Chip chips[] = {cdna("gfx90a", 104, 8, mfma(16, 512)),
                               cdna("gfx942", 304, 7, mfma(16, 1024)),
                               gfx950(),
                               rdna("gfx1100", 48, 192 * kib, 8, wmmaRDNA3()),
                               rdna("gfx1101", 30, 192 * kib, 8, wmmaRDNA3()),
                               rdna("gfx1102", 16, 128 * kib, 7, wmmaRDNA3()),
                               rdna("gfx1150", 8, 128 * kib, 4, wmmaRDNA3()),
                               rdna("gfx1151", 20, 192 * kib, 4, wmmaRDNA3()),
                               rdna("gfx1152", 4, 128 * kib, 8, wmmaRDNA3()),
                               rdna("gfx1153", 2, 128 * kib, 16, wmmaRDNA3()),
                               rdna("gfx1200", 16, 192 * kib, 7, wmmaRDNA4()),
                               rdna("gfx1201", 32, 192 * kib, 7, wmmaRDNA4()),
                               hopper()};
  return chips;
}

const Chip *ingot::lookupChip(llvm::StringRef name) {
  for (const Chip &chip : getChips())
    if (chip.name == name)
      return &chip;
  return nullptr;
}

const Chip *ingot::lookupChip(llvm::StringRef name, mlir::Operation *op) {
  const Chip *chip = lookupChip(name);
  if (!chip)
    mlir::emitError(op->getLoc()) << "unknown chip '" << name << "'";
  return chip;
}

const MatrixInstruction *Chip::getInstruction(mlir::Type elementType) const {
  if (elementType.isF16() || elementType.isBF16())
    return &halfInstruction;
  return elementType.isF32() ? &floatInstruction : nullptr;
}

int64_t MatrixInstruction::getDepthShares() const {
  int64_t shares = 1;
  for (const Digit &digit : lhsLanes)
    if (digit.dim == 1)
      shares *= digit.size;
  return shares;
}
