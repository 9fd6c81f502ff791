//===- IngotBase.td - The ingot dialect and its attributes ----------------===//

#ifndef INGOT_BASE_TD
#define INGOT_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ingot_Dialect : Dialect {
  let name = "ingot";
  let cppNamespace = "::ingot";
  let summary = "Graphs of neural-network ops on tensors, forward and backward";
  let description = [{
    A program is a `func.func` of these ops, and every public function is an
    entry point. A tensor type gives the shape in memory order, dense and
    row-major, as NumPy sees it.

    ```mlir
    func.func @layer(%x: tensor<?x56x56x64xf16> {ingot.dims = ["batch"]},
                     %w: tensor<64x3x3x64xf16> {ingot.immutable})
        -> tensor<?x56x56x64xf16>
        attributes {ingot.sizes = [#ingot.size<"batch", 1, 256>]} {
      %0 = ingot.conv %x, %w layout NHWC padding [1, 1]
          : (tensor<?x56x56x64xf16>, tensor<64x3x3x64xf16>) -> tensor<?x56x56x64xf16>
      %1 = ingot.activation relu %0 : tensor<?x56x56x64xf16>
      return %1 : tensor<?x56x56x64xf16>
    }
    ```

    ## Layouts

    A layout names a tensor's dimensions, outermost first. It is a permutation
    of `NC`, `NCW`, `NCHW` or `NCDHW`: batch, channels, depth, height and width.
    In a filter, `N` is the output channel and `C` the input channel.

    ## Element types

    | Types | Computed as | Taken by |
    |---|---|---|
    | `f32`, `f16`, `bf16` | `f32` | Every op |
    | `f8E4M3FN`, `f8E5M2`, `f8E4M3FNUZ`, `f8E5M2FNUZ` | `f32` | Every op but the recurrent ones |
    | `i8` (signed), `ui8`, `i32` | `i32` | The ops that say so |
    | `i64` | `i32`, from its low 32 bits | Those that take `i32`, but for products. It is meant for indices. |
    | `i16`, `ui16` | `i32` | The primitives |
    | `ui32`, `ui64` | `i32`, from and to the low 32 bits | The primitives |
    | `f64` | `f32` | `ingot.reorder` and the primitives |

    A conversion rounds to nearest, ties to even. A float that overflows becomes
    an infinity, or NaN in the types that have none. Integers saturate and take
    0 for NaN; the greatest `i32` that a float converts to is 2147483520.

    An `f16` or `bf16` result says how a value is stored if it has to be: one
    that stays inside a kernel is not rounded, unless it feeds a convolution or
    a matrix product. Use `ingot.cast` where rounding is wanted. The 8-bit types
    always round.

    ## Function attributes

    | Attribute | On | Meaning |
    |---|---|---|
    | `ingot.name = "x"` | argument, result | The name that the runtime reports. |
    | `ingot.immutable` | argument | The same data in every call, so it may be packed once. Its shape must be static. |
    | `ingot.dims = ["batch"]` | argument | The name of each `?` dimension. |
    | `ingot.sizes = [#ingot.size<"batch", 1, 256>]` | function | The bounds of named dimensions. |
    | `ingot.fusion = "none"` | function | Gives each primitive a kernel of its own, and keeps the written layouts. `"greedy"` chains layers whenever they fit. |

    ## Run-time sizes

    A `?` dimension is a size given at run time. Dimensions with one name are
    equal, and an unnamed one takes the size that the ops require of it. A `?`
    never broadcasts. Without declared bounds a size may be up to 4096, and as
    small as the convolutions allow. Each size must be a dimension of an
    argument, or a static multiple of it must be.

    After decomposition the entries of `ingot.sizes` are the symbols `s0`, `s1`,
    ..., and each type with a `?` has its shape as its encoding:
    `tensor<?x64xf16, affine_map<()[s0] -> (s0, 64)>>`. `ingot.reshapes` then lists
    the pairs of element counts that a call's sizes must make equal.

    ## Limits

    | Quantity | Limit |
    |---|---|
    | Rank | 16 |
    | Elements of a tensor, at the largest run-time sizes | 1 to 2^48; or 0 for an argument or a constant that no op reads |
    | Stride, dilation, padding | 16384 |
    | Elements of a pooling window | 2^24 |
    | A dimension along which an op gathers, joins, or pads with other than zeros | 2^31 - 1 |
    | Magnitude of any term of a map, over the map's whole domain | 2^62 |
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect"
  ];
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral nameAttrName = "ingot.name";
    static constexpr ::llvm::StringLiteral immutableAttrName = "ingot.immutable";
    static constexpr ::llvm::StringLiteral dimsAttrName = "ingot.dims";
    static constexpr ::llvm::StringLiteral sizesAttrName = "ingot.sizes";
    static constexpr ::llvm::StringLiteral fusionAttrName = "ingot.fusion";
    static constexpr ::llvm::StringLiteral reshapesAttrName = "ingot.reshapes";
  }];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
}

