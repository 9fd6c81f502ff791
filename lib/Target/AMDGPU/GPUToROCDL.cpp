//===- GPUToROCDL.cpp - Lowers kernels to the rocdl and llvm dialects -----===//

#include "../CommonLowering.h"
#include "ingot/Target/Chip.h"
#include "ingot/Target/Kernel.h"
#include "ingot/Target/Passes.h"

#include "mlir/Conversion/AMDGPUToROCDL/AMDGPUToROCDL.h"
#include "mlir/Conversion/GPUToROCDL/GPUToROCDLPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/AMDGPU/Utils/Chipset.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

namespace ingot {
#define GEN_PASS_DEF_CONVERTGPUTOROCDLPASS
#include "ingot/Target/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Returns the number of workgroups along `axis`. Upstream reads it from hidden
/// arguments, whose layout changes with the code object version. The dispatch
/// packet is the same in all of them, and holds the grid in threads.
static Value createGridDim(ImplicitLocOpBuilder &b, unsigned axis,
                           int32_t blockDim) {
  constexpr unsigned constantAddressSpace = 4;
  constexpr int32_t gridSizeWord = 3; // In hsa_kernel_dispatch_packet_t.
  Type pointer =
      LLVM::LLVMPointerType::get(b.getContext(), constantAddressSpace);
  Type i32 = b.getI32Type();
  Value packet =
      LLVM::CallIntrinsicOp::create(
          b, pointer, b.getStringAttr("llvm.amdgcn.dispatch.ptr"), ValueRange())
          .getResult(0);
  Value address = LLVM::GEPOp::create(
      b, pointer, i32, packet,
      LLVM::GEPArg(gridSizeWord + static_cast<int32_t>(axis)));
  Value groups =
      arith::DivUIOp::create(b, LLVM::LoadOp::create(b, i32, address),
                             arith::ConstantIntOp::create(b, i32, blockDim));
  return arith::IndexCastUIOp::create(b, b.getIndexType(), groups);
}

/// Replaces the queries for which upstream would call a second device library.
static void lowerLaunchDims(Operation *kernel, const KernelInfo &info) {
  kernel->walk([&](Operation *op) {
    if (!isa<gpu::BlockDimOp, gpu::GridDimOp>(op))
      return;
    auto axis = static_cast<unsigned>(
        op->getAttrOfType<gpu::DimensionAttr>("dimension").getValue());
    ImplicitLocOpBuilder b(op->getLoc(), op);
    op->getResult(0).replaceAllUsesWith(
        isa<gpu::GridDimOp>(op)
            ? createGridDim(b, axis, info.block[axis])
            : arith::ConstantIndexOp::create(b, info.block[axis]));
    op->erase();
  });
}

/// Tells the register allocator how many waves will share a SIMD.
static void setOccupancy(Operation *kernel, const KernelInfo &info,
                         const Chip &chip) {
  // RDNA runs a workgroup on a pair of compute units, which HIP counts as one.
  constexpr int64_t simdsPerComputeUnit = 4;
  Builder b(kernel->getContext());
  int32_t threads = info.getThreads();
  kernel->setAttr("rocdl.flat_work_group_size",
                  b.getStringAttr(Twine(threads) + "," + Twine(threads)));
  int64_t waves =
      info.residentWorkgroups * llvm::divideCeil(threads, chip.waveSize);
  if (waves > 0)
    kernel->setAttr("rocdl.waves_per_eu", b.getI64IntegerAttr(llvm::divideCeil(
                                              waves, simdsPerComputeUnit)));
}

/// expm1 has the sign of its argument, but ocml's loses that of zero.
static void restoreExpM1Signs(Operation *root) {
  root->walk([](math::ExpM1Op op) {
    OpBuilder b(op->getNextNode());
    auto withSign =
        math::CopySignOp::create(b, op.getLoc(), op, op.getOperand());
    op.getResult().replaceAllUsesExcept(withSign, withSign);
  });
}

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

static LogicalResult convertToROCDL(gpu::GPUModuleOp module,
                                    StringRef chipName) {
  const Chip *chip = lookupChip(chipName);
  if (!chip || chip->vendor != Vendor::AMD)
    return emitError(module.getLoc())
           << "unknown AMD chip '" << chipName << "'";

  for (FunctionOpInterface kernel : getKernels(module)) {
    FailureOr<KernelInfo> info = getKernelInfo(kernel);
    if (failed(info))
      return failure();
    lowerLaunchDims(kernel, *info);
    setOccupancy(kernel, *info, *chip);
  }
  if (chip->waveSize == 64)
    pairAdditions(module);
  unrollShortProducts(module);
  allowContraction(module);
  restoreExpM1Signs(module);

  MLIRContext *context = module.getContext();
  amdgpu::Chipset chipset = *amdgpu::Chipset::parse(chip->name);
  if (chipset.majorVersion < 12 && chipset != amdgpu::Chipset(9, 5, 0))
    simplifyMaxima(module);
  LLVMTypeConverter converter(context);
  amdgpu::populateCommonGPUTypeAndAttributeConversions(converter);
  RewritePatternSet patterns(context);
  populateAMDGPUToROCDLConversionPatterns(converter, patterns, chipset);
  populateGpuToROCDLConversionPatterns(converter, patterns,
                                       gpu::amd::Runtime::Unknown, chipset);
  LLVMConversionTarget target(*context);
  target.addLegalDialect<ROCDL::ROCDLDialect>();
  return convertToLLVM(module, converter, target, std::move(patterns));
}

namespace {
struct ConvertGPUToROCDL
    : ingot::impl::ConvertGPUToROCDLPassBase<ConvertGPUToROCDL> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(convertToROCDL(getOperation(), chip)))
      signalPassFailure();
  }
};
} // namespace
