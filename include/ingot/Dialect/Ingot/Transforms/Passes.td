//===- Passes.td - Passes on graphs of the ingot dialect ------------------===//

#ifndef INGOT_TRANSFORMS_PASSES_TD
#define INGOT_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class Ingot_GraphPass<string name> : Pass<name, "::mlir::func::FuncOp"> {
  let dependentDialects = ["::ingot::IngotDialect"];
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
    kernel. An op that would outgrow its inputs, or that does more than permute
    and broadcast them, is left for run time. A constant with one value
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
       repeat it for more than four taps.
    3. In a pointwise kernel, shared with neighbours of the same shape.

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
