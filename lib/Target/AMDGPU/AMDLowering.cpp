//===- AMDLowering.cpp - AMD's matrix, copy and sync instructions ---------===//

#include "ingot/Target/VendorLowering.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace ingot;

namespace {

/// Buffers below 2 GiB are accessed through a descriptor that spans 2 GiB. A
/// masked lane gets an offset beyond it, for which the hardware loads zero and
/// drops stores, so padding needs no branch.
class AMDLowering : public VendorLowering {
public:
  using VendorLowering::VendorLowering;

  Value allocateShared(gpu::GPUFuncOp kernel, int64_t bytes) override {
    return declareSharedArray(builder, kernel, bytes);
  }

  Value makeUniform(Value value) override {
    return ROCDL::ReadfirstlaneOp::create(builder, value.getType(), value);
  }

  Value readLane(Value value, Value lane) override {
    Value byteOffset =
        arith::ShLIOp::create(builder, lane, createInteger(builder, 2));
    return ROCDL::DsBpermuteOp::create(builder, value.getType(), byteOffset,
                                       value);
  }

  bool masksNegativeOffsets() const override { return true; }

  Value load(Type type, const GlobalAddress &address) override {
    if (!fitsDescriptor(address))
      return loadIf(builder, address.mask, type, getPointer(address),
                    address.base);
    BufferAddress buffer = getBufferAddress(address);
    Value bits = ROCDL::RawPtrBufferLoadOp::create(
        builder, getBitsType(type), buffer.descriptor, buffer.laneOffset,
        buffer.waveOffset, createInteger(builder, 0), nullptr, nullptr,
        nullptr);
    return builder.createOrFold<LLVM::BitcastOp>(type, bits);
  }

  void store(Value value, const GlobalAddress &address) override {
    if (!fitsDescriptor(address))
      return emitIf(builder, address.mask, [&] {
        LLVM::StoreOp::create(builder, value, getPointer(address),
                              getSizeInBytes(value.getType()));
      });
    BufferAddress buffer = getBufferAddress(address);
    ROCDL::RawPtrBufferStoreOp::create(
        builder,
        builder.createOrFold<LLVM::BitcastOp>(getBitsType(value.getType()),
                                              value),
        buffer.descriptor, buffer.laneOffset, buffer.waveOffset,
        createInteger(builder, 0), nullptr, nullptr, nullptr);
  }

  Value loadCoherent(Type type, const GlobalAddress &address) override {
    Value pointer = getPointer(address);
    if (address.mask)
      pointer =
          LLVM::SelectOp::create(builder, address.mask, pointer, address.base);
    auto wordsType = getAtomicWords(type);
    SmallVector<Value> words;
    for (int64_t index : llvm::seq(wordsType.getNumElements())) {
      int64_t bytes = getSizeInBytes(wordsType.getElementType());
      words.push_back(makeCoherent(LLVM::LoadOp::create(
          builder, wordsType.getElementType(),
          advance(builder, pointer, builder.getIndexAttr(index * bytes)),
          bytes)));
    }
    Value value = builder.createOrFold<LLVM::BitcastOp>(
        type, vector::FromElementsOp::create(builder, wordsType, words));
    return zeroUnless(builder, address.mask, value);
  }

  void storeCoherent(Value value, const GlobalAddress &address) override {
    auto words = vector::ToElementsOp::create(
        builder, builder.createOrFold<LLVM::BitcastOp>(
                     getAtomicWords(value.getType()), value));
    emitIf(builder, address.mask, [&] {
      for (auto [index, word] : llvm::enumerate(words.getResults())) {
        int64_t bytes = getSizeInBytes(word.getType());
        makeCoherent(
            LLVM::StoreOp::create(builder, word,
                                  advance(builder, getPointer(address),
                                          builder.getIndexAttr(index * bytes)),
                                  bytes));
      }
    });
  }

  void copyAsync(const GlobalAddress &source, Value waveTarget,
                 Value laneTarget, int64_t bytes) override {
    BufferAddress buffer = getBufferAddress(source);
    Value zero = createInteger(builder, 0);
    ROCDL::RawPtrBufferLoadLdsOp::create(
        builder, buffer.descriptor, waveTarget, createInteger(builder, bytes),
        buffer.laneOffset, buffer.waveOffset, zero, zero, getScope("copies"),
        nullptr, nullptr);
  }

  void awaitCopies(int64_t pendingGroups, int64_t copiesPerGroup) override {
    constexpr int64_t maxCount = 62;
    amdgpu::MemoryCounterWaitOp::create(
        builder,
        builder.getI32IntegerAttr(
            std::min(pendingGroups * copiesPerGroup, maxCount)),
        nullptr, nullptr, nullptr, nullptr);
  }

