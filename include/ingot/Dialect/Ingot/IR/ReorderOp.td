//===- ReorderOp.td - Changes of format and element type ------------------===//

#ifndef INGOT_REORDER_OP_TD
#define INGOT_REORDER_OP_TD

include "ingot/Dialect/Ingot/IR/IngotBase.td"


def Ingot_ReorderOp : Ingot_Op<"reorder", [Pure, AttrSizedOperandSegments]> {
  let summary = "Changes a tensor's format and element type, with quantisation";
  let description = [{
    `shape` is the logical shape, and `from` and `to` are oneDNN format tags. The
    types give the physical shapes: a dimension for each letter of the tag,
    followed by one for each block.

    | Tag | Physical shape of `2x35x5x7` |
    |---|---|
    | `abcd`, `abx`, `nchw`, `oihw` | `2x35x5x7` |
    | `acdb`, `axb`, `nhwc` | `2x5x7x35` |
    | `aBcd16b`, `aBx16b`, `nChw16c` | `2x3x5x7x16` |
    | `ABx4b16a4b`, `OIhw4i16o4i` | `1x3x5x7x4x16x4` |

    The source's padding is never read, and the result's is zero. A `?` in
    `shape` takes its size from the source, which must not block it.

    Each element is computed in `f32`, with every operation rounded by itself and
    in this order, and then converted to the result's type. A term whose clause
    is absent is left out. With no such clause and equal types, elements keep
    their bits.

    ```
    (source_scale * (source - source_zero_point) + beta * (sum - result_zero_point))
        / result_scale + result_zero_point
    ```

    | Clause | Operand |
    |---|---|
    | `source_scale`, `result_scale` | `f32`, which broadcasts to `shape` as in NumPy: `tensor<f32>` is common to all elements, and `tensor<35x1x1xf32>` varies along dimension 1 of four |
    | `source_zero_point`, `result_zero_point` | `i32`, which broadcasts likewise |
    | `sum` | The old contents of the destination, with the result's type. `beta` is 1 by default. |

    `s8s8_compensation` and `zero_point_compensation` each list logical
    dimensions, in ascending order, and add an `i32` result, in that order. Its
    shape is those dimensions, padded as in the first result. With `S` the sum of
    the first result over all other dimensions, they hold `-128 * S` and `-S`.
    They need an `i8` result, a static shape, no zero point and no `sum`.

    ```mlir
    %y, %compensation = ingot.reorder %w shape [35, 8, 3, 3] from oihw to OIhw4i16o4i
        source_scale %scales s8s8_compensation [0]
        : (tensor<35x8x3x3xf32>, tensor<35x1x1x1xf32>)
        -> (tensor<3x1x3x3x4x16x4xi8>, tensor<48xi32>)
    ```

    Operand types are listed in the order `source`, `source_scale`,
    `result_scale`, `source_zero_point`, `result_zero_point`, `sum`.
  }];
  let arguments = (ins Ingot_Tensor:$source,
                       Optional<RankedTensorOf<[F32]>>:$source_scale,
                       Optional<RankedTensorOf<[F32]>>:$result_scale,
                       Optional<RankedTensorOf<[I32]>>:$source_zero_point,
                       Optional<RankedTensorOf<[I32]>>:$result_zero_point,
                       Optional<Ingot_Tensor>:$sum,
                       DenseI64ArrayAttr:$shape, StrAttr:$from, StrAttr:$to,
                       OptionalAttr<F32Attr>:$beta,
                       OptionalAttr<DenseI64ArrayAttr>:$s8s8_compensation,
                       OptionalAttr<DenseI64ArrayAttr>:$zero_point_compensation);
  let results = (outs Ingot_Tensor:$output,
                      Variadic<RankedTensorOf<[I32]>>:$compensations);
  let assemblyFormat = [{
    $source `shape` custom<Shape>($shape)
    `from` custom<Name>($from) `to` custom<Name>($to)
    oilist(`source_scale` $source_scale | `result_scale` $result_scale
         | `source_zero_point` $source_zero_point
         | `result_zero_point` $result_zero_point
         | `sum` $sum | `beta` custom<Number>($beta)
         | `s8s8_compensation` custom<Short>($s8s8_compensation)
         | `zero_point_compensation` custom<Short>($zero_point_compensation))
    attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    /// One of the results after the first.
    struct Compensation {
      /// The logical dimensions that it keeps.
      ::llvm::ArrayRef<int64_t> dims;
      /// What it multiplies the sums by.
      int32_t factor;
    };

    FormatTag getSourceTag();
    FormatTag getResultTag();

    /// Returns the scales and zero points that the op has.
    ::llvm::SmallVector<::mlir::Value> getParameters();

    /// Returns what each of `getCompensations()` holds.
    ::llvm::SmallVector<Compensation, 2> getCompensationKinds();
  }];
  let hasVerifier = 1;
}

#endif // INGOT_REORDER_OP_TD
