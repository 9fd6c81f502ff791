//===- RnnOps.td - Recurrent networks and their gradients -----------------===//

#ifndef INGOT_DIALECT_INGOT_IR_RNNOPS_TD
#define INGOT_DIALECT_INGOT_IR_RNNOPS_TD

include "ingot/Dialect/Ingot/IR/IngotBase.td"

// What the forward op and its gradients must agree on.
defvar Ingot_RnnClauses = (ins
    Optional<Ingot_CountTensor>:$lengths,
    Optional<Ingot_CountTensor>:$offsets,
    Optional<Ingot_CountTensor>:$seed,
    Ingot_RnnCell:$cell,
    DefaultValuedAttr<Ingot_RnnDirection,
                      "::ingot::RnnDirection::Forward">:$direction,
    OptionalAttr<StrAttr>:$gates,
    UnitAttr:$batch_major,
    UnitAttr:$skip_input,
    UnitAttr:$reset_before,
    OptionalAttr<F32Attr>:$dropout);

class Ingot_RnnFormat<string operands, string otherClauses = ""> {
  string format = "$cell " # operands # [{
    (`lengths` $lengths^)? (`offsets` $offsets^)? (`seed` $seed^)?
    oilist(`direction` $direction | `gates` custom<Name>($gates)
         | `batch_major` $batch_major | `skip_input` $skip_input
         | `reset_before` $reset_before
         | `dropout` custom<Number>($dropout)}] # otherClauses # [{)
    attr-dict `:` functional-type(operands, results)
  }];
}

class Ingot_RnnBase<string mnemonic>
    : Ingot_Op<mnemonic, [Pure, AttrSizedOperandSegments]> {
  let hasVerifier = 1;
}

