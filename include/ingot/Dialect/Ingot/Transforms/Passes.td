//===- Passes.td - Passes on graphs of the ingot dialect ------------------===//

#ifndef INGOT_TRANSFORMS_PASSES_TD
#define INGOT_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class Ingot_GraphPass<string name> : Pass<name, "::mlir::func::FuncOp"> {
  let dependentDialects = ["::ingot::IngotDialect"];
}

def UseIntegerProductsPass : Ingot_GraphPass<"ingot-use-integer-products"> {
  let summary = "Multiplies dequantised operands as bytes";
  let description = [{
    Applies to a convolution or matmul of two `ingot.dequantize` ops from `i8` or
    `ui8` to `f32`. The data has one scale and zero point. The weights have a
    scale for each output channel, or one, and a constant zero point in the
    middle of their range. No sum may be long enough to overflow.

    The data's zero point is corrected by sums of the weights, which are prepared
    once. They leave out padding, so the padded dimensions must then be static.

    ```mlir
    %x = ingot.dequantize %qx, %sx : ...
    %w = ingot.dequantize %qw, %sw : ...
    %y = ingot.matmul %x, %w : ... -> tensor<8x32xf32>
    ```

    becomes

    ```mlir
    %sums = ingot.matmul %qx, %qw : ... -> tensor<8x32xi32>
    %y = ingot.pointwise (%a = %sums, %b = %sx, %c = %sw) ...
    ```
  }];
}

def DecomposePass : Ingot_GraphPass<"ingot-decompose"> {
  let summary = "Rewrites a graph as primitives and constants";
  let description = [{
    Also reads external constants, and gives every type with a `?` its symbolic
    shape. Ops of the `tile` dialect are left alone; any other op is an error.

    | Op | Primitives |
    |---|---|
    | Convolution, weight gradient, matmul | One contraction |
    | Data gradient, transposed convolution | One contraction, with a loop over the phases of each stride |
    | Batchnorm training | A `moments` reduction, then pointwise ops |
    | Batchnorm gradient | A reduction with two sums, then pointwise ops; without saved statistics, `moments` first |
    | Pooling, bias gradient, slope gradient, compensation | One reduction |
    | Pooling gradient | A gather, which is a reduction if windows overlap; `max` first finds each window's maximum and then its first tap with it |
    | Reorder | A pointwise op, and a copy if the result has padding |
    | Reduce, softmax, position of a maximum | One or two reductions |
    | Gather, resize, padding by reflection or edge | Pointwise ops with look-ups |
    | Concatenation | A chain of inserts, if anchors compute all parts but one at most, or there are more than 8; a view, if a later one has the same parts side by side; otherwise a pointwise op that selects |
    | All others | Pointwise ops |

    ```mlir
    %y = ingot.conv %x, %w layout NWC padding [1]
        : (tensor<2x9x4xf32>, tensor<8x3x4xf32>) -> tensor<2x9x8xf32>
    ```

    becomes

    ```mlir
    %y = ingot.contraction %x, %w
        extents affine_map<(n, w, k, x, c) -> (2, 9, 8, 3, 4)>
        lhs affine_map<(n, w, k, x, c) -> (n, w + x - 1, c)>
        rhs affine_map<(n, w, k, x, c) -> (k, x, c)>
        result affine_map<(n, w, k, x, c) -> (n, w, k)>
        : (tensor<2x9x4xf32>, tensor<8x3x4xf32>) -> tensor<2x9x8xf32>
    ```
  }];
}

def FoldRelayoutsPass : Ingot_GraphPass<"ingot-fold-relayouts"> {
  let summary = "Lets a contraction write the layout that its readers want";
  let description = [{
    Applies where a contraction's values leave its epilogue only through one map
    that permutes dimensions or splits them without padding. The contraction and
    the epilogue take the new layout, so that the readers can join their kernel.

    ```mlir
    %0 = ingot.contraction %x, %w ... result affine_map<(m, n, k) -> (m, n)> ...
    %y = ingot.pointwise (%a = %0) maps [affine_map<(b, m, i) -> (m, b * 16 + i)>] ...
    ```

    becomes

    ```mlir
    %0 = ingot.contraction %x, %w ...
        result affine_map<(m, n, k) -> (n floordiv 16, m, n mod 16)> ...
    %y = ingot.pointwise (%a = %0) maps [affine_map<(b, m, i) -> (b, m, i)>] ...
    ```
  }];
}

def FoldViewsPass : Ingot_GraphPass<"ingot-fold-views"> {
  let summary = "Reads through reshapes, transposes, slices and padding";
  let description = [{
    A pointwise op that only moves elements becomes part of the maps of the
    primitives that read it. It stays where a reader's own padding would turn
    into data, or the other way round, and where it rearranges weights.

    ```mlir
    %0 = ingot.pointwise (%a = %x) maps [affine_map<(m, k) -> (k, m - 1)>] ...
    %y = ingot.contraction %0, %w ... lhs affine_map<(m, n, k) -> (m, k)> ...
    ```

    becomes

    ```mlir
    %y = ingot.contraction %x, %w ... lhs affine_map<(m, n, k) -> (k, m - 1)> ...
    ```
  }];
}

