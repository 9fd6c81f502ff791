//===- VendorLowering.h - The instructions that differ between vendors ----===//

#ifndef INGOT_TARGET_VENDORLOWERING_H
#define INGOT_TARGET_VENDORLOWERING_H

#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "ingot/Target/Chip.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Builders.h"

namespace ingot {

/// One thread's address in global memory: `base` plus three byte offsets.
struct GlobalAddress {
  mlir::Value base;
  /// An i32 if the buffer is smaller than 2 GiB, else an i64.
  mlir::Value threadOffset;
  /// Null, or the part that moves with a loop and is the same for all lanes.
  /// When there is one, neither it nor the sum of the other two is negative.
  mlir::Value loopOffset;
  int64_t constantOffset;
  /// Null, or an i1 that is false where there is no element to access.
  mlir::Value mask;
};

/// The rows of a swizzled matrix that a wave works on.
struct SharedOperand {
  /// Points to the start of the first of those rows.
  mlir::Value pointer;
  tile::SharedType type;
};

/// Emits the instructions with which the workgroups of a cluster send each
/// other data. A `counter` points to 8 bytes of shared memory that track what
/// arrives.
class ClusterLowering {
public:
  virtual ~ClusterLowering() = default;

  /// Sets up counters, and waits until the whole cluster has done so.
  virtual void openCounters(mlir::ValueRange counters,
                            mlir::Value isFirstThread) = 0;

  /// Writes 4 to 16 bytes to the shared memory of workgroup `peer`, and counts
  /// them there. `mask` may be null.
  virtual void send(mlir::Value value, mlir::Value target, mlir::Value counter,
                    mlir::Value peer, mlir::Value mask) = 0;

  /// Tells a counter how much its next round brings. One thread does this.
  virtual void expect(mlir::Value counter, int64_t bytes) = 0;

  /// Waits for the end of a round, which is even or odd as `parity` says.
  virtual void awaitRound(mlir::Value counter, mlir::Value parity) = 0;
};

/// Emits the matrix, copy and synchronisation instructions of one kernel.
class VendorLowering {
public:
  VendorLowering(const Chip &chip, mlir::ImplicitLocOpBuilder &builder)
      : chip(chip), builder(builder) {}
  virtual ~VendorLowering() = default;

  /// Gives `kernel` its shared memory and returns a pointer to it.
  virtual mlir::Value allocateShared(mlir::gpu::GPUFuncOp kernel,
                                     int64_t bytes) = 0;

  /// Emits what must precede the first access to global memory.
  virtual void awaitEarlierKernels(mlir::gpu::GPUFuncOp kernel) {}

  /// Tells the compiler that an i32 is the same in all lanes.
  virtual mlir::Value makeUniform(mlir::Value value) = 0;

  /// Returns the i32 `value` of the lane whose number is `lane`.
  virtual mlir::Value readLane(mlir::Value value, mlir::Value lane) = 0;

  /// Whether `load` and `copyAsync` take a negative i32 `threadOffset`, with no
  /// `constantOffset`, as masked.
  virtual bool masksNegativeOffsets() const { return false; }

  /// Loads a scalar or a vector, or zeros where the address is masked.
  virtual mlir::Value load(mlir::Type type, const GlobalAddress &address) = 0;
  virtual void store(mlir::Value value, const GlobalAddress &address) = 0;

  /// Starts to bring the address into a cache, if the chip can.
  virtual void prefetch(const GlobalAddress &address) {}

  /// Like load and store, but each element's access is atomic and relaxed, at
  /// the scope of the device.
  virtual mlir::Value loadCoherent(mlir::Type type,
                                   const GlobalAddress &address) = 0;
  virtual void storeCoherent(mlir::Value value,
                             const GlobalAddress &address) = 0;

  /// Starts to copy `bytes` for each lane, or zeros where `source` is masked.
  /// The lanes fill consecutive places from `waveTarget` on; `laneTarget` is
  /// the lane's own.
  virtual void copyAsync(const GlobalAddress &source, mlir::Value waveTarget,
                         mlir::Value laneTarget, int64_t bytes) = 0;

