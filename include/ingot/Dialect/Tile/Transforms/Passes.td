//===- Passes.td - Passes on tile programs --------------------------------===//

#ifndef INGOT_DIALECT_TILE_TRANSFORMS_PASSES_TD
#define INGOT_DIALECT_TILE_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class TilePassForChip<string name> : Pass<name, "::mlir::gpu::GPUFuncOp"> {
  let options = [Option<"chipName", "chip", "std::string", [{"gfx942"}],
                        "The chip to compile for">];
}

def PipelinePass : TilePassForChip<"tile-pipeline"> {
  let summary = "Fetch a loop's staged tiles ahead of their use";
  let description = [{
    In a loop with `tile.stages`, each staged tile that is computed from the
    kernel's inputs alone gets a ring. Where the chip can, a plain load becomes
    an asynchronous copy, as many iterations ahead as the ring allows. Any other
    tile is loaded into registers one iteration ahead.
    The fetches before the loop need no guard, since views are bounds-checked.

    ```mlir
    scf.for %k = %c0 to %c576 step %c64 {
      %t = tile.load %a[%m, %k]
      %s = tile.stage %t
      tile.contract %s, ...
    } {tile.stages = 2}
    ```
    becomes
    ```mlir
    %ring = tile.ring : !tile.shared<2x128x64xf16>
    tile.copy_async %a[%m, %c0] to %first
    tile.commit_copies
    scf.for %k = %c0 to %c576 step %c64 {
      tile.await_copies pending 0
      tile.barrier
      scf.if %more {
        tile.copy_async %a[%m, %k + 64] to %next
      }
      tile.commit_copies
      tile.contract %current, ...
    }
    ```
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect",
                           "::mlir::arith::ArithDialect"];
}

def AssignLayoutsPass : TilePassForChip<"tile-assign-layouts"> {
  let summary = "Distribute tiles over threads and swizzle matrix operands";
  let description = [{
    Tiles that meet in a map, a contraction or a loop share one layout, so data
    never moves between threads except through `tile.stage`. A group with a
    contraction takes the matrix instruction's layout, with the columns arranged
    for wide stores. Any other takes the one that coalesces its accesses.

    ```mlir
    %t = tile.load %a[%m, %k] : ... -> tensor<32x64xf16>
    ```
    becomes
    ```mlir
    %t = tile.load %a[%m, %k] : ... -> tensor<32x64xf16,
        #tile.layout<registers [d1:8*1], lanes [d1:8*8, d0:8*1], waves [d0:4*8]>>
    ```
  }];
}

def AllocateSharedPass : TilePassForChip<"tile-allocate-shared"> {
  let summary = "Place staged tiles and rings in shared memory";
  let description = [{
    Gives each `tile.stage` and `tile.ring` an offset, reusing the space of
    those that are dead, and sets the kernel's `tile.shared_bytes`.
  }];
}

def InsertBarriersPass : Pass<"tile-insert-barriers", "::mlir::gpu::GPUFuncOp"> {
  let summary = "Separate conflicting accesses to shared memory";
  let description = [{
    Puts a `tile.barrier` between two accesses to the same bytes when one is a
    write, also from one iteration to the next. Accesses within one ring are the
    program's to order.
  }];
}

#endif // INGOT_DIALECT_TILE_TRANSFORMS_PASSES_TD
