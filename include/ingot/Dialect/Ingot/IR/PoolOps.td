//===- PoolOps.td - Pooling and its gradient ------------------------------===//

#ifndef INGOT_POOL_OPS_TD
#define INGOT_POOL_OPS_TD

include "ingot/Dialect/Ingot/IR/IngotBase.td"


defvar Ingot_PoolClauses = (ins
    StrAttr:$layout,
    OptionalAttr<DenseI64ArrayAttr>:$window,
    OptionalAttr<DenseI64ArrayAttr>:$strides,
    OptionalAttr<DenseI64ArrayAttr>:$padding,
    OptionalAttr<DenseI64ArrayAttr>:$dilations);

defvar Ingot_PoolFormat = [{
  `layout` custom<Name>($layout)
  oilist(`window` custom<Short>($window) | `strides` custom<Short>($strides)
       | `padding` custom<Short>($padding)
       | `dilations` custom<Short>($dilations))
  attr-dict `:` functional-type(operands, results)
}];

defvar Ingot_PoolMethods = [{
  /// Returns the op's clauses with their defaults filled in.
  PoolGeometry getGeometry();
}];

def Ingot_PoolTensor : RankedTensorOf<[Ingot_Float, I8, UI8]>;

def Ingot_PoolOp : Ingot_InferredShapeOp<"pool", Ingot_PoolTensor> {
  let summary = "Pooling in one to three spatial dimensions";
  let description = [{
    The window of position `o` holds the elements at
    `o * stride + t * dilation - padding` for each tap `t` of `window`. The other
    clauses, and the result's size, are those of `ingot.conv`; more trailing
    padding gives a size that is rounded up. Without `window`, and then without
    the other clauses, pooling is global: every spatial size of the result is 1.

    | Mode | Result | For a window of padding alone |
    |---|---|---|
    | `max` | The greatest element inside the input, or NaN if one is NaN | The least finite value of the result's type |
    | `average` | The sum over the number of elements inside the input | 0 |
    | `average_with_padding` | The sum over the number of taps | 0 |

    The result has the input's layout. Each may have any float type, `i8` or
    `ui8`; the maths is in `f32`.

    ```mlir
    %y = ingot.pool max %x layout NHWC window [3, 3] strides [2, 2] padding [1, 1]
        : (tensor<8x112x112x64xf16>) -> tensor<8x56x56x64xf16>
    %global = ingot.pool average %y layout NHWC
        : (tensor<8x56x56x64xf16>) -> tensor<8x1x1x64xf16>
    ```
  }];
  let arguments = !con((ins Ingot_PoolMode:$mode, Ingot_PoolTensor:$input),
                       Ingot_PoolClauses);
  let assemblyFormat = !strconcat("$mode $input", Ingot_PoolFormat);
  let extraClassDeclaration = Ingot_PoolMethods;
}

def Ingot_PoolArgmaxOp : Ingot_Op<"pool_argmax", [Pure]> {
  let summary = "Tells where max pooling finds its results";
  let description = [{
    The clauses and the result's shape are those of `ingot.pool`. Each element
    is the position of its window's first maximum, or first NaN, among the
    elements of its channel and sample in the order D, H, W; or -1 for a window
    of padding alone. There may be at most 2^24 such positions.

    ```mlir
    %where = ingot.pool_argmax %x layout NCHW window [2, 2] strides [2, 2]
        : (tensor<8x64x56x56xf16>) -> tensor<8x64x28x28xi64>
    ```
  }];
  let arguments = !con((ins Ingot_PoolTensor:$input), Ingot_PoolClauses);
  let results = (outs Ingot_IndexTensor:$result);
  let assemblyFormat = !strconcat("$input", Ingot_PoolFormat);
  let extraClassDeclaration = Ingot_PoolMethods;
  let hasVerifier = 1;
}

def Ingot_PoolGradOp : Ingot_Op<"pool_grad", [Pure]> {
  let summary = "Gradient of pooling";
  let description = [{
    `input` and the clauses are those of the forward `ingot.pool`, and the result
    has the input's shape. Each element of `output_grad` goes to its window, and
    what overlapping windows give is added.

    | Mode | Who gets it |
    |---|---|
    | `max` | The first maximum, or the first NaN, with taps in the order D, H, W whatever the layout |
    | `average`, `average_with_padding` | Every element, divided as in the forward op |

    Global `max` needs static spatial sizes, within the limit for a window.

    ```mlir
    %dx = ingot.pool_grad max %x, %dy layout NHWC window [2, 2] strides [2, 2]
        : (tensor<8x56x56x64xf16>, tensor<8x28x28x64xf16>) -> tensor<8x56x56x64xf16>
    ```
  }];
  let arguments = !con((ins Ingot_PoolMode:$mode, Ingot_FloatTensor:$input,
                            Ingot_FloatTensor:$output_grad),
                       Ingot_PoolClauses);
  let results = (outs Ingot_FloatTensor:$result);
  let assemblyFormat =
      !strconcat("$mode $input `,` $output_grad", Ingot_PoolFormat);
  let extraClassDeclaration = Ingot_PoolMethods;
  let hasVerifier = 1;
}

#endif // INGOT_POOL_OPS_TD
