//===- Peepholes.cpp - Rewrites that save instructions on AMD chips -------===//

#include "Peepholes.h"

#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/AMDGPU/Utils/Chipset.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

/// A maximum that passes NaN on takes three instructions on a chip without one
/// for it. Against a constant, as in ReLU, a comparison and a selection do.
static void simplifyMaxima(Operation *root) {
  root->walk([](arith::MaximumFOp op) {
    APFloat floor(0.0);
    if (!matchPattern(op.getRhs(), m_ConstantFloat(&floor)) || floor.isNaN() ||
        floor.isNegZero())
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value isBelow = arith::CmpFOp::create(b, arith::CmpFPredicate::OLE,
                                          op.getLhs(), op.getRhs());
    op.replaceAllUsesWith(
        arith::SelectOp::create(b, isBelow, op.getRhs(), op.getLhs())
            .getResult());
    op.erase();
  });
}

/// A loop of one or two products spends much of its time setting itself up and
/// clearing accumulators, for which a first MFMA can take a constant.
static void unrollShortProducts(Operation *root) {
  root->walk([](scf::ForOp loop) {
    std::optional<APInt> count = loop.getStaticTripCount();
    if (count && count->ule(2) && !loop.getOps<amdgpu::MFMAOp>().empty())
      (void)loopUnrollFull(loop);
  });
}

/// CDNA adds two neighbouring f32 at once, and MFMAs leave such neighbours.
static void pairAdditions(Operation *root) {
  root->walk([](vector::ToElementsOp split) {
    auto getAddition = [&](unsigned index) -> arith::AddFOp {
      Value element = split.getResult(index);
      auto add = element.hasOneUse()
                     ? dyn_cast<arith::AddFOp>(*element.user_begin())
                     : nullptr;
      return add && add.getLhs() == element ? add : nullptr;
    };
    if (!split.getSource().getType().getElementType().isF32() ||
        !isa_and_present<amdgpu::MFMAOp, scf::ForOp>(
            split.getSource().getDefiningOp()))
      return;
    for (unsigned index = 0; index + 1 < split.getNumResults(); index += 2) {
      arith::AddFOp low = getAddition(index), high = getAddition(index + 1);
      if (!low || !high || low->getBlock() != high->getBlock() ||
          !low->isBeforeInBlock(high) ||
          llvm::any_of(low->getUsers(), [&](Operation *user) {
            return user->getBlock() != high->getBlock() ||
                   !high->isBeforeInBlock(user);
          }))
        continue;
      ImplicitLocOpBuilder b(high.getLoc(), high);
      auto pair = [&](Value first, Value second) {
        return vector::FromElementsOp::create(
            b, VectorType::get(2, b.getF32Type()), ValueRange{first, second});
      };
      Value lhs = pair(low.getLhs(), high.getLhs());
      auto sums = vector::ToElementsOp::create(
          b, arith::AddFOp::create(b, lhs, pair(low.getRhs(), high.getRhs())));
      low.replaceAllUsesWith(sums.getResult(0));
      high.replaceAllUsesWith(sums.getResult(1));
    }
  });
}

void ingot::applyAMDPeepholes(Operation *root, const Chip &chip) {
  if (chip.waveSize == 64)
    pairAdditions(root);
  unrollShortProducts(root);
  amdgpu::Chipset chipset = *amdgpu::Chipset::parse(chip.name);
  if (chipset.majorVersion < 12 && chipset != amdgpu::Chipset(9, 5, 0))
    simplifyMaxima(root);
}