def Ingot_RnnOp : Ingot_RnnBase<"rnn"> {
  let summary = "Layers of ReLU, tanh, LSTM or GRU cells over sequences";
  let description = [{
    For each gate, `p = W x + bw` and `q = R h + br`, where `h` is the state that
    the step before left. With `s` the logistic function:

    | Cell | Gates | Step |
    |---|---|---|
    | `relu`, `tanh` | 1 | `h = relu(p + q)` or `tanh(p + q)` |
    | `lstm` | `ifgo` | `i, f, o = s(p + q)`; `g = tanh(p + q)`; `c = f * c + i * g`; `h = o * tanh(c)` |
    | `gru` | `rzn` | `r, z = s(p + q)`; `n = tanh(p + r * q)`; `h = (1 - z) * n + z * h` |

    There are `L` layers, `D` directions, `G` gates, `H` units, `T` steps and `N`
    samples; `T` and `N` may be `?`. A list in brackets has a tensor for each
    layer. The rows of a sequence are `T x N`, or `N x T` with `batch_major`, or
    one dimension with `offsets`.

    | Operand | Shape | If absent |
    |---|---|---|
    | The input `x` | rows `x` width | |
    | `weights [W]` | `D x G*H x` width; above the first layer the width is `D*H` | |
    | `recurrent [R]` | `D x G*H x H` | |
    | `biases [bw] [br]` | `D x G*H` | Zero |
    | `peepholes [P]` | `D x 3*H`, in the order of the gates: `P * c` is added to `i` and `f`, and with the new `c` to `o` | Zero |
    | `hx`, `cx` | `L*D x N x H`: the states before the first step | Zero |
    | `lengths` | `N`: the steps of each sample. Beyond them `x` is ignored and `y` is zero. | `T` |
    | `offsets` | `T + 1`: the first row of each step, then the number of rows. Steps may not grow, and their samples come in one order. | |
    | `seed` | 2: with the layer and the coordinates, decides what `dropout` drops | |

    `x`, `W` and `R` are all `f32`, all `f16` or all `bf16`; each other tensor may be
    any of these. States are kept in `f32`, and rounded for the products.

    | Clause | Meaning |
    |---|---|
    | `direction` | `forward` (the default), `reverse` or `bidirectional` |
    | `gates` | Their order in the weights: any for an LSTM, `rzn` or `zrn` for a GRU |
    | `skip_input` | The first layer has no `W`: `x`, of width `H`, is added to every gate. |
    | `reset_before` | In a GRU, `n = tanh(p + R (r * h) + br)`. |
    | `dropout` | The share of the inputs of the upper layers that is set to zero. The rest is divided by the share that is kept. |
    | `clip` | Limits the sum at each gate to this magnitude. |
    | `couple_gates` | In an LSTM, `f = 1 - i`. |
    | `activations` | Replaces the cell's functions, in the order in which the table first uses them, and the `tanh(c)` of an LSTM last. One set, or one for each direction. |
    | `schedule` | Overrides the cost model's choices for the recurrences. |

    The results are `y` (rows `x D*H`, with the forward direction first), then
    `hy`, and `cy` for an LSTM, shaped like `hx`. One that is not used costs
    nothing. For training, a reserve for each layer follows, which the gradients
    read. It has the type of `x` and the shape rows `x D x S x H`:

    | Cell | The `S` values |
    |---|---|
    | `relu`, `tanh` | The old `h`, the new `h` |
    | `lstm` | The old `h`, the old `c`, `i`, `f`, `g`, `o`; below the last layer, the new `h` |
    | `gru` | The old `h`, `r`, `z`, `n`, the `q` of `n` (`r * h` with `reset_before`); below the last layer, the new `h` |

    `peepholes`, `clip`, `couple_gates` and `activations` have no gradients, and
    so no reserve.

    ```mlir
    %y, %hy, %cy = ingot.rnn lstm %x weights [%w] recurrent [%r] lengths %lengths
        direction bidirectional
        : (tensor<?x8x40xf16>, tensor<2x256x40xf16>, tensor<2x256x64xf16>, tensor<8xi32>)
        -> (tensor<?x8x128xf16>, tensor<2x8x64xf16>, tensor<2x8x64xf16>)
    ```
  }];
  let arguments = !con(
      (ins Ingot_RealTensor:$input,
           Variadic<Ingot_RealTensor>:$weights,
           Variadic<Ingot_RealTensor>:$recurrent,
           Variadic<Ingot_RealTensor>:$input_biases,
           Variadic<Ingot_RealTensor>:$recurrent_biases,
           Variadic<Ingot_RealTensor>:$peepholes,
           Optional<Ingot_RealTensor>:$hx,
           Optional<Ingot_RealTensor>:$cx),
      Ingot_RnnClauses,
      (ins OptionalAttr<F32Attr>:$clip, UnitAttr:$couple_gates,
           OptionalAttr<TypedArrayAttrBase<Ingot_ActivationAttr,
                                           "activation functions">>:$activations,
           OptionalAttr<Ingot_ScheduleAttr>:$schedule));
  let results = (outs Ingot_RealTensor:$output,
                      Variadic<Ingot_RealTensor>:$states_and_reserve);
  let assemblyFormat = Ingot_RnnFormat<[{
    $input (`weights` ` ` `[` $weights^ `]`)? `recurrent` ` ` `[` $recurrent `]`
    (`biases` ` ` `[` $input_biases^ `]` ` ` `[` $recurrent_biases `]`)?
    (`peepholes` ` ` `[` $peepholes^ `]`)? (`hx` $hx^)? (`cx` $cx^)?
  }], [{
    | `clip` custom<Number>($clip) | `couple_gates` $couple_gates
    | `activations` $activations | `schedule` custom<Short>($schedule)
  }]>.format;
  let extraClassDeclaration = [{
    /// Returns hy, and cy for an LSTM.
    ::mlir::ResultRange getFinalStates();
    /// Returns a tensor for each layer, or none.
    ::mlir::ResultRange getReserve();
  }];
}