  virtual void commitCopies() {}
  virtual void awaitCopies(int64_t pendingGroups, int64_t copiesPerGroup) = 0;

  virtual void barrier(bool hasAsyncContractions) = 0;

  /// Whether one instruction takes two 16-bit minima and propagates NaN.
  virtual bool hasPackedMinimum() const { return false; }

  /// Lets the vendor annotate a load or store of shared memory.
  virtual void annotateSharedAccess(mlir::Operation *op) {}

  /// Keeps the compiler from moving instructions across this point. With
  /// `pendingReads`, also waits for all but that many reads of shared memory.
  virtual void fenceSchedule(std::optional<int64_t> pendingReads) {}

  /// Issues a matrix instruction whose operands are in registers.
  virtual mlir::Value multiply(const MatrixInstruction &instruction,
                               mlir::Value lhs, mlir::Value rhs,
                               mlir::Value accumulator) {
    llvm_unreachable("the chip table has no such instruction");
  }

  /// Starts a wave's whole share of a contraction with an asynchronous
  /// instruction, updating `accumulator`, which covers `columns`.
  virtual void
  startContraction(const SharedOperand &lhs, const SharedOperand &rhs,
                   int64_t columns,
                   llvm::MutableArrayRef<mlir::Value> accumulator) {
    llvm_unreachable("the chip table has no such instruction");
  }

  /// Waits until at most `pending` started contractions are running.
  virtual void awaitContractions(llvm::MutableArrayRef<mlir::Value> accumulator,
                                 int64_t pending) {}

  /// Returns null if the chip has no clusters.
  virtual ClusterLowering *getClusters() { return nullptr; }

protected:
  /// Returns `address` as a pointer, whether or not it is masked.
  mlir::Value getPointer(const GlobalAddress &address);

  /// Emits inline assembly with side effects. Returns its result, if it has
  /// one.
  mlir::Value emitAssembly(const std::string &text, mlir::TypeRange results,
                           mlir::ValueRange operands,
                           llvm::StringRef constraints);

  const Chip &chip;
  mlir::ImplicitLocOpBuilder &builder;
};

std::unique_ptr<VendorLowering>
createAMDLowering(const Chip &chip, mlir::ImplicitLocOpBuilder &builder);

std::unique_ptr<VendorLowering>
createNVIDIALowering(const Chip &chip, mlir::ImplicitLocOpBuilder &builder);

//===----------------------------------------------------------------------===//
// Portable building blocks
//===----------------------------------------------------------------------===//

int64_t getSizeInBytes(mlir::Type scalarOrVector);

mlir::Value createInteger(mlir::ImplicitLocOpBuilder &builder, int64_t value,
                          unsigned bits = 32);

/// Returns `pointer` advanced by a signed number of bytes.
mlir::Value advance(mlir::ImplicitLocOpBuilder &builder, mlir::Value pointer,
                    mlir::OpFoldResult bytes);

/// Loads from `pointer`. Where `mask` is given and false, reads `fallback`
/// instead and gives zeros. `annotate` sees the load.
mlir::Value loadIf(mlir::ImplicitLocOpBuilder &builder, mlir::Value mask,
                   mlir::Type type, mlir::Value pointer, mlir::Value fallback,
                   llvm::function_ref<void(mlir::Operation *)> annotate = {});

/// Returns `value` where `mask` is true or null, and otherwise zeros.
mlir::Value zeroUnless(mlir::ImplicitLocOpBuilder &builder, mlir::Value mask,
                       mlir::Value value);

/// Emits `body` under `condition`, or unconditionally if that is null.
void emitIf(mlir::ImplicitLocOpBuilder &builder, mlir::Value condition,
            llvm::function_ref<void()> body);

/// Declares an array of bytes in shared memory beside `kernel` and returns its
/// address. An empty one stands for the memory that the launch provides.
mlir::Value declareSharedArray(mlir::ImplicitLocOpBuilder &builder,
                               mlir::gpu::GPUFuncOp kernel, int64_t bytes);

} // namespace ingot

#endif // INGOT_TARGET_VENDORLOWERING_H
