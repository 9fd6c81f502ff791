//===- TileBase.td - The tile dialect and its types -----------------------===//

#ifndef INGOT_DIALECT_TILE_IR_TILEBASE_TD
#define INGOT_DIALECT_TILE_IR_TILEBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinTypeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::ingot::tile";
  let summary = "One workgroup's program on tiles";
  let description = [{
    A tile program is a `gpu.func` kernel that one workgroup runs as a whole. It
    loads tiles from views of memory, contracts and maps them, and stores them,
    inside any nest of `scf.for` and `scf.if`. A tile is a statically shaped
    tensor held in the workgroup's registers. Scalars are the same in all its
    threads.

    The kernel's arguments are a `!tile.view` for each input and result of its
    launch, then an `index` for each size symbol of the host function, then
    `first` and `last` if the launch has phases.

    | Attribute | On | Meaning |
    |---|---|---|
    | `tile.waves` | kernel | Waves in the workgroup. Required. |
    | `tile.resident_workgroups` | kernel | Workgroups whose registers should fit a compute unit together. |
    | `tile.crowd_limit` | kernel | The most workgroups that should share a compute unit, so that a small grid spreads out. |
    | `tile.cluster_size` | kernel | Workgroups along x that form a cluster, up to 16. Only `sm_90a` has clusters. |
    | `tile.shared_bytes` | kernel | Shared memory in use, set by `tile-allocate-shared`. |
    | `tile.dynamic_shared_bytes` | kernel | The part of it that the launch supplies, set by `convert-tile-to-gpu`. |
    | `tile.overlaps_previous` | kernel | It waits for the kernel before it, so it may be started early. Set by `convert-tile-to-gpu`. |
    | `tile.schedule` | kernel | The schedule that it was tiled with, for the reader. |
    | `tile.range` | size argument | Its least and greatest value. |
    | `tile.stages` | `scf.for` | Asks `tile-pipeline` for this many buffers for each staged tile. |
    | `tile.typical_sizes` | host function | The run-time sizes that its kernels are scheduled for. |
    | `tile.variant_of` | host function | The function that it stands in for, while the product of the sizes is at most that of its typical ones. |
    | `tile.tuned` | module | A schedule for each problem that was tuned. |
  }];
  let discardableAttrs = (ins
    "::mlir::IntegerAttr":$waves,
    "::mlir::IntegerAttr":$resident_workgroups,
    "::mlir::IntegerAttr":$crowd_limit,
    "::mlir::IntegerAttr":$cluster_size,
    "::mlir::IntegerAttr":$shared_bytes,
    "::mlir::IntegerAttr":$dynamic_shared_bytes,
    "::mlir::UnitAttr":$overlaps_previous,
    "::mlir::Attribute":$schedule,
    "::mlir::DenseI64ArrayAttr":$typical_sizes,
    "::mlir::StringAttr":$variant_of,
    "::mlir::DictionaryAttr":$tuned,
    "::mlir::IntegerAttr":$stages);
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
}

def Tile_Digits : ArrayRefParameter<"Digit">;

def Tile_LayoutAttr : AttrDef<Tile_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "Which register, lane and wave hold each element of a tile";
  let description = [{
    Each list reads a hardware index as digits, least significant first. The
    digit `d1:8*4` has 8 values, each 4 elements further along dimension 1. A
    stride of 0 replicates.

    ```mlir
    #tile.layout<registers [d1:8*1], lanes [d1:8*8, d0:8*1], waves [d0:4*8]>
    ```
  }];
  let parameters = (ins Tile_Digits:$registers, Tile_Digits:$lanes,
                        Tile_Digits:$waves);
  let assemblyFormat = [{
    `<` `registers` custom<Digits>($registers) `,` `lanes` custom<Digits>($lanes)
    `,` `waves` custom<Digits>($waves) `>`
  }];
}

def Tile_SwizzleAttr : AttrDef<Tile_Dialect, "Swizzle"> {
  let mnemonic = "swizzle";
  let summary = "How a matrix operand lies in shared memory";
  let description = [{
    The matrix is cut into panels of `panel` columns, stored one after another.
    A panel holds its rows in the order `rows`, which maps a position to the row
    found there. Within a row, the index of each 16-byte chunk is XORed with the
    row's offset in units of 128 bytes, so that a column of chunks spreads over
    all banks. A `transposed` matrix is stored as its transpose would be.

    ```mlir
    #tile.swizzle<rows [d0:128*1], panel 64>
    ```
  }];
  let parameters = (ins Tile_Digits:$rows, "int64_t":$panel,
                        DefaultValuedParameter<"bool", "false">:$transposed);
  let assemblyFormat = [{
    `<` `rows` custom<Digits>($rows) `,` `panel` $panel
    (`,` `transposed` $transposed^)? `>`
  }];
  let extraClassDeclaration = [{
    /// Returns the dimension of the matrix that runs along a stored row.
    unsigned getMinorDim() const { return getTransposed() ? 0 : 1; }
  }];
}

def Tile_Combiner : I32EnumAttr<"Combiner", "how values are combined", [
    I32EnumAttrCase<"Sum", 0, "sum">, I32EnumAttrCase<"Max", 1, "max">]> {
  let cppNamespace = "::ingot::tile";
}

class Tile_MemoryType<string name, string typeMnemonic>
    : TypeDef<Tile_Dialect, name, [ShapedTypeInterface]> {
  let mnemonic = typeMnemonic;
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  string cloneBody;
  let extraClassDeclaration = [{
    bool hasRank() const { return true; }
    ::mlir::ShapedType cloneWith(std::optional<::llvm::ArrayRef<int64_t>> shape,
                                 ::mlir::Type elementType) const {
      return get(getContext(), shape.value_or(getShape()), elementType,
                 }] # cloneBody # [{);
    }
  }];
}

def Tile_ViewType : Tile_MemoryType<"View", "view"> {
  let summary = "a view of memory";
  let description = [{
    An array that reads as zero outside its shape and ignores writes there. A
    kernel argument is dense, row-major and 16-byte aligned. A shape with a `?`
    is spelled out over the symbols of the op that makes the view, or over the
    kernel's size arguments:

    ```mlir
    !tile.view<?x64xf16, affine_map<()[s0] -> (s0 * 49, 64)>>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape,
                        "::mlir::Type":$elementType,
                        "::mlir::AffineMapAttr":$sizes);
  let cloneBody = "getSizes()";
}

def Tile_SharedType : Tile_MemoryType<"Shared", "shared"> {
  let summary = "an array in shared memory";
  let description = [{
    Row-major, unless a `#tile.swizzle` arranges its last two dimensions.
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape,
                        "::mlir::Type":$elementType, "SwizzleAttr":$swizzle);
  let cloneBody = "getSwizzle()";
}

def Tile_Memory : AnyTypeOf<[Tile_ViewType, Tile_SharedType], "",
                            "::mlir::ShapedType">;
def Tile_Tile : Type<CPred<"::ingot::tile::isTile($_self)">,
    "a tile: a tensor of 1 to 2^20 integers or floats, with a static shape "
    "that its layout covers", "::mlir::RankedTensorType">;

#endif // INGOT_DIALECT_TILE_IR_TILEBASE_TD
