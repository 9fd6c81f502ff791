//===- Chip.cpp - The table of supported chips ----------------------------===//

#include "ingot/Target/Chip.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

using namespace ingot;
using tile::Digit;
using Kind = MatrixInstruction::Kind;
using Instructions = std::vector<MatrixInstruction>;
using enum MatrixInstruction::Factors;

// AMD's matrix instructions leave each lane with neighbouring values of their
// first operand's index. The right-hand side goes there, so that those are the
// result's columns, which are neighbours in memory.

static MatrixInstruction mfma(MatrixInstruction::Factors factors, int64_t depth,
                              int64_t throughput) {
  return {.kind = Kind::MFMA,
          .factors = factors,
          .rows = 16,
          .columns = 16,
          .depth = depth,
          .resultRegisters = {{1, 4, 1}},
          .resultLanes = {{0, 16, 1}, {1, 4, 4}},
          .lhsLanes = {{0, 16, 1}, {1, 4, 1}},
          .rhsLanes = {{0, 16, 1}, {1, 4, 1}},
          .throughput = throughput};
}

/// LDS serves 4 lanes of one share of the depth with the next 4 of another.
/// Even and odd rows, two chunks apart, miss each other's banks wherever they
/// start.
static Instructions shift(Instructions mfmas) {
  for (MatrixInstruction &mfma : mfmas) {
    mfma.resultLanes = {{0, 4, 2}, {0, 2, 1}, {0, 2, 8}, {1, 4, 4}};
    mfma.lhsLanes = {{0, 4, 2}, {0, 2, 1}, {0, 2, 8}, {1, 2, 2}, {1, 2, 1}};
    mfma.rhsLanes = {{0, 16, 1}, {1, 2, 2}, {1, 2, 1}};
  }
  return mfmas;
}

static MatrixInstruction wmma4(MatrixInstruction::Factors factors,
                               int64_t throughput) {
  return {.kind = Kind::WMMA,
          .factors = factors,
          .rows = 16,
          .columns = 16,
          .depth = 16,
          .resultRegisters = {{1, 8, 1}},
          .resultLanes = {{0, 16, 1}, {1, 2, 8}},
          .lhsLanes = {{0, 16, 1}, {1, 2, 1}},
          .rhsLanes = {{0, 16, 1}, {1, 2, 1}},
          .throughput = throughput};
}

/// On RDNA 3 both halves of a wave supply the whole operands.
static MatrixInstruction wmma3(MatrixInstruction::Factors factors) {
  MatrixInstruction wmma = wmma4(factors, 512);
  wmma.resultRegisters = {{1, 8, 2}};
  wmma.resultLanes = {{0, 16, 1}, {1, 2, 1}};
  wmma.lhsLanes = wmma.rhsLanes = {{0, 16, 1}, Digit::replicated(2)};
  return wmma;
}

static MatrixInstruction wgmma(MatrixInstruction::Factors factors,
                               int64_t depth) {
  return {.kind = Kind::WGMMA,
          .factors = factors,
          .rows = 16,
          .columns = 8,
          .depth = depth,
          .resultRegisters = {{1, 2, 1}, {0, 2, 8}},
          .resultLanes = {{1, 4, 2}, {0, 8, 1}},
          .throughput = 128 * depth,
          .waves = 4,
          .maxColumns = 256};
}

/// A wave of 32 lanes, each doing one scalar multiply-add.
static MatrixInstruction fma() {
  return {.kind = Kind::FMA,
          .factors = F32,
          .rows = 4,
          .columns = 8,
          .depth = 1,
          .resultLanes = {{1, 8, 1}, {0, 4, 1}},
          .lhsLanes = {Digit::replicated(8), {0, 4, 1}},
          .rhsLanes = {{0, 8, 1}, Digit::replicated(4)},
          .throughput = 128};
}

/// The same with a row for each lane, so that they all read one right-hand
/// side.
static MatrixInstruction columnFma() {
  MatrixInstruction column = fma();
  column.rows = 32;
  column.columns = 1;
  column.resultLanes = column.lhsLanes = {{0, 32, 1}};
  column.rhsLanes = {Digit::replicated(32)};
  return column;
}

static MatrixInstruction mma() {
  return {.kind = Kind::MMA,
          .factors = Half,
          .rows = 16,
          .columns = 8,
          .depth = 16,
          .resultRegisters = {{1, 2, 1}, {0, 2, 8}},
          .resultLanes = {{1, 4, 2}, {0, 8, 1}},
          .lhsLanes = {{1, 4, 1}, {0, 8, 1}},
          .rhsLanes = {{1, 4, 1}, {0, 8, 1}},
          .lhsRegisters = {{1, 2, 1}, {0, 2, 8}, {1, 2, 2}},
          .throughput = 1300};
}

static constexpr int64_t kib = 1024;

static Chip cdna(llvm::StringRef name, int64_t computeUnits,
                 double memoryBytesPerCycle, const Instructions &instructions) {
  return {.name = name,
          .vendor = Vendor::AMD,
          .waveSize = 64,
          .computeUnits = computeUnits,
          .threadRegisters = 512,
          .unitRegisters = 128 * kib,
          .workgroupSharedBytes = 64 * kib,
          .unitSharedBytes = 64 * kib,

          .cacheBytesPerCycle = 32,
          .memoryBytesPerCycle = memoryBytesPerCycle,
          .instructions = instructions,
          .shiftedInstructions = shift(instructions)};
}