def ChooseLayoutsPass : Ingot_GraphPass<"ingot-choose-layouts"> {
  let summary = "Makes the channels of inner tensors their last dimension";
  let description = [{
    A contraction with constant or immutable weights wants the channels of its
    other operand innermost. That wish travels back through pointwise ops,
    reductions and inserts to the contractions before them, which can write any
    layout. Loops are then nested as they run through memory.

    Arguments, and what is computed from them alone, keep their layout: the first
    contraction reads it through its map, and the last writes the result's.

    ```mlir
    %0 = ingot.contraction %x, %u ... result affine_map<(c, p, i) -> (c, p)> ...
    %y = ingot.contraction %0, %w ... lhs affine_map<(k, p, c) -> (c, p)> ...
    ```

    becomes

    ```mlir
    %0 = ingot.contraction %x, %u ... result affine_map<(p, c, i) -> (p, c)> ...
    %y = ingot.contraction %0, %w ... lhs affine_map<(k, p, c) -> (p, c)> ...
    ```
  }];
}

def PackWeightsPass : Ingot_GraphPass<"ingot-pack-weights"> {
  let summary = "Puts weights in the order that their contraction reads them";
  let description = [{
    Transposes an operand that depends only on constants and immutable
    arguments, so that the reduction runs through consecutive addresses. Folding
    or a `prepare` region then does the transposition once.

    ```mlir
    %y = ingot.contraction %x, %w ... rhs affine_map<(m, n, k) -> (k, n)> ...
    ```

    becomes

    ```mlir
    %packed = ingot.pointwise (%a = %w) maps [affine_map<(n, k) -> (k, n)>] ...
    %y = ingot.contraction %x, %packed ... rhs affine_map<(m, n, k) -> (n, k)> ...
    ```
  }];
}

def FoldConstantsPass : Ingot_GraphPass<"ingot-fold-constants"> {
  let summary = "Computes pointwise ops on constants at compile time";
  let description = [{
    A result that only pointwise ops read stays in `f32`, as it would inside a
    kernel. An op that would outgrow its inputs, other than by some padding, is
    left for run time. A constant with one value
    throughout moves into the bodies that read it. No maths moves across a
    contraction, so padding contributes what it did.

    ```mlir
    %c = ingot.constant dense<[4.0, 9.0]> : tensor<2xf32>
    %y = ingot.pointwise (%a = %c) : (tensor<2xf32>) -> tensor<2xf32> {
      %0 = math.sqrt %a : f32
      ingot.yield %0 : f32
    }
    ```

    becomes

    ```mlir
    %y = ingot.constant dense<[2.0, 3.0]> : tensor<2xf32>
    ```
  }];
}

def FusePass : Ingot_GraphPass<"ingot-fuse"> {
  let summary = "Groups a decomposed graph into one region for each kernel";
  let description = [{
    Each pointwise op goes to the first of these places that fits:

    1. After the last anchor (contraction or reduction) that it depends on, if it
       reads that kernel's values at its own coordinates.
    2. In the one kernel that uses it, on the input side of an anchor too.
       Weights computed from immutable arguments are prepared once instead. An op
       with a division or a maths function stays out if a large anchor would
       repeat it for more than four taps, and a look-up stays out of every
       contraction. So does an op that would be computed at more than eight
       places for each element, or through a long chain of reshapes.
    3. In a pointwise kernel, shared with neighbours of the same shape.

    An insert joins the kernel that computes its part, or else starts one. Each
    region's `boundary` says why it is a kernel of its own.

    What a reduction and the pointwise ops after it both read is computed in both
    kernels, unless storing it moves less memory. No other op is in two kernels,
    and the ops of one have at most 128 operands in all. 16-bit values that a
    kernel neither stores nor contracts become `f32`.

    ```mlir
    %0 = ingot.contraction %x, %w ... -> tensor<8x32xf32>
    %1 = ingot.pointwise (%a = %0, %b = %bias) ... -> tensor<8x32xf16> { ... }
    %y = ingot.pointwise (%a = %1) ... -> tensor<8x32xf16> { ... }
    ```

    becomes

    ```mlir
    %y = ingot.fused -> tensor<8x32xf16> {
      %0 = ingot.contraction %x, %w ... -> tensor<8x32xf32>
      %1 = ingot.pointwise (%a = %0, %b = %bias) ... -> tensor<8x32xf32> { ... }
      %2 = ingot.pointwise (%a = %1) ... -> tensor<8x32xf16> { ... }
      ingot.yield %2 : tensor<8x32xf16>
    }
    ```
  }];
}

#endif // INGOT_TRANSFORMS_PASSES_TD
