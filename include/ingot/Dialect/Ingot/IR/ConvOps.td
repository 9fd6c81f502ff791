//===- ConvOps.td - Convolutions, their gradients, and matmul -------------===//

#ifndef INGOT_CONV_OPS_TD
#define INGOT_CONV_OPS_TD

include "ingot/Dialect/Ingot/IR/IngotBase.td"


defvar Ingot_ConvClauses = (ins
    StrAttr:$layout,
    OptionalAttr<StrAttr>:$filter_layout,
    OptionalAttr<StrAttr>:$output_layout,
    OptionalAttr<DenseI64ArrayAttr>:$strides,
    OptionalAttr<DenseI64ArrayAttr>:$padding,
    OptionalAttr<DenseI64ArrayAttr>:$dilations,
    DefaultValuedAttr<I64Attr, "1">:$groups,
    OptionalAttr<Ingot_ScheduleAttr>:$schedule);

class Ingot_ConvFormat<string operands, string otherClauses = ""> {
  string format = operands # [{ `layout` custom<Name>($layout)
    oilist(`filter_layout` custom<Name>($filter_layout)
         | `output_layout` custom<Name>($output_layout)
         | `strides` custom<Short>($strides)
         | `padding` custom<Short>($padding)
         | `dilations` custom<Short>($dilations)}] # otherClauses # [{
         | `groups` custom<Number>($groups)
         | `schedule` custom<Short>($schedule))
    attr-dict `:` functional-type(operands, results)
  }];
}

defvar Ingot_ConvMethods = [{
  /// Returns the clauses of the forward convolution, with their defaults.
  ConvGeometry getGeometry();
}];

def Ingot_ConvOp : Ingot_InferredShapeOp<"conv", Ingot_SumTensor> {
  let summary = "Forward convolution in one to three spatial dimensions";
  let description = [{
    Cross-correlates `input` with `filter`. With `k` an output channel of group
    `g`, `c` one of the `C` channels of a group, `o` a position and `t` a tap:

    ```
    result[n, k, o] = sum over c, t of
        input[n, g * C + c, o * stride + t * dilation - padding] * filter[k, c, t]
    ```

    The operands have one element type. Floats accumulate in `f32`, and the
    result may have any float type; `i8` accumulates in, and gives, `i32`. The
    filter's shape and the input's channel count must be static.

    | Clause | Meaning | Default |
    |---|---|---|
    | `layout` | Layout of the input | required |
    | `filter_layout`, `output_layout` | Layouts of the other two | `layout` |
    | `strides`, `dilations` | One value for each spatial dimension, in the order D, H, W | 1 |
    | `padding` | Zeros on both sides of each spatial dimension, or all leading then all trailing amounts: `[top, left, bottom, right]` | 0 |
    | `groups` | Independent groups of adjacent channels; the filter's `C` is that of one group | 1 |
    | `schedule` | Overrides the cost model's choices | |

    A spatial dimension of the result has the size
    `(input + padding - dilation * (filter - 1) - 1) / stride + 1`, rounded down.

    ```mlir
    %y = ingot.conv %x, %w layout NHWC strides [2, 2] padding [3, 3]
        schedule <tile_m = 128, stages = 2>
        : (tensor<8x224x224x3xf16>, tensor<64x7x7x3xf16>) -> tensor<8x112x112x64xf16>
    ```
  }];
  let arguments = !con(
      (ins Ingot_FactorTensor:$input, Ingot_FactorTensor:$filter),
      Ingot_ConvClauses);
  let assemblyFormat = Ingot_ConvFormat<"$input `,` $filter">.format;
  let extraClassDeclaration = Ingot_ConvMethods;
}

def Ingot_ConvDataGradOp : Ingot_Op<"conv_data_grad", [Pure]> {
  let summary = "Gradient of a convolution with respect to its input";
  let description = [{
    The clauses and the rules for types are those of the forward `ingot.conv`:
    `layout` is the result's, and `output_layout` that of `output_grad`.

    ```
    result[n, g * C + c, i] = sum over k in group g, and over the o and t with
        o * stride + t * dilation - padding = i, of
        output_grad[n, k, o] * filter[k, c, t]
    ```

    A stride lets several input sizes give one output size, so a `?` along a
    strided dimension needs the result's symbolic shape as its encoding.

    ```mlir
    %dx = ingot.conv_data_grad %dy, %w layout NHWC strides [2, 2] padding [1, 1]
        : (tensor<8x28x28x128xf16>, tensor<128x3x3x64xf16>) -> tensor<8x56x56x64xf16>
    ```
  }];
  let arguments = !con(
      (ins Ingot_FactorTensor:$output_grad, Ingot_FactorTensor:$filter),
      Ingot_ConvClauses);
  let results = (outs Ingot_SumTensor:$result);
  let assemblyFormat = Ingot_ConvFormat<"$output_grad `,` $filter">.format;
  let extraClassDeclaration = Ingot_ConvMethods;
  let hasVerifier = 1;
}

