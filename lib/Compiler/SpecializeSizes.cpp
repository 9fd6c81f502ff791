//===- SpecializeSizes.cpp - Copies functions for ranges of sizes ---------===//

#include "ingot/Compiler/Passes.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Tile/Analysis/IndexExpr.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace ingot {
#define GEN_PASS_DEF_SPECIALIZESIZESPASS
#include "ingot/Compiler/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using tile::TileDialect;

/// The bytes of the largest tensor below which every schedule only waits, and
/// above which every schedule fills the chip.
constexpr double tinyBytes = 32 << 10, hugeBytes = 256 << 20;

/// A range of more doublings than this takes several in each step.
constexpr double maxSteps = 12;

/// A value for each run-time size.
using Point = SmallVector<int64_t>;

namespace {
/// The points that a function is scheduled for.
class Ladder {
public:
  explicit Ladder(func::FuncOp function);

  /// Returns them from the smallest up, or none if the sizes make no
  /// difference.
  SmallVector<Point> getRungs() const;

  /// Returns bounds that hold while the product of the sizes is at most that of
  /// `top`.
  SmallVector<Attribute> getBounds(const Point &top) const;

private:
  double getLargestBytes(const Point &point) const;

  SmallVector<SizeAttr> sizes;
  Point least, greatest;
  /// Those of the stored tensors that depend on the sizes.
  llvm::SetVector<RankedTensorType> types;
};
} // namespace

static double getProduct(const Point &point) {
  return llvm::product_of(point, 1.0);
}

Ladder::Ladder(func::FuncOp function) : sizes(getSizes(function)) {
  for (SizeAttr size : sizes) {
    least.push_back(size.getMin());
    greatest.push_back(size.getMax());
  }
  auto addTypes = [&](TypeRange range) {
    for (Type type : range)
      if (auto tensor = dyn_cast<RankedTensorType>(type);
          tensor && tensor.getEncoding())
        types.insert(tensor);
  };
  for (FusedOp region : function.getOps<FusedOp>()) {
    addTypes(region.getResultTypes());
    for (Operation &op : region.getOps())
      addTypes(op.getOperandTypes());
  }
}

double Ladder::getLargestBytes(const Point &point) const {
  auto symbols = llvm::to_vector_of<tile::IndexExpr>(point);
  double largest = 0;
  for (RankedTensorType type : types) {
    double bytes = type.getElementTypeBitWidth() / 8.0;
    for (AffineExpr extent : getSymbolicShape(type))
      bytes *= tile::IndexExpr::evaluate(extent, {}, symbols).getConstant();
    largest = std::max(largest, bytes);
  }
  return largest;
}

SmallVector<Point> Ladder::getRungs() const {
  double doublings = std::log2(getProduct(greatest) / getProduct(least));
  double step = std::ceil(doublings / maxSteps);
  SmallVector<Point> rungs;
  for (int index = 0;; ++index) {
    // All sizes go the same share of the way from one bound to the other.
    double share = index * step < doublings ? index * step / doublings : 1;
    Point point;
    for (auto [min, max] : llvm::zip_equal(least, greatest))
      point.push_back(std::llround(min * std::pow(double(max) / min, share)));
    double bytes = getLargestBytes(point);
    if (bytes >= tinyBytes && !llvm::is_contained(rungs, point))
      rungs.push_back(point);
    if (share == 1 || bytes >= hugeBytes)
      return rungs;
  }
}

SmallVector<Attribute> Ladder::getBounds(const Point &top) const {
  if (getLargestBytes(greatest) <= INT32_MAX)
    return llvm::to_vector_of<Attribute>(sizes);
  return llvm::map_to_vector(sizes, [&](SizeAttr size) -> Attribute {
    double most =
        std::ceil(getProduct(top) / getProduct(least) * size.getMin());
    return SizeAttr::get(size.getContext(), size.getName(), size.getMin(),
                         std::min<double>(size.getMax(), most));
  });
}

static void specialize(func::FuncOp function, SymbolTable &symbols) {
  Builder builder(function);
  TileDialect::TypicalSizesAttrHelper typical(builder.getContext());
  if (!function.isPublic() || typical.isAttrPresent(function))
    return;
  Ladder ladder(function);
  SmallVector<Point> rungs = ladder.getRungs();
  if (rungs.empty())
    return;
  typical.setAttr(function, builder.getDenseI64ArrayAttr(rungs.pop_back_val()));

  for (const Point &rung : rungs) {
    func::FuncOp variant = function.clone();
    variant.setPrivate();
    variant.setName(llvm::formatv("{0}_upto{1:$[x]}", function.getName(),
                                  llvm::iterator_range(rung))
                        .str());
    variant->setAttr(IngotDialect::sizesAttrName,
                     builder.getArrayAttr(ladder.getBounds(rungs.back())));
    typical.setAttr(variant, builder.getDenseI64ArrayAttr(rung));
    TileDialect::VariantOfAttrHelper(builder.getContext())
        .setAttr(variant, function.getSymNameAttr());
    symbols.insert(variant, std::next(function->getIterator()));
  }
}

namespace {
struct SpecializeSizes : ingot::impl::SpecializeSizesPassBase<SpecializeSizes> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      specialize(function, symbols);
  }
};
} // namespace
