//===- IndexEmitter.cpp - Turns IndexExprs into integer arithmetic --------===//

#include "IndexEmitter.h"
#include "ingot/Target/VendorLowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::tile;

unsigned IndexEmitter::getWidth(ArrayRef<IndexExpr> exprs) {
  auto fits = [](const IndexExpr &expr) {
    return expr.getRange().fits32Bits();
  };
  return llvm::all_of(exprs, fits) ? 32 : 64;
}

Value IndexEmitter::emit(const IndexExpr &expr, unsigned bits) {
  if (auto known = emitted.find({expr, bits}); known != emitted.end())
    return known->second;
  Value value = emitSum(expr, bits);
  return emitted[{expr, bits}] = value;
}

Value IndexEmitter::emitSum(const IndexExpr &expr, unsigned bits) {
  using Term = IndexExpr::Term;
  ArrayRef<Term> terms = expr.getTerms();
  if (terms.empty())
    return createInteger(builder, expr.getConstant(), bits);
  if (terms.size() == 1 && expr.getConstant() == 0) {
    auto [atom, coefficient] = terms.front();
    if (coefficient == 1)
      return emitAtom(atom, bits);
    return arith::MulIOp::create(builder, emit(IndexExpr(atom), bits),
                                 createInteger(builder, coefficient, bits));
  }

  // Split off what is added last: the innermost loop's terms, and within a
  // loop those that vary by lane. The constant goes with the outermost terms.
  auto getRank = [](Term term) {
    return std::pair(term.atom->loopDepth, term.atom->variesByLane);
  };
  auto highest = getRank(std::ranges::max(terms, {}, getRank));
  IndexExpr last =
      expr.filter([&](Term term) { return getRank(term) == highest; });
  bool isOneLoop = (expr - last).isConstant() ? highest.first == 0
                                              : expr.getLoopDepth() == 0;
  if (expr.getConstant() != 0 && isOneLoop)
    last = expr.getConstant();
  else if (last == expr)
    last = IndexExpr(terms.back().atom) * terms.back().coefficient;
  Value rest = emit(expr - last, bits);
  return arith::AddIOp::create(builder, rest, emit(last, bits));
}

Value IndexEmitter::resize(Value value, unsigned bits, bool isSigned) {
  Type type = builder.getIntegerType(bits);
  if (value.getType() == type)
    return value;
  if (value.getType().isIndex())
    return builder.createOrFold<arith::IndexCastOp>(type, value);
  if (bits == 32)
    return arith::TruncIOp::create(builder, type, value);
  if (isSigned)
    return arith::ExtSIOp::create(builder, type, value);
  return arith::ExtUIOp::create(builder, type, value);
}

Value IndexEmitter::emitAtom(const Atom *atom, unsigned bits) {
  const IndexExpr &lhs = atom->lhs, &rhs = atom->rhs;
  bool isSigned = atom->range.min < 0;
  if (atom->kind == Atom::Kind::Variable)
    return resize(getVariable(atom), bits, isSigned);
  if (unsigned own = getWidth({IndexExpr(atom), lhs, rhs}); own != bits)
    return resize(emit(IndexExpr(atom), own), bits, isSigned);
  if (atom->kind == Atom::Kind::Div)
    return emitDivision(lhs, rhs, bits);

  Value first = emit(lhs, bits);
  if (atom->kind == Atom::Kind::Mul)
    return arith::MulIOp::create(builder, first, emit(rhs, bits));
  if (atom->kind == Atom::Kind::Xor)
    return arith::XOrIOp::create(builder, first, emit(rhs, bits));
  if (rhs.isConstant() && llvm::isPowerOf2_64(rhs.getConstant()))
    return arith::AndIOp::create(builder, first, emit(rhs - 1, bits));
  Value quotient = emit(lhs / rhs, bits);
  return arith::SubIOp::create(
      builder, first,
      arith::MulIOp::create(builder, quotient, emit(rhs, bits)));
}