def Ingot_ConvWeightGradOp : Ingot_Op<"conv_weight_grad", [Pure]> {
  let summary = "Gradient of a convolution with respect to its filter";
  let description = [{
    The clauses and the rules for types are those of the forward `ingot.conv`:
    `filter_layout` is the result's, and `output_layout` that of `output_grad`.

    ```
    result[k, c, t] = sum over n, o of
        input[n, g * C + c, o * stride + t * dilation - padding] * output_grad[n, k, o]
    ```

    ```mlir
    %dw = ingot.conv_weight_grad %x, %dy layout NHWC strides [2, 2] padding [1, 1]
        : (tensor<8x56x56x64xf16>, tensor<8x28x28x128xf16>) -> tensor<128x3x3x64xf32>
    ```
  }];
  let arguments = !con(
      (ins Ingot_FactorTensor:$input, Ingot_FactorTensor:$output_grad),
      Ingot_ConvClauses);
  let results = (outs Ingot_SumTensor:$result);
  let assemblyFormat = Ingot_ConvFormat<"$input `,` $output_grad">.format;
  let extraClassDeclaration = Ingot_ConvMethods;
  let hasVerifier = 1;
}

def Ingot_ConvTransposeOp
    : Ingot_InferredShapeOp<"conv_transpose", Ingot_SumTensor> {
  let summary = "Transposed convolution";
  let description = [{
    The filter's `N` is the input channel, and its `C` the output channel within
    a group. The clauses are those of `ingot.conv`, with `layout` the input's and
    `output_layout` the result's.

    ```
    result[n, g * C + c, o] = sum over k in group g, and over the i and t with
        i * stride + t * dilation - padding = o, of input[n, k, i] * filter[k, c, t]
    ```

    A spatial dimension of the result has the size
    `(input - 1) * stride + dilation * (filter - 1) + 1 - padding + output_padding`.
    `output_padding` is 0 by default, and less than the stride.

    The gradients are ops that have the same clauses, but for `layout` and
    `output_layout` changing places and `output_padding` left out:

    | Gradient | Op |
    |---|---|
    | Of `input` | `ingot.conv %dy, %filter` |
    | Of `filter` | `ingot.conv_weight_grad %dy, %input` |

    ```mlir
    %y = ingot.conv_transpose %x, %w layout NCHW strides [2, 2] padding [1, 1]
        output_padding [1, 1]
        : (tensor<8x64x14x14xf32>, tensor<64x32x3x3xf32>) -> tensor<8x32x28x28xf32>
    ```
  }];
  let arguments = !con(
      (ins Ingot_FactorTensor:$input, Ingot_FactorTensor:$filter),
      Ingot_ConvClauses,
      (ins OptionalAttr<DenseI64ArrayAttr>:$output_padding));
  let assemblyFormat = Ingot_ConvFormat<"$input `,` $filter",
      "| `output_padding` custom<Short>($output_padding)">.format;
  let extraClassDeclaration = [{
    /// Returns the convolution whose data gradient this op is: its input is
    /// this op's result.
    ConvGeometry getGeometry();
  }];
}

def Ingot_MatmulOp : Ingot_InferredShapeOp<"matmul", Ingot_SumTensor> {
  let summary = "Multiplies matrices, or batches of them";
  let description = [{
    `result[..., m, n]` is the sum over `k` of `lhs[..., m, k] * rhs[..., k, n]`.
    `transpose_lhs` and `transpose_rhs` exchange the last two dimensions of an
    operand. The dimensions before those broadcast as in NumPy. The rules for
    element types are those of `ingot.conv`.

    ```mlir
    %y = ingot.matmul %x, %w transpose_rhs
        : (tensor<4x8x512xf16>, tensor<1000x512xf16>) -> tensor<4x8x1000xf16>
    ```
  }];
  let arguments = (ins Ingot_FactorTensor:$lhs, Ingot_FactorTensor:$rhs,
                       UnitAttr:$transpose_lhs, UnitAttr:$transpose_rhs,
                       OptionalAttr<Ingot_ScheduleAttr>:$schedule);
  let assemblyFormat = [{
    $lhs `,` $rhs
    oilist(`transpose_lhs` $transpose_lhs | `transpose_rhs` $transpose_rhs
         | `schedule` custom<Short>($schedule))
    attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    /// Returns the maps to `lhs` and `rhs` from the result's coordinates
    /// followed by `k`.
    std::array<::mlir::AffineMap, 2> getOperandMaps();
  }];
}

#endif // INGOT_CONV_OPS_TD