  void barrier(bool) override {
    // LLVM would sink a load past the barrier, into a branch that uses it. Only
    // something that may store stops that.
    emitAssembly("", {}, {}, "~{memory}");
    // Matrix instructions that slipped past would delay the loads that follow.
    ROCDL::SchedBarrier::create(builder, /*mask=*/0);
    if (!hasAsyncCopies()) {
      amdgpu::LDSBarrierOp::create(builder);
      return;
    }
    // The fence in amdgpu.lds_barrier would also wait for every running copy.
    amdgpu::MemoryCounterWaitOp::create(builder, nullptr, nullptr,
                                        builder.getI32IntegerAttr(0), nullptr,
                                        nullptr);
    ROCDL::SBarrierOp::create(builder);
  }

  /// LLVM waits for all running copies before an access that they might alias.
  /// The tile program has waited for the one that it needs.
  void annotateSharedAccess(Operation *op) override {
    if (!hasAsyncCopies())
      return;
    auto access = cast<LLVM::AliasAnalysisOpInterface>(op);
    access.setAliasScopes(getScope("accesses"));
    access.setNoAliasScopes(getScope("copies"));
  }

  void fenceSchedule(std::optional<int64_t> pendingReads) override {
    constexpr int64_t maxCount = 15;
    ROCDL::SchedBarrier::create(builder, /*mask=*/0);
    if (!pendingReads)
      return;
    amdgpu::MemoryCounterWaitOp::create(
        builder, nullptr, nullptr,
        builder.getI32IntegerAttr(std::min(*pendingReads, maxCount)), nullptr,
        nullptr);
    ROCDL::SchedBarrier::create(builder, /*mask=*/0);
  }

  Value multiply(const MatrixInstruction &instruction, Value lhs, Value rhs,
                 Value accumulator) override {
    // The chip table has the right-hand side as the first operand.
    if (instruction.kind == MatrixInstruction::Kind::WMMA)
      return amdgpu::WMMAOp::create(builder, accumulator.getType(),
                                    instruction.columns, instruction.rows,
                                    instruction.depth, rhs, lhs, accumulator);
    return amdgpu::MFMAOp::create(
        builder, accumulator.getType(), instruction.columns, instruction.rows,
        instruction.depth, /*blocks=*/1, rhs, lhs, accumulator);
  }

private:
  struct BufferAddress {
    Value descriptor, laneOffset, waveOffset;
  };

  bool hasAsyncCopies() const { return chip.asyncCopies.minBytes != 0; }

  static bool fitsDescriptor(const GlobalAddress &address) {
    return address.threadOffset.getType().isInteger(32);
  }

  /// LLVM's atomic accesses move at most 8 bytes.
  VectorType getAtomicWords(Type type) {
    int64_t bytes = getSizeInBytes(type), word = std::min<int64_t>(bytes, 8);
    return VectorType::get(bytes / word, builder.getIntegerType(word * 8));
  }

  /// LLVM then sets the cache bits that its memory model gives for the chip.
  template <typename Op> static Op makeCoherent(Op access) {
    access.setOrdering(LLVM::AtomicOrdering::monotonic);
    access.setSyncscope("agent");
    return access;
  }

  Type getBitsType(Type type) {
    int64_t bytes = getSizeInBytes(type);
    if (bytes <= 4)
      return builder.getIntegerType(bytes * 8);
    return VectorType::get(bytes / 4, builder.getI32Type());
  }

  BufferAddress getBufferAddress(const GlobalAddress &address) {
    // A raw buffer needs any valid format. RDNA also needs its resource level
    // set, and a choice of range check: the offset against the size.
    constexpr uint32_t validFormat = 7 << 12 | 4 << 15;
    constexpr uint32_t rdnaFlags = 1 << 24 | 3 << 28;
    constexpr unsigned descriptorAddressSpace = 8;
    Value descriptor = ROCDL::MakeBufferRsrcOp::create(
        builder,
        LLVM::LLVMPointerType::get(builder.getContext(),
                                   descriptorAddressSpace),
        address.base, /*stride=*/createInteger(builder, 0, 16),
        createInteger(builder, INT32_MAX, 64),
        createInteger(builder,
                      validFormat | (chip.waveSize == 32 ? rdnaFlags : 0)));

    Value offset = builder.createOrFold<arith::AddIOp>(
        address.threadOffset, createInteger(builder, address.constantOffset));
    if (address.mask)
      offset = arith::SelectOp::create(builder, address.mask, offset,
                                       createInteger(builder, INT32_MIN));
    return {descriptor, offset,
            address.loopOffset ? address.loopOffset
                               : createInteger(builder, 0)};
  }

  ArrayAttr getScope(StringRef name) {
    auto domain = LLVM::AliasScopeDomainAttr::get(
        builder.getContext(), builder.getStringAttr("shared"), nullptr);
    return builder.getArrayAttr(LLVM::AliasScopeAttr::get(
        builder.getContext(), builder.getStringAttr(name), domain, nullptr));
  }
};

} // namespace

std::unique_ptr<VendorLowering>
ingot::createAMDLowering(const Chip &chip, ImplicitLocOpBuilder &builder) {
  return std::make_unique<AMDLowering>(chip, builder);
}
