//===- MovementOps.td - Ops that rearrange elements -----------------------===//

#ifndef INGOT_DIALECT_INGOT_IR_MOVEMENTOPS_TD
#define INGOT_DIALECT_INGOT_IR_MOVEMENTOPS_TD

include "ingot/Dialect/Ingot/IR/IngotBase.td"

// An op whose result has the element type of its `input` operand.
class Ingot_MovementOp<string mnemonic>
    : Ingot_Op<mnemonic, [Pure, AllElementTypesMatch<["input", "result"]>]> {
  let results = (outs Ingot_NumberTensor:$result);
  let hasVerifier = 1;
}

// The same, for an op whose result shape follows from its operands.
class Ingot_InferredMovementOp<string mnemonic>
    : Ingot_InferredShapeOp<mnemonic, Ingot_NumberTensor,
                            [AllElementTypesMatch<["input", "result"]>]>;

def Ingot_ReshapeOp : Ingot_MovementOp<"reshape"> {
  let summary = "Gives the same elements, in the same order, another shape";
  let description = [{
    Each `?` of the result takes the size of the input's next `?`, and the last
    takes whatever remains. For any other division of run-time sizes, state the
    result's symbolic shape as its encoding. A call is refused if its sizes do
    not give both tensors the same number of elements.

    ```mlir
    %y = ingot.reshape %x : (tensor<?x8x?x?xf16>) -> tensor<?x2x4x?xf16>
    ```
  }];
  let arguments = (ins Ingot_NumberTensor:$input);
  let assemblyFormat = "$input attr-dict `:` functional-type(operands, results)";
}

def Ingot_BroadcastOp : Ingot_MovementOp<"broadcast"> {
  let summary = "Repeats a tensor along new and unit dimensions";
  let description = [{
    The rule is NumPy's. A `?` that is not the input's needs the result's
    symbolic shape as its encoding.

    ```mlir
    %y = ingot.broadcast %x : (tensor<64x1xf16>) -> tensor<8x64x7xf16>
    ```
  }];
  let arguments = (ins Ingot_NumberTensor:$input);
  let assemblyFormat = "$input attr-dict `:` functional-type(operands, results)";
}

def Ingot_TransposeOp : Ingot_InferredMovementOp<"transpose"> {
  let summary = "Permutes dimensions";
  let description = [{
    Dimension `i` of the result is dimension `order[i]` of the input.

    ```mlir
    %y = ingot.transpose %x order [0, 2, 1] : (tensor<8x64x7xf16>) -> tensor<8x7x64xf16>
    ```
  }];
  let arguments = (ins Ingot_NumberTensor:$input, DenseI64ArrayAttr:$order);
  let assemblyFormat =
      "$input `order` $order attr-dict `:` functional-type(operands, results)";
}

def Ingot_SliceOp : Ingot_InferredMovementOp<"slice"> {
  let summary = "Takes evenly spaced elements along one dimension";
  let description = [{
    This is Python's `from:to:step`: each clause may be left out, a negative
    position counts from the end, and a negative step goes backwards. Positions
    are not clamped. A slice that leaves a static dimension is an error, and one
    that leaves a `?` reads zeros there.

    ```mlir
    %y = ingot.slice %x dim 1 from -2 step -3 : (tensor<8x64xf16>) -> tensor<8x21xf16>
    ```
  }];
  let arguments = (ins Ingot_NumberTensor:$input, I64Attr:$dim,
                       OptionalAttr<I64Attr>:$from, OptionalAttr<I64Attr>:$to,
                       DefaultValuedAttr<I64Attr, "1">:$step);
  let assemblyFormat = [{
    $input `dim` $dim
    oilist(`from` custom<Number>($from) | `to` custom<Number>($to)
         | `step` custom<Number>($step))
    attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    /// Returns the first position and the number of elements that the op takes
    /// from a dimension of `size`.
    std::pair<::mlir::AffineExpr, ::mlir::AffineExpr>
    getRange(::mlir::AffineExpr size);
  }];
}

def Ingot_ConcatOp : Ingot_InferredShapeOp<"concat", Ingot_NumberTensor,
                                           [SameOperandsAndResultElementType]> {
  let summary = "Joins tensors along one dimension";
  let description = [{
    The inputs agree in every other dimension.

    ```mlir
    %y = ingot.concat %a, %b dim 1 : (tensor<8x64xf16>, tensor<8x3xf16>) -> tensor<8x67xf16>
    ```
  }];
  let arguments = (ins Variadic<Ingot_NumberTensor>:$inputs, I64Attr:$dim);
  let assemblyFormat =
      "$inputs `dim` $dim attr-dict `:` functional-type(operands, results)";
}

