//===- IngotOps.td - Ops of the ingot dialect -----------------------------===//

#ifndef INGOT_OPS_TD
#define INGOT_OPS_TD

include "ingot/Dialect/Ingot/IR/IngotBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// An op whose result shape follows from its operands. The element type of the
// result is the author's choice, and by default that of the first operand.
class Ingot_InferredShapeOp<string mnemonic>
    : Ingot_Op<mnemonic, [Pure, InferTypeOpAdaptorWithIsCompatible]> {
  let results = (outs Ingot_Tensor:$result);
  let hasVerifier = 1;
  let extraClassDefinition = [{
    bool $cppClass::isCompatibleReturnTypes(::mlir::TypeRange lhs,
                                            ::mlir::TypeRange rhs) {
      return ::mlir::succeeded(::mlir::verifyCompatibleShapes(lhs, rhs));
    }
  }];
}

// An op whose result has the type of its `input` operand.
class Ingot_SameTypeOp<string mnemonic>
    : Ingot_Op<mnemonic, [Pure, AllTypesMatch<["input", "result"]>]> {
  let results = (outs Ingot_Tensor:$result);
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Ops that users write
//===----------------------------------------------------------------------===//

def Ingot_ConvOp : Ingot_InferredShapeOp<"conv"> {
  let summary = "Forward convolution in one to three spatial dimensions";
  let description = [{
    Cross-correlates `input` with `filter`, accumulating in `f32`. The two have
    the same element type; the result may have another. The filter's shape and
    the input's channel count must be static.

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
  let arguments = (ins Ingot_Tensor:$input, Ingot_Tensor:$filter,
                       StrAttr:$layout,
                       OptionalAttr<StrAttr>:$filter_layout,
                       OptionalAttr<StrAttr>:$output_layout,
                       OptionalAttr<DenseI64ArrayAttr>:$strides,
                       OptionalAttr<DenseI64ArrayAttr>:$padding,
                       OptionalAttr<DenseI64ArrayAttr>:$dilations,
                       DefaultValuedAttr<I64Attr, "1">:$groups,
                       OptionalAttr<Ingot_ScheduleAttr>:$schedule);
  let assemblyFormat = [{
    $input `,` $filter `layout` custom<Layout>($layout)
    oilist(`filter_layout` custom<Layout>($filter_layout)
         | `output_layout` custom<Layout>($output_layout)
         | `strides` custom<Short>($strides)
         | `padding` custom<Short>($padding)
         | `dilations` custom<Short>($dilations)
         | `groups` $groups | `schedule` custom<Short>($schedule))
    attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    /// Returns the op's clauses with their defaults filled in.
    ConvGeometry getGeometry();
  }];
}

def Ingot_BiasOp : Ingot_SameTypeOp<"bias"> {
  let summary = "Adds a value to each channel";
  let description = [{
    `bias` has the shape `C`, or the input's rank and layout with 1 in every
    other dimension. It may have any element type.

    ```mlir
    %y = ingot.bias %x, %b layout NCHW : tensor<8x64x56x56xf16>, tensor<64xf32>
    ```
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Tensor:$bias, StrAttr:$layout);
  let assemblyFormat = [{
    $input `,` $bias `layout` custom<Layout>($layout) attr-dict
    `:` type($input) `,` type($bias)
  }];
}

def Ingot_BatchNormOp : Ingot_SameTypeOp<"batchnorm"> {
  let summary = "Batch normalisation for inference";
  let description = [{
    Computes `(input - mean) * factor + bias`, where `factor` is
    `scale / sqrt(variance + epsilon)`. The four parameters have the input's
    rank and layout, and any element type.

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
  let arguments = (ins Ingot_BatchNormMode:$mode, Ingot_Tensor:$input,
                       Ingot_Tensor:$scale, Ingot_Tensor:$bias,
                       Ingot_Tensor:$mean, Ingot_Tensor:$variance,
                       StrAttr:$layout, F32Attr:$epsilon);
  let assemblyFormat = [{
    $mode $input `,` $scale `,` $bias `,` $mean `,` $variance
    `layout` custom<Layout>($layout) `epsilon` $epsilon attr-dict
    `:` type($input) `,`
    custom<ParameterTypes>(type($scale), type($bias), type($mean), type($variance))
  }];
}

def Ingot_ActivationOp : Ingot_SameTypeOp<"activation"> {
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

    An optional coefficient is 1 by default. Every mode turns NaN into NaN.

    ```mlir
    %y = ingot.activation leaky_relu %x alpha 0.1 : tensor<8x64xf32>
    ```
  }];
  let arguments = (ins Ingot_ActivationMode:$mode, Ingot_Tensor:$input,
                       OptionalAttr<F32Attr>:$alpha,
                       OptionalAttr<F32Attr>:$beta,
                       OptionalAttr<F32Attr>:$gamma);
  let assemblyFormat = [{
    $mode $input oilist(`alpha` $alpha | `beta` $beta | `gamma` $gamma)
    attr-dict `:` type($input)
  }];
  let extraClassDeclaration = [{
    /// Returns how many of alpha, beta and gamma, in that order, `mode` uses.
    static unsigned getNumCoefficients(ActivationMode mode);

    /// Returns alpha, beta and gamma, with 1 for those left out.
    std::array<float, 3> getCoefficients();
  }];
}

class Ingot_BinaryOp<string mnemonic> : Ingot_InferredShapeOp<mnemonic> {
  let description = [{
    The operands broadcast as in NumPy, and may have any element types.

    ```mlir
    %y = ingot.}] # mnemonic # [{ %a, %b : (tensor<8x1x64xf16>, tensor<7x1xf32>) -> tensor<8x7x64xf16>
    ```
  }];
  let arguments = (ins Ingot_Tensor:$lhs, Ingot_Tensor:$rhs);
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
    even where the value stays inside a kernel.

    ```mlir
    %y = ingot.cast %x : tensor<8x64xf32> to tensor<8x64xbf16>
    ```
  }];
  let arguments = (ins Ingot_Tensor:$input);
  let results = (outs Ingot_Tensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
  let hasVerifier = 1;
}

def Ingot_ExternalConstantOp : Ingot_Op<"external_constant", [Pure]> {
  let summary = "A tensor in a safetensors file";
  let description = [{
    The tensor is read at compile time and must have the stated type. A relative
    path starts at the folder of the file in the op's location, which is the
    `.mlir` file unless a `loc` says otherwise.

    ```mlir
    %w = ingot.external_constant "conv1.weight" from "resnet.safetensors"
        : tensor<64x3x7x7xf16>
    ```
  }];
  let arguments = (ins StrAttr:$key, StrAttr:$file);
  let results = (outs StaticShapeTensorOf<[F32, F16, BF16]>:$result);
  let assemblyFormat = "$key `from` $file attr-dict `:` type($result)";
}

//===----------------------------------------------------------------------===//
// Primitives
//===----------------------------------------------------------------------===//

def Ingot_ConstantOp
    : Ingot_Op<"constant", [Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "A tensor given in the IR";
  let description = [{
    ```mlir
    %b = ingot.constant dense<[0.5, -1.0]> : tensor<2xf32>
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs StaticShapeTensorOf<[F32, F16, BF16]>:$result);
  let assemblyFormat = "attr-dict $value";
  let hasVerifier = 1;
}

def Ingot_PointwiseOp : Ingot_Op<"pointwise", [Pure, IsolatedFromAbove]> {
  let summary = "Computes each element with a scalar program";
  let description = [{
    The body takes one element of each input as an `f32`, whatever the tensor's
    element type, and yields an `f32`, which is converted to the result's
    element type. It may hold these ops:

    | Dialect | Ops |
    |---|---|
    | `arith`, on `f32` | `constant`, `addf`, `subf`, `mulf`, `divf`, `negf`, `maximumf`, `minimumf`, `maxnumf`, `minnumf`, `cmpf`, `select` |
    | `arith`, on `i1` | `constant`, `andi`, `ori`, `xori`, `select` |
    | `arith`, between `f32` and `f16` or `bf16` | `truncf`, `extf` |
    | `math`, on `f32` | `absf`, `copysign`, `fma`, `floor`, `ceil`, `roundeven`, `sqrt`, `rsqrt`, `exp`, `exp2`, `expm1`, `log`, `log2`, `log1p`, `powf`, `tanh`, `erf` |

    The inputs broadcast as in NumPy. `maps` overrides that with one map for
    each input, from the result's coordinates to the input's. Each coordinate is
    a different one of the result's, or 0 for a dimension of size 1.

    ```mlir
    %y = ingot.pointwise (%a = %x, %b = %gate)
        : (tensor<8x64xf16>, tensor<64xf32>) -> tensor<8x64xf16> {
      %t = math.tanh %b : f32
      %p = arith.mulf %a, %t : f32
      ingot.yield %p : f32
    }
    %transposed = ingot.pointwise (%a = %x) maps [affine_map<(i, j) -> (j, i)>]
        : (tensor<8x64xf16>) -> tensor<64x8xf16> {
      ingot.yield %a : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Ingot_Tensor>:$inputs,
                       OptionalAttr<AffineMapArrayAttr>:$maps);
  let results = (outs Ingot_Tensor:$result);
  let regions = (region SizedRegion<1>:$body);
  let skipDefaultBuilders = 1;
  let builders = [
    OpBuilder<(ins "::mlir::RankedTensorType":$type, "::mlir::ValueRange":$inputs,
                   "::llvm::ArrayRef<::mlir::AffineMap>":$maps,
                   "ScalarBuilder":$buildBody)>
  ];
  let extraClassDeclaration = [{
    /// Returns for each input the map from the result's coordinates to its own.
    ::llvm::SmallVector<::mlir::AffineMap> getIndexingMaps();

    /// Returns the scalar that the body yields.
    ::mlir::Value getYieldedValue();
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Ingot_ContractionOp : Ingot_Op<"contraction", [Pure]> {
  let summary = "A sum of products over a nest of loops";
  let description = [{
    `extents` gives the length of each loop in terms of the function's run-time
    sizes. The three other maps take the loops to coordinates, and are linear.
    `result[result_map]` is the sum of `lhs[lhs_map] * rhs[rhs_map]` over the
    loops that `result_map` does not use. A read outside a tensor gives zero,
    and a write outside is dropped.

    As a matrix product, the loops that only `lhs` and the result use are the
    rows, those that only `rhs` and the result use are the columns, and those
    that all three use are a batch. Within each kind, and within the reduction,
    later loops vary faster.

    ```mlir
    %y = ingot.contraction %a, %b
        extents affine_map<() -> (8, 32, 64)>
        lhs affine_map<(m, n, k) -> (m, k)>
        rhs affine_map<(m, n, k) -> (n, k)>
        result affine_map<(m, n, k) -> (m, n)>
        : (tensor<8x64xf16>, tensor<32x64xf16>) -> tensor<8x32xf32>
    ```
  }];
  let arguments = (ins Ingot_Tensor:$lhs, Ingot_Tensor:$rhs,
                       AffineMapAttr:$extents, AffineMapAttr:$lhs_map,
                       AffineMapAttr:$rhs_map, AffineMapAttr:$result_map,
                       OptionalAttr<Ingot_ScheduleAttr>:$schedule);
  let results = (outs RankedTensorOf<[F32]>:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `extents` $extents `lhs` $lhs_map `rhs` $rhs_map
    `result` $result_map (`schedule` custom<Short>($schedule)^)? attr-dict
    `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def Ingot_FusedOp : Ingot_Op<"fused", [RecursiveMemoryEffects, NoRegionArguments]> {
  let summary = "The work of one kernel";
  let description = [{
    Holds pointwise ops and at most one contraction, which read tensors from
    outside directly. Only the yielded values, which have one shape, are stored.
    With a contraction they all depend on it, and each op on the way reads its
    values at the op's own coordinates. Every op rounds to its result's type.

    A `prepare` region depends only on constants and immutable arguments, and
    runs once before the first call.

    ```mlir
    %y = ingot.fused -> tensor<64xf16> {
      %0 = ingot.pointwise (%a = %x) : (tensor<64xf32>) -> tensor<64xf16> {
        ingot.yield %a : f32
      }
      ingot.yield %0 : tensor<64xf16>
    }
    ```
  }];
  let arguments = (ins UnitAttr:$prepare);
  let results = (outs Variadic<Ingot_Tensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    (`prepare` $prepare^)? `->` type($results) $body attr-dict
  }];
  let hasRegionVerifier = 1;
}

def Ingot_YieldOp : Ingot_Op<"yield", [
    Pure, Terminator, ParentOneOf<["PointwiseOp", "FusedOp"]>]> {
  let summary = "Gives the results of a region";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

#endif // INGOT_OPS_TD