def Ingot_RnnDataGradOp : Ingot_RnnBase<"rnn_data_grad"> {
  let summary = "Gradients of `ingot.rnn` with respect to its input and states";
  let description = [{
    Takes the gradient `dy` of `y`, and the weights, the reserve and the clauses
    of the forward op. `dhy` and `dcy` are the gradients of `hy` and `cy`, and
    zero if absent. Beyond a sample's length `dy` is ignored and `dx` is zero.

    The results are `dx`, `dhx`, `dcx` for an LSTM, and for each layer the
    gradients of its gates, which `ingot.rnn_weight_grad` reads. One that is not
    used costs nothing. The last have the type of the weights and the shape rows
    `x D x S x H`. They hold the gradient of each gate's `p`, in the order of the
    weights, and for a GRU without `reset_before` that of the `q` of `n`.

    ```mlir
    %dx, %dhx, %dgates = ingot.rnn_data_grad gru %dy weights [%w] recurrent [%r]
        reserve [%reserve]
        : (tensor<50x8x64xf16>, tensor<1x192x40xf16>, tensor<1x192x64xf16>,
           tensor<50x8x1x5x64xf16>)
        -> (tensor<50x8x40xf16>, tensor<1x8x64xf16>, tensor<50x8x1x4x64xf16>)
    ```
  }];
  let arguments = !con(
      (ins Ingot_RealTensor:$output_grad,
           Variadic<Ingot_RealTensor>:$weights,
           Variadic<Ingot_RealTensor>:$recurrent,
           Variadic<Ingot_RealTensor>:$reserve,
           Optional<Ingot_RealTensor>:$dhy,
           Optional<Ingot_RealTensor>:$dcy),
      Ingot_RnnClauses,
      (ins OptionalAttr<Ingot_ScheduleAttr>:$schedule));
  let results = (outs Ingot_RealTensor:$input_grad,
                      Variadic<Ingot_RealTensor>:$state_and_gate_grads);
  let assemblyFormat = Ingot_RnnFormat<[{
    $output_grad (`weights` ` ` `[` $weights^ `]`)?
    `recurrent` ` ` `[` $recurrent `]` `reserve` ` ` `[` $reserve `]`
    (`dhy` $dhy^)? (`dcy` $dcy^)?
  }], "| `schedule` custom<Short>($schedule)">.format;
  let extraClassDeclaration = [{
    /// Returns dhx, and dcx for an LSTM.
    ::mlir::ResultRange getStateGrads();
    /// Returns a tensor for each layer.
    ::mlir::ResultRange getGateGrads();
  }];
}

def Ingot_RnnWeightGradOp : Ingot_RnnBase<"rnn_weight_grad"> {
  let summary = "Gradients of `ingot.rnn` with respect to its weights and biases";
  let description = [{
    Takes the input, the reserve and the clauses of the forward op, and the
    gradients of the gates from `ingot.rnn_data_grad`. The results follow the
    forward op's operands: the gradient of each `W`, of each `R`, and optionally
    of each `bw` and of each `br`.

    ```mlir
    %dw, %dr = ingot.rnn_weight_grad gru %x reserve [%reserve] gate_grads [%dgates]
        : (tensor<50x8x40xf16>, tensor<50x8x1x5x64xf16>, tensor<50x8x1x4x64xf16>)
        -> (tensor<1x192x40xf32>, tensor<1x192x64xf32>)
    ```
  }];
  let arguments = !con(
      (ins Ingot_RealTensor:$input,
           Variadic<Ingot_RealTensor>:$reserve,
           Variadic<Ingot_RealTensor>:$gate_grads),
      Ingot_RnnClauses);
  let results = (outs Variadic<Ingot_RealTensor>:$results);
  let assemblyFormat = Ingot_RnnFormat<[{
    $input `reserve` ` ` `[` $reserve `]` `gate_grads` ` ` `[` $gate_grads `]`
  }]>.format;
  let extraClassDeclaration = [{
    ::mlir::ResultRange getWeightGrads();
    ::mlir::ResultRange getRecurrentGrads();
    /// Returns those of every bw and then of every br, or none.
    ::mlir::ResultRange getBiasGrads();
  }];
}

#endif // INGOT_DIALECT_INGOT_IR_RNNOPS_TD
