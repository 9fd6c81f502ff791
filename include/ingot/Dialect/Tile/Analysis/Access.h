//===- Access.h - What memory an element of a view refers to --------------===//

#ifndef INGOT_DIALECT_TILE_ANALYSIS_ACCESS_H
#define INGOT_DIALECT_TILE_ANALYSIS_ACCESS_H

#include "ingot/Dialect/Tile/Analysis/IndexExpr.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace ingot::tile {

/// The condition 0 <= value < limit.
struct Bound {
  IndexExpr value, limit;

  bool alwaysHolds() const;
  bool neverHolds() const;
  bool operator==(const Bound &) const = default;
  bool operator<(const Bound &rhs) const {
    return std::tie(value, limit) < std::tie(rhs.value, rhs.limit);
  }
};

/// An element's offset in its root memory. It exists if all bounds hold.
struct ElementAddress {
  IndexExpr offset;
  llvm::SmallVector<Bound, 2> bounds;

  bool operator<(const ElementAddress &rhs) const {
    return std::tie(offset, bounds) < std::tie(rhs.offset, rhs.bounds);
  }
};

/// Maps the coordinates of a tile to the memory behind a view.
class Access {
public:
  /// The kernel argument, stage or ring that is accessed.
  mlir::Value getRoot() const { return root; }
  bool isShared() const { return llvm::isa<SharedType>(root.getType()); }

  llvm::ArrayRef<int64_t> getTileShape() const { return tileShape; }

  const IndexExpr &getRootElements() const { return rootElements; }

  /// Returns the greatest size that the root can have.
  int64_t getRootBytes() const {
    return (rootElements * getElementBytes(root.getType())).getRange().max;
  }

  /// Locates an element of the tile. Bounds that always hold are left out.
  ElementAddress locate(llvm::ArrayRef<IndexExpr> coordinates) const;

  /// Returns how many neighbours along `dim` one aligned access can move.
  int64_t getVectorWidth(unsigned dim) const;

  /// Returns how many elements apart neighbours along `dim` typically are.
  int64_t getTypicalStride(unsigned dim) const;

private:
  friend class IndexAnalysis;

  llvm::SmallVector<IndexExpr> createCoordinates() const;

  IndexContext *context;
  mlir::Value root;
  IndexExpr rootElements;
  llvm::SmallVector<int64_t> tileShape;
  llvm::SmallVector<IndexExpr> origin, viewSizes;
  /// `address` is written in `variables`, which range over the view.
  llvm::SmallVector<const Atom *> variables;
  ElementAddress address;
};

/// Reads the index arithmetic of one kernel as IndexExprs.
class IndexAnalysis {
public:
  explicit IndexAnalysis(mlir::gpu::GPUFuncOp kernel) : kernel(kernel) {}

  IndexContext &getContext() { return context; }

  IndexExpr getIndex(mlir::Value index);

  /// Returns the value that a variable stands for. Loop counters have none.
  mlir::Value getValue(const Atom *variable) const {
    return values.lookup(variable);
  }

  /// Returns the variable that counts the iterations of `loop` from zero.
  const Atom *getCounter(mlir::scf::ForOp loop);
  IndexExpr getTripCount(mlir::scf::ForOp loop);

  /// Describes the tile of `tileShape` at `origin` in a view or shared array.
  /// An empty origin is all zeros.
  Access getAccess(mlir::Value memory, mlir::ValueRange origin,
                   llvm::ArrayRef<int64_t> tileShape);

  /// Returns where a slot starts in its ring, or 0 for other memory.
  IndexExpr getSlotOffset(mlir::Value memory);

private:
  IndexExpr importIndex(mlir::Value index);
  llvm::SmallVector<IndexExpr> getIndices(mlir::ValueRange indices);
  llvm::SmallVector<IndexExpr> getSizes(mlir::Value memory);

  mlir::gpu::GPUFuncOp kernel;
  IndexContext context;
  llvm::DenseMap<mlir::Value, IndexExpr> indices;
  llvm::DenseMap<const Atom *, mlir::Value> values;
  llvm::DenseMap<mlir::Operation *, const Atom *> counters;
};

/// Returns the offset of element `column` of the row that a swizzled matrix
/// stores at `position`.
IndexExpr getSwizzledOffset(SharedType type, const IndexExpr &position,
                            const IndexExpr &column);

/// Returns the row and column of the element at `offset` in a swizzled matrix.
llvm::SmallVector<IndexExpr, 2> getSwizzledCoordinates(SharedType type,
                                                       const IndexExpr &offset);

} // namespace ingot::tile

#endif // INGOT_DIALECT_TILE_ANALYSIS_ACCESS_H
