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

def SpecializeSizesPass : Pass<"ingot-specialize-sizes", "mlir::ModuleOp"> {
  let summary = "Copies a function for each range of its run-time sizes";
  let description = [{
    No schedule suits both a batch of 1 and a batch of 64. A fused function with
    run-time sizes gets a private variant for each doubling of their product,
    from where its tensors reach 32 KiB to where they reach 256 MiB. Each is
    scheduled for the top of its range. Variants keep the function's bounds, so
    that they can share its kernels, unless those need 64-bit addresses.

    ```mlir
    func.func @f(...) attributes {ingot.sizes = [#ingot.size<"n", 1, 4>]}
    ```

    becomes

    ```mlir
    func.func @f(...) attributes {..., tile.typical_sizes = array<i64: 4>}
    func.func private @f_upto2(...)
        attributes {..., tile.typical_sizes = array<i64: 2>, tile.variant_of = "f"}
    func.func private @f_upto1(...)
        attributes {..., tile.typical_sizes = array<i64: 1>, tile.variant_of = "f"}
    ```
  }];
  let dependentDialects = ["::ingot::tile::TileDialect"];
}

#endif // INGOT_COMPILER_PASSES_TD
