//===- RecurrenceOp.td - The primitive that steps through time ------------===//

#ifndef INGOT_DIALECT_INGOT_IR_RECURRENCEOP_TD
#define INGOT_DIALECT_INGOT_IR_RECURRENCEOP_TD

include "ingot/Dialect/Ingot/IR/IngotBase.td"

def Ingot_RecurrenceOp : Ingot_Op<"recurrence", [
    Pure, IsolatedFromAbove, AttrSizedOperandSegments]> {
  let summary = "Runs a scalar program on states, one step after another";
  let description = [{
    The body computes one unit `j` of one sample `n` at one step `t` of one
    direction `d`. It takes the states, which are `f32`, and one element of each
    input, and yields the next states followed by the outputs. It may hold what
    the body of an `ingot.pointwise` may, and needs an `ingot.mix`, which is the
    only place where units meet.

    | Clause | Meaning |
    |---|---|
    | `extents` | The numbers of directions, steps, samples and units. The first and the last are static. |
    | `reversed` | For each direction, whether it runs from the last step to the first |
    | `inputs` | Each input and where it is read |
    | `weights` | The tensors that `ingot.mix` multiplies by |
    | `states` | Each state and where it starts from; zero by default |
    | `lengths` | Sample `n` is active while `t < lengths[n]`. |
    | `offsets` | Sample `n` is active while `n < offsets[t + 1] - offsets[t]`, and `t` in a map stands for `offsets[t]`. |
    | `outputs` | For each output, the result and the place in it that every step stores it to |
    | `finals` | States that are stored after the last step, likewise |

    Every map is linear in `(d, t, n, j)`, and those of states do not use `t`.
    A read outside a tensor gives zero and a write outside is dropped. Together
    the maps must cover the results. An inactive sample keeps its states; its
    outputs are zero with `lengths`, and are not stored with `offsets`.

    ```mlir
    #row = affine_map<(d, t, n, j) -> (t, n, j)>
    #state = affine_map<(d, t, n, j) -> (n, j)>
    %y, %hy = ingot.recurrence
        extents affine_map<() -> (1, 50, 8, 64)> reversed [false]
        inputs (%p = %x at #row) weights (%r) states (%h = %hx at #state)
        outputs (0 at #row) finals (%h to 1 at #state)
        : (tensor<50x8x64xf32>, tensor<64x64xf16>, tensor<8x64xf16>)
        -> (tensor<50x8x64xf16>, tensor<8x64xf16>) {
      %q = ingot.mix (%h) weights 0 at affine_map<(d, g, j, i, k) -> (j, k)>
          : (f32) -> f32
      %a = arith.addf %p, %q : f32
      %next = math.tanh %a : f32
      ingot.yield %next, %next : f32, f32
    }
    ```
  }];
  let arguments = (ins
      Variadic<Ingot_NumberTensor>:$inputs,
      Variadic<Ingot_RealTensor>:$weights,
      Variadic<Ingot_RealTensor>:$initial,
      Optional<Ingot_CountTensor>:$lengths,
      Optional<Ingot_CountTensor>:$offsets,
      AffineMapAttr:$extents, DenseBoolArrayAttr:$reversed,
      AffineMapArrayAttr:$input_maps,
      DenseI64ArrayAttr:$initial_states, AffineMapArrayAttr:$initial_maps,
      DenseI64ArrayAttr:$output_results, AffineMapArrayAttr:$output_maps,
      DenseI64ArrayAttr:$final_states, DenseI64ArrayAttr:$final_results,
      AffineMapArrayAttr:$final_maps,
      OptionalAttr<Ingot_ScheduleAttr>:$schedule);
  let results = (outs Variadic<Ingot_RealTensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let extraClassDeclaration = [{
    /// The positions of d, t, n and j in the extents and in the maps.
    enum Loop : unsigned { Direction, Step, Sample, Unit, NumLoops };

    ::mlir::AffineExpr getExtent(Loop loop) {
      return getExtents().getResult(loop);
    }

    /// The body's arguments.
    ::mlir::Block::BlockArgListType getStates();
    ::mlir::Block::BlockArgListType getInputScalars();

    /// What the body yields.
    ::mlir::ValueRange getNextStates();
    ::mlir::ValueRange getOutputScalars();
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Ingot_MixOp : Ingot_Op<"mix", [Pure, HasParent<"RecurrenceOp">]> {
  let summary = "Multiplies the units of a recurrence by a matrix";
  let description = [{
    Result `g` at unit `j` is the sum, over the operands `i` and the units `k`,
    of `weights[map(d, g, j, i, k)]` times operand `i` at unit `k`, all in one
    direction `d` and one sample. `weights` counts among those of the
    recurrence, and the map is linear. The operands are rounded to the weights'
    element type, and the sum is in `f32`. Kernels are fastest if `k` runs along
    the weights' memory.

    ```mlir
    %q:4 = ingot.mix (%h) weights 0
        at affine_map<(d, g, j, i, k) -> (d, g * 64 + j, k)>
        : (f32) -> (f32, f32, f32, f32)
    ```
  }];
  let arguments = (ins Variadic<F32>:$values, I64Attr:$weights,
                       AffineMapAttr:$map);
  let results = (outs Variadic<F32>:$results);
  let assemblyFormat = [{
    ` ` `(` $values `)` `weights` $weights `at` $map attr-dict
    `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    /// Returns the tensor that `weights` names.
    ::mlir::Value getWeightTensor();
  }];
}

#endif // INGOT_DIALECT_INGOT_IR_RECURRENCEOP_TD