class Ingot_Attr<string name, string attrMnemonic>
    : AttrDef<Ingot_Dialect, name> {
  let mnemonic = attrMnemonic;
  let genVerifyDecl = 1;
}

def Ingot_SizeAttr : Ingot_Attr<"Size", "size"> {
  let summary = "A run-time size and its inclusive bounds";
  let parameters = (ins StringRefParameter<"the name">:$name,
                        AttrOrTypeParameter<"int64_t", "the least value">:$min,
                        AttrOrTypeParameter<"int64_t", "the greatest value">:$max);
  let assemblyFormat = "`<` $name `,` $min `,` $max `>`";
}

class Ingot_ScheduleField<string summary>
    : OptionalParameter<"std::optional<int64_t>", summary>;

def Ingot_ScheduleAttr : Ingot_Attr<"Schedule", "schedule"> {
  let summary = "How a contraction is split among workgroups and waves";
  let description = [{
    Fields are written by name, as in `#ingot.schedule<tile_m = 128, stages = 2>`.
    The cost model fills those that are left out.
  }];
  let parameters = (ins
    Ingot_ScheduleField<"rows of a workgroup's tile">:$tile_m,
    Ingot_ScheduleField<"columns of a workgroup's tile">:$tile_n,
    Ingot_ScheduleField<"reduction length of one step">:$tile_k,
    Ingot_ScheduleField<"waves along the rows">:$waves_m,
    Ingot_ScheduleField<"waves along the columns">:$waves_n,
    Ingot_ScheduleField<"steps in flight in the pipeline">:$stages,
    Ingot_ScheduleField<"workgroups that share a tile's reduction, whose sums a second kernel adds">:$split_k);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Ingot_ActivationMode : I32EnumAttr<"ActivationMode", "activation function", [
    I32EnumAttrCase<"Identity", 0, "identity">,
    I32EnumAttrCase<"Logistic", 1, "logistic">,
    I32EnumAttrCase<"Tanh", 2, "tanh">,
    I32EnumAttrCase<"Relu", 3, "relu">,
    I32EnumAttrCase<"Softplus", 4, "softplus">,
    I32EnumAttrCase<"Abs", 5, "abs">,
    I32EnumAttrCase<"Power", 6, "power">,
    I32EnumAttrCase<"ClippedRelu", 7, "clipped_relu">,
    I32EnumAttrCase<"LeakyRelu", 8, "leaky_relu">,
    I32EnumAttrCase<"Elu", 9, "elu">,
    I32EnumAttrCase<"Clamp", 10, "clamp">,
    I32EnumAttrCase<"Gelu", 11, "gelu">,
    I32EnumAttrCase<"Silu", 12, "silu">,
    I32EnumAttrCase<"HardSwish", 13, "hard_swish">,
    I32EnumAttrCase<"HardSigmoid", 14, "hard_sigmoid">]> {
  let cppNamespace = "::ingot";
}

def Ingot_ActivationAttr : Ingot_Attr<"Activation", "activation"> {
  let summary = "A function of `ingot.activation`, with all its coefficients";
  let description = [{
    As in `#ingot.activation<relu>` and `#ingot.activation<hard_sigmoid [0.2, 0.5]>`.
    `tanh` and `elu` may leave theirs out.
  }];
  let parameters = (ins
    EnumParameter<Ingot_ActivationMode>:$mode,
    OptionalParameter<"::mlir::DenseF32ArrayAttr",
                      "alpha, beta and gamma">:$coefficients);
  let assemblyFormat = "`<` $mode `` custom<Coefficients>($coefficients) `>`";
}

def Ingot_RnnCell : I32EnumAttr<"RnnCell", "recurrent cell", [
    I32EnumAttrCase<"Relu", 0, "relu">,
    I32EnumAttrCase<"Tanh", 1, "tanh">,
    I32EnumAttrCase<"Lstm", 2, "lstm">,
    I32EnumAttrCase<"Gru", 3, "gru">]> {
  let cppNamespace = "::ingot";
}

def Ingot_RnnDirection : I32EnumAttr<"RnnDirection", "direction", [
    I32EnumAttrCase<"Forward", 0, "forward">,
    I32EnumAttrCase<"Reverse", 1, "reverse">,
    I32EnumAttrCase<"Bidirectional", 2, "bidirectional">]> {
  let cppNamespace = "::ingot";
}

def Ingot_BatchNormMode : I32EnumAttr<"BatchNormMode", "batchnorm mode", [
    I32EnumAttrCase<"PerActivation", 0, "per_activation">,
    I32EnumAttrCase<"Spatial", 1, "spatial">]> {
  let cppNamespace = "::ingot";
}

def Ingot_PoolMode : I32EnumAttr<"PoolMode", "pooling mode", [
    I32EnumAttrCase<"Max", 0, "max">,
    I32EnumAttrCase<"Average", 1, "average">,
    I32EnumAttrCase<"AverageWithPadding", 2, "average_with_padding">]> {
  let cppNamespace = "::ingot";
}

def Ingot_PadMode : I32EnumAttr<"PadMode", "padding mode", [
    I32EnumAttrCase<"Constant", 0, "constant">,
    I32EnumAttrCase<"Reflect", 1, "reflect">,
    I32EnumAttrCase<"Edge", 2, "edge">,
    I32EnumAttrCase<"Wrap", 3, "wrap">]> {
  let cppNamespace = "::ingot";
}

def Ingot_ResizeMode : I32EnumAttr<"ResizeMode", "interpolation", [
    I32EnumAttrCase<"Floor", 0, "floor">,
    I32EnumAttrCase<"Ceil", 1, "ceil">,
    I32EnumAttrCase<"NearestDown", 2, "nearest_down">,
    I32EnumAttrCase<"NearestUp", 3, "nearest_up">,
    I32EnumAttrCase<"Linear", 4, "linear">,
    I32EnumAttrCase<"Cubic", 5, "cubic">]> {
  let cppNamespace = "::ingot";
}

def Ingot_ResizeGrid : I32EnumAttr<"ResizeGrid", "sampling grid", [
    I32EnumAttrCase<"Asymmetric", 0, "asymmetric">,
    I32EnumAttrCase<"HalfPixel", 1, "half_pixel">,
    I32EnumAttrCase<"AlignCorners", 2, "align_corners">]> {
  let cppNamespace = "::ingot";
}

def Ingot_ReduceMode : I32EnumAttr<"ReduceMode", "reduction", [
    I32EnumAttrCase<"Sum", 0, "sum">,
    I32EnumAttrCase<"Mean", 1, "mean">,
    I32EnumAttrCase<"Max", 2, "max">,
    I32EnumAttrCase<"Min", 3, "min">,
    I32EnumAttrCase<"ArgMax", 4, "argmax">,
    I32EnumAttrCase<"ArgMin", 5, "argmin">]> {
  let cppNamespace = "::ingot";
}

def Ingot_ReductionKind : I32EnumAttr<"ReductionKind", "kind of reduction", [
    I32EnumAttrCase<"Sum", 0, "sum">,
    I32EnumAttrCase<"Max", 1, "max">,
    I32EnumAttrCase<"Moments", 2, "moments">]> {
  let cppNamespace = "::ingot";
}

def Ingot_Float : AnyTypeOf<
    [F32, F16, BF16, F8E4M3FN, F8E5M2, F8E4M3FNUZ, F8E5M2FNUZ],
    "f32, f16, bf16 or fp8">;
def Ingot_Element : Type<CPred<"::ingot::isElementType($_self)">,
                         "f64, f32, f16, bf16, fp8, or 8- to 64-bit integer">;

def Ingot_Tensor : RankedTensorOf<[Ingot_Element]>;
def Ingot_FloatTensor : RankedTensorOf<[Ingot_Float]>;
def Ingot_NumberTensor : RankedTensorOf<[Ingot_Float, I8, UI8, I32, I64]>;
def Ingot_IndexTensor : RankedTensorOf<[I32, I64]>;
def Ingot_RealTensor : RankedTensorOf<[F32, F16, BF16]>;
def Ingot_CountTensor : 1DTensorOf<[I32]>;
def Ingot_FactorTensor : RankedTensorOf<[Ingot_Float, I8]>;
def Ingot_SumTensor : RankedTensorOf<[Ingot_Float, I32]>;
def Ingot_WideTensor : RankedTensorOf<[F32, I32]>;

def Ingot_Strict : NativeOpTrait<"Strict"> { let cppNamespace = "::ingot"; }

class Ingot_Op<string mnemonic, list<Trait> traits = []>
    : Op<Ingot_Dialect, mnemonic, !listconcat([Ingot_Strict], traits)>;

// An op whose result shape follows from its operands. The element type of the
// result is the author's choice, and by default follows the first operand's.
class Ingot_InferredShapeOp<string mnemonic, Type resultType,
                            list<Trait> traits = []>
    : Ingot_Op<mnemonic,
               !listconcat([Pure, InferTypeOpAdaptorWithIsCompatible], traits)> {
  let results = (outs resultType:$result);
  let hasVerifier = 1;
  let extraClassDefinition = [{
    bool $cppClass::isCompatibleReturnTypes(::mlir::TypeRange lhs,
                                            ::mlir::TypeRange rhs) {
      return ::mlir::succeeded(::mlir::verifyCompatibleShapes(lhs, rhs));
    }
  }];
}

// An op whose result has the type of its `input` operand.
class Ingot_SameTypeOp<string mnemonic, Type type, list<string> others = []>
    : Ingot_Op<mnemonic,
               [Pure, AllTypesMatch<!listconcat(["input", "result"], others)>]> {
  let results = (outs type:$result);
  let hasVerifier = 1;
}

#endif // INGOT_BASE_TD
