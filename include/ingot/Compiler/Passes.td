//===- Passes.td - Passes on whole programs -------------------------------===//

#ifndef INGOT_COMPILER_PASSES_TD
#define INGOT_COMPILER_PASSES_TD

include "mlir/Pass/PassBase.td"

def DeduplicateKernelsPass : Pass<"ingot-deduplicate-kernels", "mlir::ModuleOp"> {
  let summary = "Keeps one of each set of identical kernels";
  let description = [{
    Networks repeat their layers. Kernels of one `gpu.module` that differ only
    in name and locations are replaced by the first of them.

    ```mlir
    %b = tile.launch @kernels::@conv_0(%a, %w0) ...
    %c = tile.launch @kernels::@conv_1(%b, %w1) ...
    ```

    becomes

    ```mlir
    %b = tile.launch @kernels::@conv_0(%a, %w0) ...
    %c = tile.launch @kernels::@conv_0(%b, %w1) ...
    ```
  }];
}

#endif // INGOT_COMPILER_PASSES_TD
