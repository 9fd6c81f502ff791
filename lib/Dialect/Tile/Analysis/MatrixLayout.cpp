//===- MatrixLayout.cpp - How a contraction maps to instructions ----------===//

#include "ingot/Dialect/Tile/Analysis/MatrixLayout.h"
#include "llvm/Support/FormatVariadic.h"
#include <numeric>

using namespace mlir;
using namespace ingot;
using namespace ingot::tile;

FailureOr<MatrixPlan> MatrixPlan::get(ContractOp op, const Chip &chip) {
  MatrixPlan plan = {op.getOrigin().empty()
                         ? chip.getInstruction(op.getFactorType())
                         : chip.getShiftedInstruction(op.getFactorType()),
                     op.getType().getDimSize(0), op.getType().getDimSize(1),
                     op.getRhs().getType().getDimSize(1)};
  if (!plan.instruction)
    return op.emitOpError()
           << chip.name << " cannot contract " << op.getFactorType();

  int64_t waves = getWaveCount(op);
  std::optional<ArrayRef<int64_t>> wanted = op.getWaves();
  std::optional<MatrixPlan> best;
  std::string problem =
      llvm::formatv("its waves must multiply to the kernel's {0}", waves);
  // Each wave reads its rows and its columns, so a square share reads least.
  auto countReads = [](const MatrixPlan &plan) {
    return plan.rows / plan.rowWaves + plan.columns / plan.columnWaves;
  };
  for (plan.rowWaves = 1; plan.rowWaves <= waves; ++plan.rowWaves) {
    plan.columnWaves = waves / plan.rowWaves;
    if (waves % plan.rowWaves != 0 ||
        (wanted && *wanted != ArrayRef({plan.rowWaves, plan.columnWaves})))
      continue;
    problem = plan.findProblem();
    if (problem.empty() && (!best || countReads(plan) < countReads(*best)))
      best = plan;
  }
  if (!best)
    return op.emitOpError() << "does not fit " << chip.name << ": " << problem;
  return *best;
}

std::string MatrixPlan::findProblem() const {
  if (rowWaves % instruction->waves != 0)
    return llvm::formatv("the waves along m must be a multiple of {0}",
                         instruction->waves);
  int64_t depthStep =
      std::max(instruction->depth, chunkBytes / instruction->getElementBytes());
  for (auto [name, size, step] :
       {std::tuple('m', rows, instruction->rows * rowWaves),
        std::tuple('n', columns, instruction->columns * columnWaves),
        std::tuple('k', depth, depthStep)})
    if (size % step != 0)
      return llvm::formatv("the tile's {0} is {1}, expected a multiple of {2}",
                           name, size, step);
  if (instruction->maxColumns &&
      columns / columnWaves > instruction->maxColumns)
    return llvm::formatv("a wave can cover at most {0} along n",
                         instruction->maxColumns);
  return "";
}

Digits MatrixPlan::getWaveDigits() const {
  int64_t groups = rowWaves / instruction->waves;
  return {{0, instruction->waves, instruction->rows},
          {0, groups, rows / groups},
          {1, columnWaves, columns / columnWaves}};
}

Digits MatrixPlan::getColumnOrder(int64_t run) const {
  if (run == 1)
    return {{0, columns, 1}};

  // Renumber the column digits so that those in registers are the lowest.
  SmallVector<std::pair<int64_t, Digit>> byPosition;
  int64_t stride = 1;
  auto append = [&](int64_t position, int64_t size) {
    if (size > 1)
      byPosition.push_back({position, {0, size, stride}});
    stride *= size;
  };
  auto appendColumnDigits = [&](ArrayRef<Digit> digits) {
    for (const Digit &digit : digits)
      if (digit.dim == 1)
        append(digit.stride, digit.size);
  };
  appendColumnDigits(instruction->resultRegisters);
  append(instruction->columns,
         std::gcd(getColumnRepeats(), std::max<int64_t>(run / stride, 1)));
  appendColumnDigits(instruction->resultLanes);
  append(stride, columns / stride);

  llvm::sort(byPosition, llvm::less_first());
  return llvm::to_vector<4>(llvm::make_second_range(byPosition));
}

LayoutAttr MatrixPlan::getResultLayout(SwizzleAttr lhs, SwizzleAttr rhs) const {
  Digits registers = instruction->resultRegisters;
  registers.push_back({1, getColumnRepeats(), instruction->columns});
  registers.push_back(
      {0, getRowRepeats(), instruction->rows * instruction->waves});

  SmallVector<Digits, 3> parts = {registers, instruction->resultLanes,
                                  getWaveDigits()};
  for (Digits &digits : parts) {
    for (auto [dim, operand] : llvm::enumerate(std::array{lhs, rhs})) {
      if (operand.getTransposed())
        continue;
      FailureOr<Digits> renumbered = compose(digits, dim, operand.getRows());
      if (failed(renumbered))
        return {};
      digits = *renumbered;
    }
  }
  return LayoutAttr::get(lhs.getContext(), parts[0], parts[1], parts[2]);
}

static int64_t getPanel(SharedType type, int64_t length) {
  return std::gcd(length, lineBytes / getElementBytes(type));
}

SwizzleAttr ingot::tile::getOperandSwizzle(SharedType type,
                                           ArrayRef<Digit> rows) {
  return SwizzleAttr::get(type.getContext(), rows,
                          getPanel(type, type.getShape().back()),
                          /*transposed=*/false);
}

SwizzleAttr ingot::tile::getTransposedSwizzle(SharedType type,
                                              int64_t rowsRead) {
  return SwizzleAttr::get(type.getContext(),
                          Digit{0, type.getShape().back(), 1},
                          getPanel(type, rowsRead), /*transposed=*/true);
}

std::optional<unsigned> ingot::tile::findAsyncCopyDim(const Access &operand,
                                                      const Chip &chip) {
  const AsyncCopies &copies = chip.asyncCopies;
  if (copies.minBytes == 0 || operand.getTileShape().size() != 2 ||
      operand.getRootBytes() > copies.maxSourceBytes)
    return std::nullopt;
  int64_t elementBytes = getElementBytes(operand.getRoot().getType());
  unsigned dim = 1;
  if (elementBytes == copies.transposedElementBytes &&
      operand.getVectorWidth(0) > operand.getVectorWidth(1))
    dim = 0;
  int64_t width = operand.getVectorWidth(dim);
  if (width * elementBytes < copies.minBytes ||
      llvm::product_of(operand.getTileShape()) % (width * chip.waveSize) != 0)
    return std::nullopt;
  return dim;
}
