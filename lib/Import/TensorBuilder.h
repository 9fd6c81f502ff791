//===- TensorBuilder.h - Builds ops on the importer's tensors -------------===//

#ifndef INGOT_LIB_IMPORT_TENSORBUILDER_H
#define INGOT_LIB_IMPORT_TENSORBUILDER_H

#include "Number.h"
#include "Tensor.h"
#include "ingot/Dialect/Ingot/IR/IngotOps.h"

/// Returns failure if `result` is one.
#define IMPORT_TRY(result)                                                     \
  if (mlir::failed(result))                                                    \
  return mlir::failure()

/// The same, and otherwise declares `name` as the value of the FailureOr.
#define IMPORT_LET(name, result)                                               \
  auto name##OrFailure = result;                                               \
  IMPORT_TRY(name##OrFailure);                                                 \
  auto &(name) = *name##OrFailure

namespace ingot::importer {

using Integers = llvm::SmallVector<int64_t>;
using Numbers = llvm::ArrayRef<Number>;
using Formula = llvm::function_ref<Number(Numbers)>;

/// No op is built for an empty result, nor to rearrange known elements.
class TensorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// `real` is the type that computed f32 tensors get.
  TensorBuilder(const mlir::ImplicitLocOpBuilder &builder, Sizes &sizes,
                mlir::Type real)
      : ImplicitLocOpBuilder(builder), sizes(sizes), real(real) {}

  /// Starts an error, which fails the import whatever the caller returns.
  mlir::InFlightDiagnostic error();
  bool hasFailed() const { return numErrors > 0; }

  // Sizes.

  Sizes &getSizes() const { return sizes; }
  mlir::AffineExpr size(int64_t value) { return getAffineConstantExpr(value); }
  mlir::AffineExpr count(llvm::ArrayRef<mlir::AffineExpr> shape);
  /// Fails without an error if the import must start over with other symbols.
  mlir::LogicalResult equate(mlir::AffineExpr lhs, mlir::AffineExpr rhs,
                             const llvm::Twine &what);
  mlir::FailureOr<int64_t> requireStatic(mlir::AffineExpr size,
                                         const llvm::Twine &what);
  mlir::FailureOr<Integers> requireStatic(llvm::ArrayRef<mlir::AffineExpr> list,
                                          const llvm::Twine &what);
  /// Checks the dialect's limits, and keeps run-time dimensions above zero.
  mlir::LogicalResult checkShape(llvm::ArrayRef<mlir::AffineExpr> shape);
  /// Reports an integer that no kernel can hold.
  bool checkFitsDevice(double integer);
  mlir::FailureOr<Shape> broadcastShapes(llvm::ArrayRef<Tensor> tensors);

  // Types and values.

  /// Returns the element type in which ops give a tensor of `element`.
  mlir::Type getComputedType(mlir::Type element);
  mlir::RankedTensorType getType(llvm::ArrayRef<mlir::AffineExpr> shape,
                                 mlir::Type stored);
  /// Returns a tensor in the type that it has, in which constants stay exact.
  mlir::Value getExactValue(const Tensor &tensor);
  /// Returns it in the type `stored`, by default the computed one.
  mlir::Value getValue(const Tensor &tensor, mlir::Type stored = {});

  // Tensors.

  Tensor fill(mlir::Type element, Shape shape, double number) {
    return {element, std::move(shape), {}, {Scalar::get(number, element)}};
  }
  Tensor list(llvm::ArrayRef<mlir::AffineExpr> integers);
  /// Returns 0, 1, 2, ... as a vector.
  Tensor iota(mlir::AffineExpr length);

  /// Builds an op from its result's type and `args`.
  template <typename Op, typename... Args>
  Tensor create(mlir::Type element, Shape shape, Args &&...args) {
    Tensor result{element, std::move(shape)};
    if (!result.isEmpty())
      result.value =
          Op::create(*this, getType(result.shape, getComputedType(element)),
                     std::forward<Args>(args)...);
    return result;
  }

  /// Computes each element from those of `inputs`, which broadcast. A condition
  /// is stored as 0 or 1, an integer wraps around, and a float is rounded.
  mlir::FailureOr<Tensor> map(mlir::Type element, llvm::ArrayRef<Tensor> inputs,
                              Formula formula);
  /// Reduces the same over `axes`, which stay with size 1, in f32 or i32.
  mlir::FailureOr<llvm::SmallVector<Tensor, 2>>
  accumulate(ReductionKind kind, llvm::ArrayRef<Tensor> inputs,
             llvm::ArrayRef<int64_t> axes, Formula formula);

  /// The caller has checked the shapes and axes of these.
  Tensor reshape(Tensor tensor, Shape shape);
  Tensor broadcast(const Tensor &tensor, Shape shape);
  Tensor transpose(const Tensor &tensor, llvm::ArrayRef<int64_t> order);
  Tensor slice(const Tensor &tensor, int64_t axis, mlir::AffineExpr first,
               mlir::AffineExpr length, int64_t step = 1);
  Tensor concat(llvm::ArrayRef<Tensor> tensors, int64_t axis);
  /// Reads `tensor` at `coordinates` of the result's, and zero outside it.
  Tensor remap(const Tensor &tensor, Shape shape,
               llvm::ArrayRef<mlir::AffineExpr> coordinates);
  /// Returns the coordinates of a result of `rank` dimensions.
  Shape getCoordinates(int64_t rank);
  /// Gives a vector the shape that broadcasts it along `axis` of `rank`.
  Tensor alignWith(const Tensor &vector, int64_t axis, int64_t rank);

protected:
  /// Starts each error.
  llvm::StringRef subject;

private:
  mlir::Value materialize(const Tensor &tensor);
  mlir::Value materializeSize(Scalar scalar, mlir::Type stored);
  /// Returns `remap`'s result if it takes no op, and else an absent tensor.
  Tensor remapKnown(const Tensor &tensor, const Shape &shape,
                    llvm::ArrayRef<mlir::AffineExpr> coordinates);

  Sizes &sizes;
  mlir::Type real;
  unsigned numErrors = 0;
};

/// Ends the errors that static sizes would avoid.
constexpr llvm::StringLiteral fixSizesHint =
    "; fix the sizes with --size NAME=VALUE";

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_TENSORBUILDER_H
