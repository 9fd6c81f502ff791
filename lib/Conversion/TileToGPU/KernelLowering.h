//===- KernelLowering.h - Turns a tile program into one thread's program --===//

#ifndef INGOT_LIB_CONVERSION_TILETOGPU_KERNELLOWERING_H
#define INGOT_LIB_CONVERSION_TILETOGPU_KERNELLOWERING_H

#include "IndexEmitter.h"
#include "ingot/Dialect/Tile/Analysis/MatrixLayout.h"
#include "ingot/Target/VendorLowering.h"
#include "mlir/IR/IRMapping.h"

namespace ingot {

/// Builds the gpu.func that each thread of a tile kernel runs. A tile becomes
/// one scalar for each register of its layout. Views, slots and most index
/// arithmetic emit nothing: they are folded into the accesses that use them.
class KernelLowering {
public:
  KernelLowering(mlir::gpu::GPUFuncOp source, const Chip &chip);

  /// Inserts the new kernel before the source, which stays as it is.
  mlir::LogicalResult run();

private:
  using Registers = llvm::SmallVector<mlir::Value>;

  /// Registers whose elements are neighbours in memory.
  struct Vector {
    llvm::SmallVector<unsigned, 8> registers;
    tile::ElementAddress address;
  };

  // KernelLowering.cpp
  mlir::LogicalResult lowerBlock(mlir::Block &block);
  mlir::LogicalResult lowerOp(mlir::Operation &op);
  mlir::LogicalResult lowerLoop(mlir::scf::ForOp op);
  mlir::LogicalResult lowerBranch(mlir::scf::IfOp op);
  void lowerMap(tile::MapOp op);
  void lowerComparison(mlir::arith::CmpIOp op);
  void defineIndex(mlir::Value index);
  Registers flatten(mlir::ValueRange values,
                    llvm::SmallVector<int64_t> &widths);
  void unflatten(mlir::ValueRange values, mlir::ValueRange flat);
  mlir::Value pack(llvm::ArrayRef<mlir::Value> scalars);
  mlir::Value packClamped(llvm::ArrayRef<mlir::Value> scalars);
  Registers unpack(mlir::Value scalarOrVector);

  // LowerMemory.cpp
  void lowerLoad(tile::LoadOp op);
  Registers loadVector(const tile::Access &access,
                       const tile::ElementAddress &address, int64_t width);
  void lowerPrefetch(tile::PrefetchOp op);
  void lowerInBounds(tile::InBoundsOp op);
  void lowerIota(tile::IotaOp op);
  void lowerGather(tile::GatherOp op);
  void lowerStore(mlir::Value tile, mlir::Value memory, mlir::ValueRange origin,
                  bool isPublished = false);
  void lowerLoadIndex(tile::LoadIndexOp op);
  mlir::LogicalResult lowerCopy(tile::CopyAsyncOp op);
  void lowerAwaitCopies(tile::AwaitCopiesOp op);
  std::vector<Vector> vectorize(tile::LayoutAttr layout,
                                const tile::Access &access,
                                llvm::ArrayRef<tile::IndexExpr> further = {});
  tile::IndexExpr numberThread(tile::LayoutAttr layout, bool amongReplicas);
  /// Numbers the threads that hold the same elements, from zero.
  tile::IndexExpr getReplica(tile::LayoutAttr layout) {
    return numberThread(layout, /*amongReplicas=*/true);
  }
  GlobalAddress emitGlobalAddress(const tile::Access &access,
                                  const tile::ElementAddress &address);
  GlobalAddress emitLoadAddress(const tile::Access &access,
                                tile::ElementAddress address);
  mlir::Value emitSharedPointer(mlir::Value memory,
                                const tile::IndexExpr &offset);
  mlir::Value emitSharedPointer(const tile::IndexExpr &bytes);
  mlir::Value loadShared(mlir::Type type, mlir::Value memory,
                         const tile::ElementAddress &address);

  // LowerExchange.cpp
  void lowerPolledLoad(tile::LoadOp op);
  void publish(mlir::Value value, const GlobalAddress &address);
  mlir::LogicalResult openInbox(tile::RingOp op);
  mlir::LogicalResult lowerSend(tile::StoreOp op);
  tile::LayoutAttr gatherNeighbours(tile::LayoutAttr layout,
                                    const tile::Access &access,
                                    Registers &registers);
  void lowerAwaitInbox(tile::AwaitInboxOp op);
  mlir::Value emitCounterPointer(tile::RingOp ring,
                                 const tile::IndexExpr &slot);

  // LowerDot.cpp
  mlir::LogicalResult lowerDot(tile::DotOp op);
  void lowerPark(tile::ParkOp op);
  void lowerUnpark(tile::UnparkOp op);
  llvm::SmallVector<tile::IndexExpr> getParkingPlaces(mlir::Value tile,
                                                      mlir::Value slot);

  // LowerReduction.cpp
  void lowerReduction(tile::ReduceOp op);
  mlir::Value combine(tile::Combiner combiner, mlir::Value lhs,
                      mlir::Value rhs);
  mlir::Value combineLanes(tile::ReduceOp op, mlir::Value value);

  // LowerContraction.cpp
  mlir::LogicalResult lowerContraction(tile::ContractOp op);
  std::array<tile::IndexExpr, 2> getOrigin(tile::ContractOp op);
  void contractInRegisters(tile::ContractOp op, const tile::MatrixPlan &plan,
                           llvm::MutableArrayRef<mlir::Value> accumulator);
  mlir::Value multiply(const MatrixInstruction &instruction, mlir::Value lhs,
                       mlir::Value rhs, mlir::Value accumulator);

  mlir::gpu::GPUFuncOp source, kernel;
  const Chip &chip;
  mlir::ImplicitLocOpBuilder builder;
  std::unique_ptr<VendorLowering> vendor;
  tile::IndexAnalysis indices;
  IndexEmitter emitter;

  tile::IndexExpr lane, wave;
  mlir::Value sharedMemory;
  bool hasAsyncContractions = false;

  /// The new loop around the current op, or null.
  mlir::Operation *outermostLoop = nullptr;
  /// What the branches around the current op prove to be positive.
  llvm::SmallVector<tile::IndexExpr> knownPositive;

  /// What the source's scalars and buffers, tiles and variables became.
  mlir::IRMapping scalars;
  llvm::DenseMap<mlir::Value, Registers> tiles;
  llvm::DenseMap<const tile::Atom *, mlir::Value> variables;

  /// What has been loaded from an address, with a width.
  using LoadedVectors =
      std::map<std::pair<tile::ElementAddress, int64_t>, Registers>;
  /// The widened loads of each block from each buffer.
  llvm::DenseMap<std::pair<mlir::Block *, mlir::Value>, LoadedVectors>
      widenedLoads;
};

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_TILETOGPU_KERNELLOWERING_H
