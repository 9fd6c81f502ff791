//===- FormatTag.h - oneDNN's plain and blocked memory formats ------------===//

#ifndef INGOT_DIALECT_INGOT_IR_FORMATTAG_H
#define INGOT_DIALECT_INGOT_IR_FORMATTAG_H

#include "mlir/IR/AffineMap.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// Says how the logical dimensions a, b, c, ... of a tensor lie in memory.
///
/// A tag lists them outermost first. One in upper case is split into blocks,
/// which follow as pairs of a size and a letter: `aBcd16b` is the dense array
/// [a][b / 16][c][d][b % 16], whose shape is the physical shape. `x` stands for
/// the dimensions after the highest letter, from c on, and letters beyond the
/// rank vanish. Named tags such as `nChw16c` or `hwio` use other letters.
class FormatTag {
public:
  struct Block {
    unsigned dim;
    int64_t size;
    bool operator==(const Block &) const = default;
  };

  /// Reads a tag for a tensor with `rank` logical dimensions.
  static llvm::Expected<FormatTag> parse(llvm::StringRef text, unsigned rank);

  bool operator==(const FormatTag &) const = default;

  /// Returns the tag in the letters a, b, c, ..., without `x`.
  std::string str() const;

  unsigned getRank() const { return order.size(); }
  /// Returns the logical dimensions, outermost first.
  llvm::ArrayRef<unsigned> getOrder() const { return order; }
  /// Returns the blocks, outermost first.
  llvm::ArrayRef<Block> getBlocks() const { return blocks; }
  /// Returns the product of a dimension's blocks, which it is padded to.
  int64_t getBlockSize(unsigned dim) const;

  /// Returns the plain tag with the same order.
  FormatTag withoutBlocks() const;

  /// Returns the logical shape with its padding. A `?` stays one.
  llvm::SmallVector<int64_t>
  getPaddedShape(llvm::ArrayRef<int64_t> shape) const;

  /// Returns whether a tensor of a logical shape has padding, or may have.
  bool hasPadding(llvm::ArrayRef<int64_t> shape) const;

  /// Returns the physical shape for a logical one.
  llvm::SmallVector<int64_t>
  getPhysicalShape(llvm::ArrayRef<int64_t> shape) const;
  llvm::SmallVector<mlir::AffineExpr>
  getPhysicalShape(llvm::ArrayRef<mlir::AffineExpr> shape) const;

  /// Returns the map from logical coordinates to physical ones.
  mlir::AffineMap getPhysicalMap(mlir::MLIRContext *context) const;

  /// Returns its inverse, which takes padding to outside the logical shape.
  mlir::AffineMap getLogicalMap(mlir::MLIRContext *context) const;

private:
  FormatTag() = default;

  llvm::SmallVector<unsigned> order;
  llvm::SmallVector<Block> blocks;
};

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_FORMATTAG_H
