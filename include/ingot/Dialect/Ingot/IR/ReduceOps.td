//===- ReduceOps.td - Reductions along dimensions, and softmax ------------===//

#ifndef INGOT_DIALECT_INGOT_IR_REDUCEOPS_TD
#define INGOT_DIALECT_INGOT_IR_REDUCEOPS_TD

include "ingot/Dialect/Ingot/IR/IngotBase.td"

def Ingot_ReduceOp : Ingot_Op<"reduce", [Pure]> {
  let summary = "Combines the elements along some dimensions";
  let description = [{
    `dims` lists dimensions in ascending order. The result either lacks them all
    or has 1 for each, and may have any element type.

    | Mode | Result |
    |---|---|
    | `sum` | The sum: in `i32`, which wraps around, for integers |
    | `mean` | The sum in `f32` over the number of elements |
    | `max`, `min` | The greatest or least element, or NaN if one is NaN |
    | `argmax`, `argmin` | The position of the first such element, along one dimension of at most 2^24 |

    The last four compare in `f32`, which rounds integers beyond 2^24.

    ```mlir
    %y = ingot.reduce mean %x dims [2, 3] : (tensor<8x64x7x7xf16>) -> tensor<8x64xf16>
    ```
  }];
  let arguments = (ins Ingot_ReduceMode:$mode, Ingot_NumberTensor:$input,
                       DenseI64ArrayAttr:$dims);
  let results = (outs Ingot_NumberTensor:$result);
  let assemblyFormat = [{
    $mode $input `dims` $dims attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    /// Returns the map from the input's coordinates to the result's.
    ::mlir::AffineMap getResultMap();
  }];
  let hasVerifier = 1;
}

def Ingot_SoftmaxOp : Ingot_SameTypeOp<"softmax", Ingot_FloatTensor> {
  let summary = "Softmax, or its logarithm, along one dimension";
  let description = [{
    With `m` the maximum along `dim` and `s` the sum of `exp(x - m)` along it,
    the result is `exp(x - m) / s`, or with `log`, `x - m - log(s)`.

    ```mlir
    %y = ingot.softmax log %x dim 1 : tensor<8x1000xf32>
    ```
  }];
  let arguments = (ins Ingot_FloatTensor:$input, I64Attr:$dim, UnitAttr:$log);
  let assemblyFormat = "(`log` $log^)? $input `dim` $dim attr-dict `:` type($input)";
}

#endif // INGOT_DIALECT_INGOT_IR_REDUCEOPS_TD
