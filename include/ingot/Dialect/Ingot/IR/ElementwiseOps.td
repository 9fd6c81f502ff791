//===- ElementwiseOps.td - Bias, activations and arithmetic ---------------===//

#ifndef INGOT_ELEMENTWISE_OPS_TD
#define INGOT_ELEMENTWISE_OPS_TD

include "ingot/Dialect/Ingot/IR/IngotBase.td"

def Ingot_BiasOp : Ingot_SameTypeOp<"bias", Ingot_NumberTensor> {
  let summary = "Adds a value to each channel";
  let description = [{
    `bias` has the shape `C`, or the input's rank and layout with 1 in every
    other dimension. Element types are as for `ingot.add`.

    ```mlir
    %y = ingot.bias %x, %b layout NCHW : tensor<8x64x56x56xf16>, tensor<64xf32>
    ```
  }];
  let arguments = (ins Ingot_NumberTensor:$input, Ingot_NumberTensor:$bias,
                       StrAttr:$layout);
  let assemblyFormat = [{
    $input `,` $bias `layout` custom<Name>($layout) attr-dict
    `:` type($input) `,` type($bias)
  }];
}

def Ingot_BiasGradOp : Ingot_Op<"bias_grad", [Pure]> {
  let summary = "Sums each channel";
  let description = [{
    The gradient of `ingot.bias`, and so of a convolution's bias: the sum of
    `output_grad` over every dimension but `C`. The result has either shape that
    a bias may have, and any float type.

    ```mlir
    %db = ingot.bias_grad %dy layout NCHW : (tensor<8x64x56x56xf16>) -> tensor<64xf32>
    ```
  }];
  let arguments = (ins Ingot_FloatTensor:$output_grad, StrAttr:$layout);
  let results = (outs Ingot_FloatTensor:$result);
  let assemblyFormat = [{
    $output_grad `layout` custom<Name>($layout) attr-dict
    `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

defvar Ingot_Coefficients = (ins OptionalAttr<F32Attr>:$alpha,
                                 OptionalAttr<F32Attr>:$beta,
                                 OptionalAttr<F32Attr>:$gamma);

defvar Ingot_CoefficientsAndType = [{
  oilist(`alpha` custom<Number>($alpha) | `beta` custom<Number>($beta)
       | `gamma` custom<Number>($gamma))
  attr-dict `:` type($input)
}];

def Ingot_ActivationOp : Ingot_SameTypeOp<"activation", Ingot_FloatTensor> {
  let summary = "Applies an activation function";
  let description = [{
    | Mode | Result | Coefficients |
    |---|---|---|
    | `identity` | `x` | |
    | `logistic` | `1 / (1 + exp(-x))` | |
    | `tanh` | `beta * tanh(alpha * x)` | optional |
    | `relu` | `max(0, x)` | |
    | `softplus` | `log(1 + exp(x))` | |
    | `abs` | `abs(x)` | |
    | `power` | `v ^ gamma` for `v = alpha + beta * x`; 0 where `v <= 0` | required |
    | `clipped_relu` | `min(alpha, max(0, x))` | required |
    | `leaky_relu` | `x` if `x > 0`, else `alpha * x` | required |
    | `elu` | `x` if `x > 0`, else `alpha * (exp(x) - 1)` | optional |
    | `clamp` | `max(alpha, min(beta, x))` | required |
    | `gelu` | `x * (1 + erf(x / sqrt(2))) / 2` | |
    | `silu` | `x / (1 + exp(-x))` | |
    | `hard_swish` | `x * max(0, min(1, x / 6 + 1 / 2))` | |
    | `hard_sigmoid` | `max(0, min(1, alpha * x + beta))` | required |

    An optional coefficient is 1 by default. Every mode turns NaN into NaN.

    ```mlir
    %y = ingot.activation leaky_relu %x alpha 0.1 : tensor<8x64xf32>
    ```
  }];
  let arguments = !con(
      (ins Ingot_ActivationMode:$mode, Ingot_FloatTensor:$input),
      Ingot_Coefficients);
  let assemblyFormat = !strconcat("$mode $input", Ingot_CoefficientsAndType);
  let extraClassDeclaration = [{
    /// Returns how many of alpha, beta and gamma, in that order, `mode` uses.
    static unsigned getNumCoefficients(ActivationMode mode);

    /// Returns alpha, beta and gamma, with 1 for those left out.
    std::array<float, 3> getCoefficients();
  }];
}

def Ingot_ActivationGradOp
    : Ingot_SameTypeOp<"activation_grad", Ingot_FloatTensor, ["output_grad"]> {
  let summary = "Gradient of an activation function";
  let description = [{
    `input` is the `x` of the forward op, whose modes and coefficients apply.
    For `relu` the forward result serves as well. With `dy` for `output_grad`
    and `s(x)` for the logistic function:

    | Mode | Result |
    |---|---|
    | `identity` | `dy` |
    | `logistic` | `dy * s(x) * (1 - s(x))` |
    | `tanh` | `dy * alpha * beta * (1 - tanh(alpha * x)^2)` |
    | `relu` | `dy` if `x > 0`, else 0 |
    | `softplus` | `dy * s(x)` |
    | `abs` | `dy` if `x > 0`, else `-dy` |
    | `power` | `dy * gamma * beta * v ^ (gamma - 1)` if `v = alpha + beta * x > 0`, else 0 |
    | `clipped_relu` | `dy` if `0 < x <= alpha`, else 0 |
    | `leaky_relu` | `dy` if `x > 0`, else `dy * alpha` |
    | `elu` | `dy` if `x > 0`, else `dy * alpha * exp(x)` |
    | `clamp` | `dy` if `alpha < x <= beta`, else 0 |
    | `gelu` | `dy * ((1 + erf(x / sqrt(2))) / 2 + x * exp(-x^2 / 2) / sqrt(2 pi))` |
    | `silu` | `dy * (s(x) + x * s(x) * (1 - s(x)))` |
    | `hard_swish` | 0 if `x <= -3`, `dy` if `x >= 3`, else `dy * (x / 3 + 1 / 2)` |
    | `hard_sigmoid` | `dy * alpha` if `0 < alpha * x + beta < 1`, else 0 |

    ```mlir
    %dx = ingot.activation_grad leaky_relu %x, %dy alpha 0.1 : tensor<8x64xf32>
    ```
  }];
  let arguments = !con(
      (ins Ingot_ActivationMode:$mode, Ingot_FloatTensor:$input,
           Ingot_FloatTensor:$output_grad),
      Ingot_Coefficients);
  let assemblyFormat =
      !strconcat("$mode $input `,` $output_grad", Ingot_CoefficientsAndType);
  let extraClassDeclaration = [{
    /// Returns alpha, beta and gamma, with 1 for those left out.
    std::array<float, 3> getCoefficients();
  }];
}

def Ingot_PreluOp : Ingot_SameTypeOp<"prelu", Ingot_FloatTensor> {
  let summary = "A leaky ReLU with a tensor of slopes";
  let description = [{
    Gives `x` if `x > 0`, else `slope * x`. `slope` broadcasts to the input as in
    NumPy, and may have any float type.

    ```mlir
    %y = ingot.prelu %x, %slope : tensor<8x64x56x56xf16>, tensor<64x1x1xf32>
    ```
  }];
  let arguments = (ins Ingot_FloatTensor:$input, Ingot_FloatTensor:$slope);
  let assemblyFormat =
      "$input `,` $slope attr-dict `:` type($input) `,` type($slope)";
}

def Ingot_PreluGradOp : Ingot_Op<"prelu_grad", [
    Pure, AllTypesMatch<["input", "output_grad", "input_grad"]>,
    AllTypesMatch<["slope", "slope_grad"]>]> {
  let summary = "Gradients of `ingot.prelu`";
  let description = [{
    The first result is `dy` if `x > 0`, else `slope * dy`. The second holds for
    each slope the sum, over the elements that it applies to, of 0 if `x > 0`,
    else `x * dy`.

    ```mlir
    %dx, %dslope = ingot.prelu_grad %x, %slope, %dy
        : tensor<8x64x56x56xf16>, tensor<64x1x1xf32>
    ```
  }];
  let arguments = (ins Ingot_FloatTensor:$input, Ingot_FloatTensor:$slope,
                       Ingot_FloatTensor:$output_grad);
  let results = (outs Ingot_FloatTensor:$input_grad,
                      Ingot_FloatTensor:$slope_grad);
  let assemblyFormat = [{
    $input `,` $slope `,` $output_grad attr-dict
    `:` type($input) `,` type($slope)
  }];
  let hasVerifier = 1;
}

class Ingot_BinaryOp<string mnemonic>
    : Ingot_InferredShapeOp<mnemonic, Ingot_NumberTensor> {
  let description = [{
    The operands broadcast as in NumPy, and each tensor may have any float or
    integer type. The maths is in `i32`, which wraps around, if both operands are
    integers, and otherwise in `f32`.

    ```mlir
    %y = ingot.}] # mnemonic # [{ %a, %b : (tensor<8x1x64xf16>, tensor<7x1xf32>) -> tensor<8x7x64xf16>
    ```
  }];
  let arguments = (ins Ingot_NumberTensor:$lhs, Ingot_NumberTensor:$rhs);
  let assemblyFormat =
      "$lhs `,` $rhs attr-dict `:` functional-type(operands, results)";
}

def Ingot_AddOp : Ingot_BinaryOp<"add"> {
  let summary = "Adds two tensors element by element";
}

def Ingot_MultiplyOp : Ingot_BinaryOp<"multiply"> {
  let summary = "Multiplies two tensors element by element";
}

def Ingot_CastOp : Ingot_Op<"cast", [Pure]> {
  let summary = "Rounds to an element type";
  let description = [{
    Rounds to the nearest value of the result's element type, ties to even,
    even where the value stays inside a kernel. Either type may be an integer.

    ```mlir
    %y = ingot.cast %x : tensor<8x64xf32> to tensor<8x64xbf16>
    ```
  }];
  let arguments = (ins Ingot_NumberTensor:$input);
  let results = (outs Ingot_NumberTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
  let hasVerifier = 1;
}

class Ingot_QuantizationOp<string mnemonic, Type from, Type to>
    : Ingot_Op<mnemonic, [Pure]> {
  let arguments = (ins from:$input, Ingot_FloatTensor:$scale,
                       Optional<Ingot_NumberTensor>:$zero_point);
  let results = (outs to:$result);
  let assemblyFormat = [{
    $input `,` $scale (`zero_point` $zero_point^)?
    attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def Ingot_QuantizeOp : Ingot_QuantizationOp<"quantize", Ingot_FloatTensor,
    RankedTensorOf<[I8, UI8, F8E4M3FN, F8E5M2, F8E4M3FNUZ, F8E5M2FNUZ]>> {
  let summary = "Scales to an 8-bit type";
  let description = [{
    Gives `input / scale + zero_point`, saturated to the result's type. For an
    integer type the quotient is first rounded, with ties to even. `scale` and
    `zero_point` broadcast to the input as in NumPy.

    ```mlir
    %q = ingot.quantize %x, %scale zero_point %zero
        : (tensor<8x64xf32>, tensor<f32>, tensor<ui8>) -> tensor<8x64xui8>
    ```
  }];
}

def Ingot_DequantizeOp
    : Ingot_QuantizationOp<"dequantize", Ingot_NumberTensor, Ingot_FloatTensor> {
  let summary = "Gives the values that quantised ones stand for";
  let description = [{
    Gives `(input - zero_point) * scale`, with the operands of `ingot.quantize`.

    ```mlir
    %w = ingot.dequantize %q, %scales : (tensor<8x64xi8>, tensor<8x1xf32>) -> tensor<8x64xf32>
    ```
  }];
}

#endif // INGOT_ELEMENTWISE_OPS_TD