Value IndexEmitter::emitDivision(const IndexExpr &dividend,
                                 const IndexExpr &divisor, unsigned bits) {
  Interval range = dividend.getRange();
  Value value = emit(dividend, bits);
  // An empty view divides by zero, for an address that it then masks.
  auto emitDivisor = [&]() -> Value {
    Value emitted = emit(divisor, bits);
    if (divisor.getRange().min > 0)
      return emitted;
    return arith::MaxSIOp::create(builder, emitted, emit(1, bits));
  };
  if (range.min < 0) {
    // Signed division rounds towards zero, so bias negative values.
    Value isNegative = arith::CmpIOp::create(builder, arith::CmpIPredicate::slt,
                                             value, emit(0, bits));
    Value biased = arith::SelectOp::create(
        builder, isNegative, emit(dividend - divisor + 1, bits), value);
    return arith::DivSIOp::create(builder, biased, emitDivisor());
  }

  // For a small dividend a short reciprocal is exact. LLVM, which does not know
  // the range, would use the slower multiplication that yields the high word.
  for (int64_t shift = 1; divisor.isConstant() && bits == 32 && shift < 32;
       ++shift) {
    int64_t scale = int64_t(1) << shift;
    int64_t reciprocal = llvm::divideCeil(scale, divisor.getConstant());
    int64_t excess = reciprocal * divisor.getConstant() - scale;
    if (excess * range.max < scale && reciprocal * range.max <= INT32_MAX)
      return arith::ShRUIOp::create(
          builder,
          builder.createOrFold<arith::MulIOp>(value, emit(reciprocal, bits)),
          emit(shift, bits));
  }
  return arith::DivUIOp::create(builder, value, emitDivisor());
}

Value IndexEmitter::emitMask(ArrayRef<Bound> bounds) {
  SmallVector<Bound> ordered(bounds);
  std::ranges::sort(ordered, {}, [](const Bound &bound) {
    return std::pair(bound.value.getLoopDepth(), bound);
  });
  Value mask;
  for (const auto &[value, limit] : ordered) {
    // As an unsigned number, a negative value is above any limit.
    unsigned bits = getWidth({value, limit});
    Value checked = emit(value, bits);
    Value holds = arith::CmpIOp::create(builder, arith::CmpIPredicate::ult,
                                        checked, emit(limit, bits));
    mask = mask ? arith::AndIOp::create(builder, mask, holds) : holds;
  }
  return mask;
}

Value IndexEmitter::emitTabulatedMask(SmallVectorImpl<Bound> &bounds,
                                      Operation *loop) {
  constexpr int64_t tableBits = 32;
  /// A bound, whose step is one digit of the position in the table.
  struct Digit {
    Bound atFirstStep;
    int64_t steps, stride;
  };
  SmallVector<Digit> digits;
  SmallVector<Bound> others;
  IndexExpr position;
  int64_t positions = 1;
  for (const Bound &bound : bounds) {
    IndexExpr moving = bound.value.filter(
        [](IndexExpr::Term term) { return term.atom->loopDepth > 0; });
    auto [least, greatest] = moving.getRange();
    if (moving.variesByLane() || bound.limit.getLoopDepth() > 0 ||
        getWidth({moving, bound.value}) > 32 ||
        (greatest - least + 1) * positions > tableBits) {
      others.push_back(bound);
      continue;
    }
    digits.push_back({{bound.value - moving + least, bound.limit},
                      greatest - least + 1,
                      positions});
    position += (moving - least) * positions;
    positions *= digits.back().steps;
  }
  if (positions == 1)
    return nullptr;
  bounds.assign(others);

  Value table;
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(loop);
    IndexEmitter hoisted(builder, getVariable);
    Value zero = table = createInteger(builder, 0);
    for (const auto &[atFirstStep, steps, stride] : digits) {
      for (int64_t step = 0; step < steps; ++step) {
        Bound bound = {atFirstStep.value + step, atFirstStep.limit};
        if (bound.alwaysHolds())
          continue;
        uint32_t bits = 0;
        for (int64_t bit = 0; bit < positions; ++bit)
          bits |= uint32_t(bit / stride % steps == step)
                  << (tableBits - 1 - bit);
        table = builder.createOrFold<arith::OrIOp>(
            table,
            arith::SelectOp::create(builder, hoisted.emitMask(bound), zero,
                                    createInteger(builder, int32_t(bits))));
      }
    }
  }
  return arith::ShLIOp::create(builder, table, emit(position, 32));
}