def Ingot_PadOp : Ingot_InferredMovementOp<"pad"> {
  let summary = "Extends each dimension at both ends";
  let description = [{
    `before` and `after` have an amount for each dimension. A negative one drops
    elements of the extended tensor.

    | Mode | `a b c` with 2 before and 3 after |
    |---|---|
    | `constant` | `v v a b c v v v`, where `v` is `value`, or 0 |
    | `reflect` | `c b a b c b a b` |
    | `edge` | `a a a b c c c c` |
    | `wrap` | `b c a b c a b c` |

    ```mlir
    %y = ingot.pad reflect %x before [0, 2] after [0, 3]
        : (tensor<8x3xf16>) -> tensor<8x8xf16>
    ```
  }];
  let arguments = (ins Ingot_PadMode:$mode, Ingot_NumberTensor:$input,
                       DenseI64ArrayAttr:$before, DenseI64ArrayAttr:$after,
                       OptionalAttr<F32Attr>:$value);
  let assemblyFormat = [{
    $mode $input `before` $before `after` $after
    (`value` custom<Number>($value)^)?
    attr-dict `:` functional-type(operands, results)
  }];
}

def Ingot_GatherOp : Ingot_InferredMovementOp<"gather"> {
  let summary = "Picks slices by indices that are given at run time";
  let description = [{
    The dimensions of `indices` take the place of dimension `dim`:
    `result[a..., i..., b...]` is `input[a..., indices[i...], b...]`. A negative
    index counts from the end, and one that is outside gives zero.

    ```mlir
    %y = ingot.gather %table, %tokens dim 0
        : (tensor<1000x64xf16>, tensor<8x20xi64>) -> tensor<8x20x64xf16>
    ```
  }];
  let arguments = (ins Ingot_NumberTensor:$input, Ingot_IndexTensor:$indices,
                       I64Attr:$dim);
  let assemblyFormat = [{
    $input `,` $indices `dim` $dim attr-dict `:` functional-type(operands, results)
  }];
}

def Ingot_ResizeOp : Ingot_MovementOp<"resize"> {
  let summary = "Samples a tensor on a finer or coarser grid";
  let description = [{
    `scales` has a factor for each dimension, and the result's size is the
    input's times that, rounded down. Without it, each factor is the quotient of
    the two sizes, and a `?` of the result is the input's unless the result's
    encoding says otherwise. Element `o` of a dimension samples the input at a
    position `p`, which is computed in `f32`:

    | Grid | `p` |
    |---|---|
    | `asymmetric` | `o / factor` |
    | `half_pixel` | `(o + 0.5) / factor - 0.5` |
    | `align_corners` | `o * (input size - 1) / max(result size - 1, 1)` |

    | Mode | Result |
    |---|---|
    | `floor`, `ceil` | The element at `p` rounded down, or up |
    | `nearest_down`, `nearest_up` | The nearest element, with ties going down, or up |
    | `linear` | The 2 elements around `p` in each dimension, weighted linearly |
    | `cubic` | The 4 elements around `p`, weighted by Keys' kernel with `alpha`, by default -0.75 |

    Positions outside the input take its edge. A result may weigh at most 64
    elements, and resized dimensions have at most 2^22.

    ```mlir
    %y = ingot.resize linear %x grid half_pixel scales [1.0, 1.0, 2.0, 2.0]
        : (tensor<8x64x?x?xf16>) -> tensor<8x64x?x?xf16>
    ```
  }];
  let arguments = (ins Ingot_ResizeMode:$mode, Ingot_NumberTensor:$input,
                       Ingot_ResizeGrid:$grid,
                       OptionalAttr<DenseF32ArrayAttr>:$scales,
                       OptionalAttr<F32Attr>:$alpha);
  let assemblyFormat = [{
    $mode $input `grid` $grid
    oilist(`scales` custom<Short>($scales) | `alpha` custom<Number>($alpha))
    attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    /// Returns the size that `scale` makes of `size`.
    static ::mlir::AffineExpr getScaledSize(::mlir::AffineExpr size, float scale);

    /// Returns whether the op does more than copy along `dim`.
    bool resizes(unsigned dim);

    /// Returns how many elements of a resized dimension a result weighs.
    unsigned getNumTaps();
  }];
}

#endif // INGOT_DIALECT_INGOT_IR_MOVEMENTOPS_TD
