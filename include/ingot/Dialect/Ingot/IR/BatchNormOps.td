//===- BatchNormOps.td - Batch normalisation ------------------------------===//

#ifndef INGOT_BATCH_NORM_OPS_TD
#define INGOT_BATCH_NORM_OPS_TD

include "ingot/Dialect/Ingot/IR/IngotBase.td"

def Ingot_BatchNormOp : Ingot_SameTypeOp<"batchnorm", Ingot_FloatTensor> {
  let summary = "Batch normalisation for inference";
  let description = [{
    Computes `(input - mean) * factor + bias`, where `factor` is
    `scale / sqrt(variance + epsilon)`. The four parameters have the input's
    rank and layout, and any float type.

    | Mode | Parameters of an `NCHW` input |
    |---|---|
    | `spatial` | `1xCx1x1`, or plain `C` |
    | `per_activation` | `1xCxHxW` |

    After the input's type comes one type for all parameters, or one for each.

    ```mlir
    %y = ingot.batchnorm spatial %x, %scale, %bias, %mean, %variance
        layout NHWC epsilon 1.0e-5 : tensor<8x56x56x64xf16>, tensor<64xf32>
    ```
  }];
  let arguments = (ins Ingot_BatchNormMode:$mode, Ingot_FloatTensor:$input,
                       Ingot_FloatTensor:$scale, Ingot_FloatTensor:$bias,
                       Ingot_FloatTensor:$mean, Ingot_FloatTensor:$variance,
                       StrAttr:$layout, F32Attr:$epsilon);
  let assemblyFormat = [{
    $mode $input `,` $scale `,` $bias `,` $mean `,` $variance
    `layout` custom<Name>($layout) `epsilon` $epsilon attr-dict
    `:` type($input) `,`
    custom<ParameterTypes>(type($scale), type($bias), type($mean), type($variance))
  }];
}

def Ingot_BatchNormApplyOp
    : Ingot_SameTypeOp<"batchnorm_apply", Ingot_FloatTensor> {
  let summary = "Batch normalisation with a given inverse deviation";
  let description = [{
    Computes `(input - mean) * (scale * inverse_deviation) + bias`. The modes,
    parameters and types are written as for `ingot.batchnorm`.

    ```mlir
    %y = ingot.batchnorm_apply spatial %x, %scale, %bias, %mean, %rho
        layout NHWC : tensor<8x56x56x64xf16>, tensor<64xf32>
    ```
  }];
  let arguments = (ins Ingot_BatchNormMode:$mode, Ingot_FloatTensor:$input,
                       Ingot_FloatTensor:$scale, Ingot_FloatTensor:$bias,
                       Ingot_FloatTensor:$mean,
                       Ingot_FloatTensor:$inverse_deviation, StrAttr:$layout);
  let assemblyFormat = [{
    $mode $input `,` $scale `,` $bias `,` $mean `,` $inverse_deviation
    `layout` custom<Name>($layout) attr-dict `:` type($input) `,`
    custom<ParameterTypes>(type($scale), type($bias), type($mean),
                           type($inverse_deviation))
  }];
}

def Ingot_BatchNormTrainingOp : Ingot_Op<"batchnorm_training", [Pure]> {
  let summary = "Batch normalisation with the batch's own statistics";
  let description = [{
    Each parameter belongs to `M` elements `x` of the input: those of a channel
    in `spatial` mode, and those at one place of every sample in
    `per_activation` mode.

    ```
    mean              = sum(x) / M
    variance          = sum((x - mean)^2) / M
    inverse_deviation = 1 / sqrt(variance + epsilon)
    result            = (x - mean) * inverse_deviation * scale + bias
    ```

    The results are `result`, `mean` and `inverse_deviation`. The clause
    `running(%mean, %variance, %factor)` adds the two updated statistics:

    ```
    (1 - factor) * running mean     + factor * mean
    (1 - factor) * running variance + factor * variance * M / max(M - 1, 1)
    ```

    `factor` is a tensor of rank 0, so a constant or a run-time value. `scale`
    has a shape that `ingot.batchnorm` takes, and all other parameters and
    statistics have the same one. Every tensor may have its own float type; the
    formulas use the statistics before they are rounded to theirs.

    ```mlir
    !c = tensor<64xf32>
    %y, %mean, %rho, %new:2 = ingot.batchnorm_training spatial %x, %scale, %bias
        running(%old_mean, %old_variance, %factor) layout NHWC epsilon 1.0e-5
        : (tensor<8x56x56x64xf16>, !c, !c, !c, !c, tensor<f32>)
        -> (tensor<8x56x56x64xf16>, !c, !c, !c, !c)
    ```
  }];
  let arguments = (ins Ingot_BatchNormMode:$mode, Ingot_FloatTensor:$input,
                       Ingot_FloatTensor:$scale, Ingot_FloatTensor:$bias,
                       Variadic<Ingot_FloatTensor>:$running,
                       StrAttr:$layout, F32Attr:$epsilon);
  let results = (outs Ingot_FloatTensor:$output, Ingot_FloatTensor:$mean,
                      Ingot_FloatTensor:$inverse_deviation,
                      Variadic<Ingot_FloatTensor>:$updated);
  let assemblyFormat = [{
    $mode $input `,` $scale `,` $bias (`running` `(` $running^ `)`)?
    `layout` custom<Name>($layout) `epsilon` $epsilon attr-dict
    `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def Ingot_BatchNormGradOp : Ingot_Op<"batchnorm_grad", [Pure]> {
  let summary = "Gradients of batch normalisation in training";
  let description = [{
    Gives the gradients of `ingot.batchnorm_training` with respect to its input,
    scale and bias, in that order. With `dy` for `output_grad`:

    ```
    normal     = (x - mean) * inverse_deviation
    bias_grad  = sum(dy)
    scale_grad = sum(dy * normal)
    input_grad = scale * inverse_deviation * (dy - bias_grad / M - normal * scale_grad / M)
    ```

    The op has either `saved(%mean, %inverse_deviation)`, which it trusts, or an
    `epsilon`, with which it computes those two again. The saved statistics and
    the last two results have the shape of `scale`. Every tensor may have its
    own float type.

    ```mlir
    !x = tensor<8x56x56x64xf16>
    !c = tensor<64xf32>
    %dx, %dscale, %dbias = ingot.batchnorm_grad spatial %x, %dy, %scale
        saved(%mean, %rho) layout NHWC : (!x, !x, !c, !c, !c) -> (!x, !c, !c)
    ```
  }];
  let arguments = (ins Ingot_BatchNormMode:$mode, Ingot_FloatTensor:$input,
                       Ingot_FloatTensor:$output_grad, Ingot_FloatTensor:$scale,
                       Variadic<Ingot_FloatTensor>:$saved,
                       StrAttr:$layout, OptionalAttr<F32Attr>:$epsilon);
  let results = (outs Ingot_FloatTensor:$input_grad,
                      Ingot_FloatTensor:$scale_grad,
                      Ingot_FloatTensor:$bias_grad);
  let assemblyFormat = [{
    $mode $input `,` $output_grad `,` $scale (`saved` `(` $saved^ `)`)?
    `layout` custom<Name>($layout) (`epsilon` custom<Number>($epsilon)^)?
    attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

#endif // INGOT_BATCH_NORM_OPS_TD