static Chip gfx942() {
  Chip chip = cdna("gfx942", 304, 7,
                   {mfma(F32, 4, 128), mfma(Half, 16, 1024), mfma(I8, 32, 2048),
                    mfma(FP8FNUZ, 32, 2048)});
  chip.dies = 8;
  return chip;
}

static Chip gfx950() {
  Chip chip = cdna("gfx950", 256, 11,
                   {mfma(F32, 4, 128), mfma(Half, 32, 2048), mfma(I8, 64, 4096),
                    mfma(FP8, 32, 2048)});
  chip.workgroupSharedBytes = chip.unitSharedBytes = 160 * kib;
  // Its LDS has twice the banks, and groups the lanes otherwise.
  chip.shiftedInstructions.clear();
  chip.dies = 8;

  // Earlier chips copy only 4 bytes a lane, which is slower than registers.
  chip.asyncCopies = {16, INT32_MAX};
  return chip;
}

/// A compute unit here is a workgroup processor, which has four SIMDs.
static Chip rdna(llvm::StringRef name, int64_t computeUnits,
                 int64_t unitRegisters, double memoryBytesPerCycle,
                 Instructions instructions) {
  return {.name = name,
          .vendor = Vendor::AMD,
          .waveSize = 32,
          .computeUnits = computeUnits,
          .threadRegisters = 256,
          .unitRegisters = unitRegisters,
          .workgroupSharedBytes = 64 * kib,
          .unitSharedBytes = 128 * kib,

          .cacheBytesPerCycle = 32,
          .memoryBytesPerCycle = memoryBytesPerCycle,
          .instructions = std::move(instructions),
          .dotInstructions = {columnFma()}};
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
          .reservedSharedBytes = kib,

          .cacheBytesPerCycle = 55,
          .memoryBytesPerCycle = 11,
          // The unit's 8-bit float products do not accumulate in full f32.
          .instructions = {fma(), wgmma(Half, 16), wgmma(I8, 32)},
          .dotInstructions = {columnFma(), mma()},
          .asyncCopies = {.minBytes = 4,
                          .countsGroups = true,
                          .transposedElementBytes = 2},
          .maxClusterSize = 16,
          .largestClusters = 7,
          .startsKernelsEarly = true};
}

llvm::ArrayRef<Chip> ingot::getChips() {
  static const Instructions rdna3 = {fma(), wmma3(Half), wmma3(I8)};
  static const Instructions rdna4 = {fma(), wmma4(Half, 1024), wmma4(I8, 2048),
                                     wmma4(FP8, 2048)};
  static const Chip chips[] = {
      cdna("gfx90a", 104, 8,
           {mfma(F32, 4, 128), mfma(Half, 16, 512), mfma(I8, 16, 512)}),
      gfx942(),
      gfx950(),
      rdna("gfx1100", 48, 192 * kib, 8, rdna3),
      rdna("gfx1101", 30, 192 * kib, 8, rdna3),
      rdna("gfx1102", 16, 128 * kib, 7, rdna3),
      rdna("gfx1150", 8, 128 * kib, 4, rdna3),
      rdna("gfx1151", 20, 192 * kib, 4, rdna3),
      rdna("gfx1152", 4, 128 * kib, 8, rdna3),
      rdna("gfx1153", 1, 128 * kib, 16, rdna3),
      rdna("gfx1200", 16, 192 * kib, 7, rdna4),
      rdna("gfx1201", 32, 192 * kib, 7, rdna4),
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

static bool multiplies(const MatrixInstruction &instruction, mlir::Type type) {
  switch (instruction.factors) {
  case F32:
    return type.isF32();
  case Half:
    return type.isF16() || type.isBF16();
  case I8:
    return type.isSignlessInteger(8);
  case FP8:
    return llvm::isa<mlir::Float8E4M3FNType, mlir::Float8E5M2Type>(type);
  case FP8FNUZ:
    return llvm::isa<mlir::Float8E4M3FNUZType, mlir::Float8E5M2FNUZType>(type);
  }
  llvm_unreachable("unknown factors");
}

const MatrixInstruction *Chip::getInstruction(mlir::Type elementType) const {
  for (const MatrixInstruction &instruction : instructions)
    if (multiplies(instruction, elementType))
      return &instruction;
  return nullptr;
}

const MatrixInstruction *
Chip::getShiftedInstruction(mlir::Type elementType) const {
  for (const MatrixInstruction &instruction : shiftedInstructions)
    if (multiplies(instruction, elementType))
      return &instruction;
  return getInstruction(elementType);
}

const MatrixInstruction *Chip::getDotInstruction(mlir::Type elementType) const {
  for (const MatrixInstruction &instruction :
       llvm::concat<const MatrixInstruction>(dotInstructions, instructions))
    if (multiplies(instruction, elementType) && !instruction.isAsync())
      return &instruction;
  return nullptr;
}

int64_t MatrixInstruction::getDepthShares() const {
  int64_t shares = 1;
  for (const Digit &digit : lhsLanes)
    if (digit.dim == 1)
      shares *= digit.size;
  return shares;
}
