//===- Primitives.td - Constants, and the ops that kernels are made of ----===//

#ifndef INGOT_PRIMITIVES_TD
#define INGOT_PRIMITIVES_TD

include "ingot/Dialect/Ingot/IR/IngotBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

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
  let results = (outs StaticShapeTensorOf<[Ingot_Element]>:$result);
  let assemblyFormat = "$key `from` $file attr-dict `:` type($result)";
}

def Ingot_ConstantOp
    : Ingot_Op<"constant", [Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "A tensor given in the IR";
  let description = [{
    ```mlir
    %b = ingot.constant dense<[0.5, -1.0]> : tensor<2xf32>
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs StaticShapeTensorOf<[Ingot_Element]>:$result);
  let assemblyFormat = "attr-dict $value";
  let hasVerifier = 1;
}

def Ingot_IotaOp : Ingot_Op<"iota", [Pure]> {
  let summary = "The numbers 0, 1, 2, ...";
  let description = [{
    Element `i` is `i`. It takes no memory: a kernel computes what it reads. A
    pointwise op or a reduction that reads it through a map thus sees its own
    coordinates, or any expression of them and of the run-time sizes. A `?` needs
    the symbolic shape as its encoding, and the size is at most 2^31.

    ```mlir
    %i = ingot.iota : tensor<64xi32>
    ```
  }];
  let results = (outs 1DTensorOf<[I32]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Ingot_PointwiseOp : Ingot_Op<"pointwise", [Pure, IsolatedFromAbove]> {
  let summary = "Computes each element with a scalar program";
  let description = [{
    The body takes one element of each input: an `f32` from a float tensor, and
    an `i32` from an integer one. It yields likewise, and that value is converted
    to the result's element type. A product and a sum may be contracted into one
    rounding, which `math.fma` never is. The body may hold these ops:

    | Dialect | Ops |
    |---|---|
    | `arith`, on `f32` | `constant`, `addf`, `subf`, `mulf`, `divf`, `negf`, `maximumf`, `minimumf`, `maxnumf`, `minnumf`, `cmpf`, `select` |
    | `arith`, on `i32` | `constant`, `addi`, `subi`, `muli`, `maxsi`, `minsi`, `andi`, `ori`, `xori`, `cmpi`, `select`; `divsi` and `remsi` (not by 0, nor of the least value by -1); `shli`, `shrui` and `shrsi` (by 0 to 31) |
    | `arith`, between `f32` and `i32` | `sitofp`, `fptosi` (of a value in range) |
    | `arith`, on `i1` | `constant`, `andi`, `ori`, `xori`, `select` |
    | `arith`, between `f32` and `f16` or `bf16` | `truncf`, `extf` |
    | `math`, on `f32` | `absf`, `copysign`, `fma`, `floor`, `ceil`, `roundeven`, `sqrt`, `rsqrt`, `exp`, `exp2`, `expm1`, `log`, `log2`, `log1p`, `powf`, `tanh`, `erf` |

    The inputs broadcast as in NumPy. `maps` overrides that with one map for
    each input, from the result's coordinates to the input's. The maps may
    multiply, `floordiv` and `mod` by constants and by the function's run-time
    sizes. A read outside an input gives zero. A `?` of the result is equal to
    each `?` of an input that it indexes directly; if there is none, the result
    needs its symbolic shape as its encoding. With both `maps` and an encoding,
    no sizes need be equal.

    `lookup` reads the first input at computed coordinates. It lists dimensions
    of that input, for which its map gives 0, and the integer inputs that follow
    it give those coordinates, one each.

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
    %rows = ingot.pointwise (%a = %x, %i = %indices)
        maps [affine_map<(i, j) -> (0, j)>, affine_map<(i, j) -> (i)>] lookup [0]
        : (tensor<8x64xf16>, tensor<3xi32>) -> tensor<3x64xf16> {
      ingot.yield %a : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Ingot_Tensor>:$inputs,
                       OptionalAttr<AffineMapArrayAttr>:$maps,
                       OptionalAttr<DenseI64ArrayAttr>:$lookup);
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

    /// Removes `maps` if broadcasting gives the same.
    void dropImpliedMaps();

    /// Returns whether each element of an input goes to the same place in the
    /// result, which has the same shape.
    bool readsInPlace(unsigned input);

    /// Returns whether an input is read at computed coordinates.
    bool looksUp(unsigned input) { return input == 0 && getLookup(); }

    /// Returns whether the op is not certain to stay inside an input.
    bool mayReadOutside(unsigned input);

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
    `result[result_map]` is the sum of `lhs[lhs_map] * rhs[rhs_map]` over the
    loops that `result_map` does not use. These maps are like those of
    `ingot.pointwise`. A read outside a tensor gives zero, and a write outside is dropped.
    Floats give `f32`, and `i8` gives `i32`.

    `extents` gives the length of each loop in terms of the function's run-time
    sizes. That of a summed loop may also depend on the loops that the result
    uses, and may then be 0. A strided data gradient uses this to give each phase
    of the stride only its own taps.

    As a matrix product, the loops that only `lhs` and the result use are the
    rows, those that only `rhs` and the result use are the columns, and those
    that all three use are a batch. Within each kind, and within the reduction,
    later loops vary faster.

    ```mlir
    %y = ingot.contraction %a, %b
        extents affine_map<(m, n, k) -> (8, 32, 64)>
        lhs affine_map<(m, n, k) -> (m, k)>
        rhs affine_map<(m, n, k) -> (n, k)>
        result affine_map<(m, n, k) -> (m, n)>
        : (tensor<8x64xf16>, tensor<32x64xf16>) -> tensor<8x32xf32>
    ```
  }];
  let arguments = (ins Ingot_FactorTensor:$lhs, Ingot_FactorTensor:$rhs,
                       AffineMapAttr:$extents, AffineMapAttr:$lhs_map,
                       AffineMapAttr:$rhs_map, AffineMapAttr:$result_map,
                       OptionalAttr<Ingot_ScheduleAttr>:$schedule);
  let results = (outs Ingot_WideTensor:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `extents` $extents `lhs` $lhs_map `rhs` $rhs_map
    `result` $result_map (`schedule` custom<Short>($schedule)^)? attr-dict
    `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def Ingot_ReductionOp : Ingot_Op<"reduction", [Pure, IsolatedFromAbove]> {
  let summary = "Sums, maxima and moments over a nest of loops";
  let description = [{
    `extents` and `maps` are as for `ingot.contraction`. The `result` map lists
    the loops that are kept, with 0 for a dimension of size 1, and all results
    have that shape. The body is like that of `ingot.pointwise`, but yields one
    value for each kind, which is reduced over the other loops.

    | Kind | Value | Results |
    |---|---|---|
    | `sum` | `f32` or `i32` | The sum |
    | `max` | `f32` | The maximum: NaN if any value is, and -inf if there is none |
    | `moments` | `f32` | The mean, and the mean of the squared distances from it |

    A read outside an input gives zero. With `skip_padding`, which `moments` does
    not take, an iteration with such a read contributes nothing.

    ```mlir
    %mean, %variance = ingot.reduction [moments] (%a = %x)
        extents affine_map<(n, c) -> (512, 64)>
        maps [affine_map<(n, c) -> (n, c)>] result affine_map<(n, c) -> (c)>
        : (tensor<512x64xf16>) -> (tensor<64xf32>, tensor<64xf32>) {
      ingot.yield %a : f32
    }
    ```
  }];
  let arguments = (ins
      Variadic<Ingot_Tensor>:$inputs,
      TypedArrayAttrBase<Ingot_ReductionKind, "kinds of reduction">:$kinds,
      AffineMapAttr:$extents, AffineMapArrayAttr:$maps,
      AffineMapAttr:$result_map, UnitAttr:$skip_padding);
  let results = (outs Variadic<Ingot_WideTensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let skipDefaultBuilders = 1;
  let builders = [
    OpBuilder<(ins "::llvm::ArrayRef<ReductionKind>":$kinds,
                   "::mlir::ValueRange":$inputs, "::mlir::AffineMap":$extents,
                   "::llvm::ArrayRef<::mlir::AffineMap>":$maps,
                   "::mlir::AffineMap":$resultMap, "bool":$skipPadding,
                   "ScalarsBuilder":$buildBody)>
  ];
  let extraClassDeclaration = [{
    ::llvm::SmallVector<ReductionKind> getKindList();

    /// Returns for each input the map from the loops to its coordinates.
    ::llvm::SmallVector<::mlir::AffineMap> getIndexingMaps();

    /// Returns the scalars that the body yields, one for each kind.
    ::mlir::ValueRange getYieldedValues();
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Ingot_InsertOp : Ingot_Op<"insert", [Pure, AllElementTypesMatch<["part", "result"]>]> {
  let summary = "Fills a part of a larger tensor in place";
  let description = [{
    The result holds `part` from the coordinates `offsets` on, and elsewhere what
    `whole` holds; without `whole`, nothing else is defined yet. It shares the
    memory of `whole`, so no other insert may continue from that, and the parts
    of a chain of inserts must not overlap. This lets the kernels that compute
    the inputs of a concatenation write its result.

    ```mlir
    %0 = ingot.insert %a at affine_map<() -> (0, 0)> : tensor<8x64xf16> into tensor<8x67xf16>
    %y = ingot.insert %b into %0 at affine_map<() -> (0, 64)>
        : tensor<8x3xf16> into tensor<8x67xf16>
    ```
  }];
  let arguments = (ins Ingot_Tensor:$part, Optional<Ingot_Tensor>:$whole,
                       AffineMapAttr:$offsets);
  let results = (outs Ingot_Tensor:$result);
  let assemblyFormat = [{
    $part (`into` $whole^)? `at` $offsets attr-dict `:` type($part) `into`
    custom<WholeType>(ref($whole), type($whole), type($result))
  }];
  let hasVerifier = 1;
}

def Ingot_FusedOp : Ingot_Op<"fused", [RecursiveMemoryEffects, NoRegionArguments]> {
  let summary = "The work of one kernel";
  let description = [{
    Holds pointwise ops and at most one anchor, a contraction or a reduction.
    They read tensors from outside directly. Only the yielded values, which have
    one shape, are stored; a yielded insert stands for its part. With an anchor they all depend on it, and each op on
    the way reads its values at the op's own coordinates. Every op rounds to its
    result's type.

    An `ingot.recurrence` has a region to itself, which yields all its results.

    A `prepare` region depends only on constants and immutable arguments, and
    runs once before the first call. `boundary` says, for reports, why the work
    is not part of the kernels before it.

    ```mlir
    %y = ingot.fused -> tensor<64xf16> {
      %0 = ingot.pointwise (%a = %x) : (tensor<64xf32>) -> tensor<64xf16> {
        ingot.yield %a : f32
      }
      ingot.yield %0 : tensor<64xf16>
    }
    ```
  }];
  let arguments = (ins UnitAttr:$prepare, OptionalAttr<StrAttr>:$boundary);
  let results = (outs Variadic<Ingot_Tensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    (`prepare` $prepare^)? `->` type($results) $body attr-dict
  }];
  let extraClassDeclaration = [{
    /// Returns the yielded values, with its part in place of each insert.
    ::llvm::SmallVector<::mlir::Value> getComputedValues();
  }];
  let hasRegionVerifier = 1;
}

def Ingot_YieldOp : Ingot_Op<"yield", [
    Pure, Terminator,
    ParentOneOf<["PointwiseOp", "ReductionOp", "RecurrenceOp", "FusedOp"]>]> {
  let summary = "Gives the results of a region";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

#endif // INGOT_PRIMITIVES_TD
