//===- Passes.td - Passes from one level of IR to the next ----------------===//

#ifndef INGOT_CONVERSION_PASSES_TD
#define INGOT_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertIngotToTilePass : Pass<"convert-ingot-to-tile", "::mlir::ModuleOp"> {
  let summary = "Tile each fused region into a kernel";
  let description = [{
    Replaces each `ingot.fused` by a `tile.launch` of a new kernel. A contraction
    becomes a matrix product of two views, one output tile to a workgroup, with
    the pointwise ops applied to the tiles on the way in and out. The cost model
    completes its schedule, which the kernel records as `tile.schedule`. Consecutive
    regions that work on the same pixels may become one kernel, a chain.

    ```mlir
    %y = ingot.fused { ... ingot.contraction %x, %w ... }
    ```
    becomes
    ```mlir
    %y = tile.launch @kernels::@f_0(%x, %w) grid affine_map<() -> (49, 1, 1)>

    gpu.func @f_0(%x: !tile.view<...>, %w: ..., %y: ...) kernel {
      %sum = scf.for %k = %c0 to %c576 step %c64 iter_args(%partial = %zero) {
        ...
        tile.contract %windows, %filters, %partial
      } {tile.stages = 2}
      tile.store ...
    }
    ```
  }];
  let options = [Option<"chipName", "chip", "std::string", [{"gfx942"}],
                        "The chip to compile for">,
    Option<"chaining", "chains", "::ingot::Chaining", "::ingot::Chaining::Auto",
           "When consecutive layers share a kernel", [{::llvm::cl::values(
      clEnumValN(::ingot::Chaining::Auto, "auto", "If the cost model expects a gain"),
      clEnumValN(::ingot::Chaining::Always, "always", "Whenever they fit"),
      clEnumValN(::ingot::Chaining::Never, "never", "Never"))}]>];
  let dependentDialects = [
    "::ingot::tile::TileDialect", "::mlir::affine::AffineDialect",
    "::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect",
    "::mlir::scf::SCFDialect"
  ];
}

def ConvertTileToGPUPass : Pass<"convert-tile-to-gpu", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Turn each workgroup's program into one thread's";
  let description = [{
    Needs layouts, shared memory offsets and barriers in place. Loads and stores
    become the widest accesses that provably stay contiguous and aligned, with
    only the bounds checks that can fail. Contractions become the chip's matrix
    instructions.

    ```mlir
    %t = tile.load %x[%m] : !tile.view<1000xf16> -> tensor<512xf16, #layout>
    ```
    becomes
    ```mlir
    %inside = arith.cmpi ult, %first, %c1000 : i32
    %offset = arith.select %inside, %bytes, %beyond : i32
    %bits = rocdl.raw.ptr.buffer.load %x, %offset, %c0, %c0 : vector<4xi32>
    ```
  }];
  let options = [Option<"chipName", "chip", "std::string", [{"gfx942"}],
                        "The chip to compile for">];
}

#endif // INGOT_CONVERSION_PASSES_TD
