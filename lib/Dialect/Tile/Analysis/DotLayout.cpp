//===- DotLayout.cpp - Where tile.dot needs its operands ------------------===//

#include "ingot/Dialect/Tile/Analysis/DotLayout.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::tile;

FailureOr<DotPlan> DotPlan::get(DotOp op, const Chip &chip) {
  RankedTensorType lhs = op.getLhs().getType(), rhs = op.getRhs().getType();
  int64_t waves = getWaveCount(op), slices = lhs.getDimSize(0);
  DotPlan plan = {chip.getDotInstruction(lhs.getElementType()), waves / slices};
  if (!plan.instruction || getElementBytes(lhs) < 2)
    return op.emitOpError()
           << chip.name << " cannot multiply " << lhs.getElementType();
  if (waves % slices != 0)
    return op.emitOpError() << "slices must divide the " << waves << " waves";
  for (auto [name, size, step] :
       {std::tuple("m", lhs.getDimSize(1),
                   plan.instruction->rows * plan.rowWaves),
        std::tuple("n", rhs.getDimSize(1), plan.instruction->columns),
        std::tuple("the left depth", lhs.getDimSize(2), plan.getDepthStep()),
        std::tuple("the right depth", rhs.getDimSize(2), plan.getDepthStep()),
        std::tuple("the start", int64_t(op.getStart()), plan.getDepthStep())})
    if (size % step != 0)
      return op.emitOpError()
             << "does not fit " << chip.name << ": " << name << " is " << size
             << ", expected a multiple of " << step;
  return plan;
}

int64_t DotPlan::getBlockDepth() const {
  const Digit &lowest = instruction->rhsLanes.front();
  return getRun() * (lowest.dim == 1 ? lowest.size : 1);
}

/// Moves an instruction's digits past the dimension of the slices.
static Digits afterSlices(ArrayRef<Digit> digits, int64_t scaleOfLast = 1) {
  return llvm::map_to_vector<4>(digits, [&](Digit digit) {
    if (digit.stride == 0)
      return digit;
    return Digit{digit.dim + 1, digit.size,
                 digit.stride * (digit.dim == 1 ? scaleOfLast : 1)};
  });
}

LayoutAttr DotPlan::getLayout(OpOperand &operand) const {
  enum Role { Lhs, Rhs, Sum };
  unsigned role = operand.getOperandNumber();
  ArrayRef<int64_t> shape =
      cast<ShapedType>(operand.get().getType()).getShape();

  Digits registers, lanes;
  if (role == Sum) {
    registers = afterSlices(instruction->resultRegisters);
    registers.push_back(
        {2, shape[2] / instruction->columns, instruction->columns});
    lanes = afterSlices(instruction->resultLanes);
  } else {
    registers = {{2, getLaneDepth(), 1}};
    if (role == Lhs && !instruction->lhsRegisters.empty())
      registers = afterSlices(instruction->lhsRegisters);
    registers.push_back({2, getRun() / getLaneDepth(), getLaneDepth()});
    registers.push_back({2, shape[2] / getDepthStep(), getDepthStep()});
    lanes = afterSlices(
        role == Lhs ? instruction->lhsLanes : instruction->rhsLanes, getRun());
  }

  int64_t rows = role == Rhs ? shape[1] : shape[1] / rowWaves;
  int64_t step = role == Rhs ? instruction->columns : instruction->rows;
  registers.push_back({1, rows / step, step});
  Digits waves = {role == Rhs ? Digit::replicated(rowWaves)
                              : Digit{1, rowWaves, rows},
                  {0, shape[0], 1}};
  for (Digits *digits : {&registers, &waves})
    llvm::erase_if(*digits, [](Digit digit) { return digit.size == 1; });
  return LayoutAttr::get(operand.get().getContext(), registers, lanes, waves);
}
