//===- TileOps.td - The ops of the tile dialect ---------------------------===//

#ifndef INGOT_DIALECT_TILE_IR_TILEOPS_TD
#define INGOT_DIALECT_TILE_IR_TILEOPS_TD

include "ingot/Dialect/Tile/IR/TileBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits>;

def Tile_LaunchOp : Tile_Op<"launch",
    [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel on tensors";
  let description = [{
    `grid` gives the three workgroup counts from the function's size symbols.
    The kernel must write all of each result. A `prepare` launch depends only on
    constants and immutable arguments, and runs once.

    ```mlir
    %y = tile.launch @kernels::@conv(%x, %w) grid affine_map<() -> (49, 1, 1)>
        : (tensor<3136x64xf16>, tensor<64x64xf16>) -> tensor<3136x64xf16>
    ```

    `phases` gives a count P from the size symbols. The kernel then takes two
    more indices after the sizes, `first` and `last`, and runs the phases from
    `first` up to but not including `last`. Its workgroups may wait for what
    the others wrote in earlier phases. The runtime makes one cooperative launch
    of all phases where it can, and otherwise P launches of one phase each.

    `backwards` notes that the kernel goes through its tiles from the last to
    the first, so that the next one can start where it ends.

    `updates` lists the inputs that the kernel overwrites. Each is scratch: a
    result of an earlier launch that has no other use. A result that nothing
    uses is scratch too, and need not be written in full.

    `continues` has, for each result, an input whose memory it shares, or -1.
    The kernel then adds to what earlier launches wrote there, and leaves that as
    it is. The input is a result of a launch that no other launch continues. The
    launches of such a chain need write only what is read.
  }];
  let arguments = (ins SymbolRefAttr:$kernel, Variadic<AnyRankedTensor>:$inputs,
                       AffineMapAttr:$grid, UnitAttr:$prepare,
                       OptionalAttr<AffineMapAttr>:$phases,
                       DefaultValuedOptionalAttr<DenseI64ArrayAttr,
                                                 "{}">:$updates,
                       DefaultValuedOptionalAttr<DenseI64ArrayAttr,
                                                 "{}">:$continues,
                       UnitAttr:$backwards);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = [{
    $kernel `(` $inputs `)` `grid` $grid attr-dict `:`
    functional-type($inputs, $results)
  }];
  let extraClassDeclaration = [{
    /// Returns the input whose memory `result` shares, or null.
    static ::mlir::Value getContinued(::mlir::Value result);
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Programs on tiles
//===----------------------------------------------------------------------===//

def Tile_ViewOp : Tile_Op<"view", [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Looks at memory through an index map";
  let description = [{
    Element `i` of the result is element `map(i)` of the source, or zero where
    that is outside the source. This is how layouts, broadcasts, padding and the
    implicit matrix of a convolution are written.

    ```mlir
    // The windows of a padded 1D convolution with three taps.
    %a = tile.view %x by affine_map<(m, k) -> (m + k floordiv 64 - 1, k mod 64)>
        : !tile.view<100x64xf16> -> !tile.view<100x192xf16>
    ```
  }];
  let arguments = (ins Tile_Memory:$source, AffineMapAttr:$map,
                       Variadic<Index>:$symbols);
  let results = (outs Tile_ViewType:$result);
  let assemblyFormat = [{
    $source `by` $map (`[` $symbols^ `]`)? attr-dict `:` type($source) `->`
    qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_DomainOp : Tile_Op<"domain", [Pure]> {
  let summary = "A shape with no memory behind it";
  let description = [{
    It can be viewed and asked `tile.in_bounds`, but not accessed.
  }];
  let arguments = (ins Variadic<Index>:$symbols);
  let results = (outs Tile_ViewType:$result);
  let assemblyFormat = "(`[` $symbols^ `]`)? attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Tile_LoadOp : Tile_Op<"load", [AllRanksMatch<["source", "result"]>,
                                   AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Reads the tile that starts at an origin";
  let description = [{
    A `widened` load promises that the kernel does not write the memory. It
    reads the whole aligned chunk around each element, once for all such loads
    in its block, which pays when they need neighbouring elements.

    A `polled` load waits for other workgroups of the launch. It reads again
    until no element is all ones, which is what the memory must hold before
    they write it with a `published` store.

    ```mlir
    %t = tile.load %a[%m, %k] : !tile.view<100x192xf16> -> tensor<64x32xf16>
    ```
  }];
  let arguments = (ins Arg<Tile_Memory, "", [MemRead]>:$source,
                       Variadic<Index>:$origin, UnitAttr:$widened,
                       UnitAttr:$polled);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    (`widened` $widened^)? (`polled` $polled^)?
    $source `[` $origin `]` attr-dict `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_LoadIndexOp : Tile_Op<"load_index"> {
  let summary = "Reads one i32 as an index, or 0 if it is negative";
  let arguments = (ins Arg<Tile_ViewType, "", [MemRead]>:$source,
                       Variadic<Index>:$origin);
  let results = (outs Index:$result);
  let assemblyFormat = "$source `[` $origin `]` attr-dict `:` qualified(type($source))";
  let hasVerifier = 1;
}

def Tile_InBoundsOp : Tile_Op<"in_bounds", [Pure, AllRanksMatch<["source", "result"]>]> {
  let summary = "Tells which elements of a load would come from memory";
  let description = [{
    The others are padding. Pointwise maths on the input of a convolution uses
    this to keep its padding zero.
  }];
  let arguments = (ins Tile_Memory:$source, Variadic<Index>:$origin);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $source `[` $origin `]` attr-dict `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_IotaOp : Tile_Op<"iota", [Pure, AllRanksMatch<["source", "result"]>]> {
  let summary = "Tells which element of the memory a load would read";
  let description = [{
    Gives each element's row-major position as an i32, and zero for padding.
  }];
  let arguments = (ins Tile_ViewType:$source, Variadic<Index>:$origin);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $source `[` $origin `]` attr-dict `:` qualified(type($source)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_GatherOp : Tile_Op<"gather", [AttrSizedOperandSegments,
                                       AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Reads a tile at computed coordinates";
  let description = [{
    The view has the tile's dimensions, in which the tile starts at `origin`, and
    then one for each of `indices`. Those tiles of i32 give each element's
    coordinates there. What is outside the view is zero.

    ```mlir
    %t = tile.gather %a[%m, %k] by %rows
        : !tile.view<100x64x1000xf16>, tensor<8x64xi32> -> tensor<8x64xf16>
    ```
  }];
  let arguments = (ins Arg<Tile_ViewType, "", [MemRead]>:$source,
                       Variadic<Index>:$origin, Variadic<Tile_Tile>:$indices);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $source `[` $origin `]` `by` $indices attr-dict `:` qualified(type($source))
    `,` type($indices) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_Op<"store", [AllRanksMatch<["tile", "target"]>,
                                     AllElementTypesMatch<["tile", "target"]>]> {
  let summary = "Writes a tile at an origin";
  let description = [{
    A `published` store of floats can be read by the `polled` loads of other
    workgroups. Each element is its own flag, so nothing else is ordered by it.
    The NaN that is all ones is stored as another NaN.

    ```mlir
    tile.store %t, %y[%m, %n] : tensor<64x32xf16>, !tile.view<100x32xf16>
    ```
  }];
  let arguments = (ins Tile_Tile:$tile, Arg<Tile_Memory, "", [MemWrite]>:$target,
                       Variadic<Index>:$origin, UnitAttr:$published);
  let assemblyFormat = [{
    (`published` $published^)?
    $tile `,` $target `[` $origin `]` attr-dict `:` type($tile) `,` type($target)
  }];
  let hasVerifier = 1;
}

def Tile_PrefetchOp : Tile_Op<"prefetch", [AllRanksMatch<["source", "like"]>]> {
  let summary = "Asks for a tile of global memory to be cached";
  let description = [{
    `like` gives the shape and the layout. Chips that cannot do this without
    waiting ignore it.
  }];
  let arguments = (ins Tile_ViewType:$source, Variadic<Index>:$origin,
                       Tile_Tile:$like);
  let assemblyFormat = [{
    $source `[` $origin `]` `like` $like attr-dict `:` qualified(type($source))
    `,` type($like)
  }];
  let hasVerifier = 1;
}

def Tile_SplatOp : Tile_Op<"splat", [Pure,
    TypesMatchWith<"the value is an element of the result", "result", "value",
                   "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "A tile with one value everywhere";
  let arguments = (ins AnyType:$value);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

def Tile_MapOp : Tile_Op<"map", [Pure, SameOperandsAndResultShape]> {
  let summary = "Applies scalar maths to each element";
  let description = [{
    ```mlir
    %h = tile.map %t : (tensor<64x32xf32>) -> tensor<64x32xf16> {
    ^bb0(%v: f32):
      %r = arith.truncf %v : f32 to f16
      tile.yield %r : f16
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Tile>:$inputs);
  let results = (outs Tile_Tile:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $inputs attr-dict `:` functional-type($inputs, $result) $body
  }];
  let hasRegionVerifier = 1;
}

def Tile_YieldOp : Tile_Op<"yield", [Pure, Terminator, HasParent<"MapOp">]> {
  let summary = "Gives the result of a `tile.map`";
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Tile_ReduceOp : Tile_Op<"reduce", [
    RangedTypesMatchWith<"results have the inputs' types", "inputs", "results",
                         "llvm::make_range($_self.begin(), $_self.end())">]> {
  let summary = "Combines the elements of tiles along a dimension";
  let description = [{
    Every element of a result is the total of its line, so the shape and the
    layout stay. The order of the additions is fixed. `max` propagates NaN. Waves
    exchange their parts through shared memory, at `offset`.

    ```mlir
    %sums, %squares = tile.reduce sum %a, %b along 0
        : tensor<32x64xf32>, tensor<32x64xf32>
    ```
  }];
  let arguments = (ins Tile_Combiner:$combiner, Variadic<Tile_Tile>:$inputs,
                       I32Attr:$dim, OptionalAttr<I64Attr>:$offset);
  let results = (outs Variadic<Tile_Tile>:$results);
  let assemblyFormat = [{
    $combiner $inputs `along` $dim (`at` $offset^)? attr-dict `:` type($inputs)
  }];
  let extraClassDeclaration = [{
    /// Returns how many waves hold a part of each line.
    int64_t countWavesInLine();
  }];
  let hasVerifier = 1;
}

def Tile_StageOp : Tile_Op<"stage", [AllShapesMatch<["tile", "result"]>,
                                     AllElementTypesMatch<["tile", "result"]>]> {
  let summary = "Puts a tile in shared memory";
  let description = [{
    The result is a value: it can be contracted, viewed and loaded, but not
    written. Passes choose its place and add the barriers that it needs.
  }];
  let arguments = (ins Tile_Tile:$tile, OptionalAttr<I64Attr>:$offset);
  let results = (outs Res<Tile_SharedType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    $tile (`at` $offset^)? attr-dict `:` type($tile) `->` qualified(type($result))
  }];
}

def Tile_ContractOp : Tile_Op<"contract", [AllTypesMatch<["accumulator", "result"]>,
                                           AllElementTypesMatch<["lhs", "rhs"]>]> {
  let summary = "Adds a matrix product to a tile";
  let description = [{
    `result[m, n] = accumulator[m, n] + sum over k of lhs[m, k] * rhs[n, k]`, in
    f32, or in i32 for i8. `waves` may say how many waves share the rows and the
    columns. `as` names the 8-bit float type that i8 operands stand for.

    With `from`, the left-hand side is the part of a larger matrix that starts at
    that row and column. The column must be a multiple of the matrix's panel.

    An `async` contraction may still be reading its operands when the op ends.
    Its result may only go to `tile.await_contract` or to the next contraction.

    ```mlir
    %c = tile.contract %a, %b, %c0
        : !tile.shared<64x32xf16>, !tile.shared<16x32xf16>, tensor<64x16xf32>
    ```
  }];
  let arguments = (ins Arg<Tile_SharedType, "", [MemRead]>:$lhs,
                       Arg<Tile_SharedType, "", [MemRead]>:$rhs,
                       Tile_Tile:$accumulator,
                       OptionalAttr<ConfinedAttr<DenseI64ArrayAttr, [
                         DenseArrayCount<2>,
                         DenseArrayStrictlyPositive<DenseI64ArrayAttr>]>>:$waves,
                       OptionalAttr<TypeAttr>:$as, UnitAttr:$async,
                       Variadic<Index>:$origin);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    (`async` $async^)? $lhs (`from` `[` $origin^ `]`)? `,` $rhs `,` $accumulator (`waves` $waves^)?
    (`as` $as^)? attr-dict `:` qualified(type($lhs)) `,` qualified(type($rhs))
    `,` type($result)
  }];
  let extraClassDeclaration = [{
    /// Returns the type of the values that are multiplied.
    ::mlir::Type getFactorType() {
      return getAs().value_or(getLhs().getType().getElementType());
    }
  }];
  let hasVerifier = 1;
}

def Tile_DotOp : Tile_Op<"dot", [Pure, AllTypesMatch<["accumulator", "result"]>,
                                 AllElementTypesMatch<["lhs", "rhs"]>]> {
  let summary = "Adds products of matrices that are held in registers";
  let description = [{
    `result[s, m, n] = accumulator[s, m, n] + sum over k of lhs[s, m, k] *
    rhs[s, n, start + k]`, in f32. Each slice `s` has its own waves, which share
    its rows. This suits a left-hand side that is used many times with few
    columns, where reading it from shared memory would take most of the time.

    ```mlir
    %c = tile.dot %a, %b at 32, %c0
        : tensor<4x64x32xf16>, tensor<4x16x128xf16>, tensor<4x64x16xf32>
    ```
  }];
  let arguments = (ins Tile_Tile:$lhs, Tile_Tile:$rhs,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$start,
                       Tile_Tile:$accumulator);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `at` $start `,` $accumulator attr-dict `:` type($lhs) `,`
    type($rhs) `,` type($result)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Explicit pipelines
//===----------------------------------------------------------------------===//

def Tile_RingOp : Tile_Op<"ring"> {
  let summary = "Allocates buffers in shared memory that a loop cycles through";
  let description = [{
    The first dimension counts the slots. The program orders its own accesses to
    a ring with `tile.barrier`.

    A store to an `inbox` reaches that ring in every workgroup of the cluster,
    and may be read there after `tile.await_inbox`.
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$offset, UnitAttr:$inbox);
  let results = (outs Res<Tile_SharedType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    (`inbox` $inbox^)? (`at` $offset^)? attr-dict `:` qualified(type($result))
  }];
}

def Tile_SlotOp : Tile_Op<"slot", [Pure,
    TypesMatchWith<"the result is one slot of the ring", "ring", "result",
                   "::ingot::tile::getSlotType($_self)">]> {
  let summary = "Selects a slot of a ring, modulo their number";
  let arguments = (ins Tile_SharedType:$ring, Index:$index);
  let results = (outs Tile_SharedType:$result);
  let assemblyFormat = "$ring `[` $index `]` attr-dict `:` qualified(type($ring))";
  let hasVerifier = 1;
}

def Tile_ParkOp : Tile_Op<"park", [AllShapesMatch<["tile", "slot"]>,
                                   AllElementTypesMatch<["tile", "slot"]>]> {
  let summary = "Keeps a tile in a slot of a ring, to free its registers";
  let description = [{
    Each thread writes its own registers, in an order that only `tile.unpark`
    knows. That needs no barrier, and no two lanes meet in a bank.
  }];
  let arguments = (ins Tile_Tile:$tile,
                       Arg<Tile_SharedType, "", [MemWrite]>:$slot);
  let assemblyFormat = [{
    $tile `in` $slot attr-dict `:` type($tile) `,` qualified(type($slot))
  }];
}

def Tile_UnparkOp : Tile_Op<"unpark", [AllShapesMatch<["slot", "result"]>,
    AllElementTypesMatch<["slot", "result"]>]> {
  let summary = "Reads a parked tile";
  let arguments = (ins Arg<Tile_SharedType, "", [MemRead]>:$slot);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $slot attr-dict `:` qualified(type($slot)) `->` type($result)
  }];
}

def Tile_CopyAsyncOp : Tile_Op<"copy_async", [AllRanksMatch<["source", "target"]>,
    AllElementTypesMatch<["source", "target"]>]> {
  let summary = "Starts a copy from global to shared memory";
  let description = [{
    The data does not pass through registers.
  }];
  let arguments = (ins Arg<Tile_ViewType, "", [MemRead]>:$source,
                       Variadic<Index>:$origin,
                       Arg<Tile_SharedType, "", [MemWrite]>:$target);
  let assemblyFormat = [{
    $source `[` $origin `]` `to` $target attr-dict `:`
    qualified(type($source)) `,` qualified(type($target))
  }];
  let hasVerifier = 1;
}

def Tile_CommitCopiesOp : Tile_Op<"commit_copies"> {
  let summary = "Makes one group of the copies started since the last";
  let assemblyFormat = "attr-dict";
}

def Tile_AwaitCopiesOp : Tile_Op<"await_copies"> {
  let summary = "Waits until at most `pending` groups of copies are running";
  let description = [{
    Each wave waits for its own share, so a `tile.barrier` must follow. On AMD
    chips each of the pending groups must hold all the copies of the loop.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$pending);
  let assemblyFormat = "`pending` $pending attr-dict";
}

def Tile_AwaitContractOp : Tile_Op<"await_contract",
    [AllTypesMatch<["tile", "result"]>]> {
  let summary = "Waits until at most `pending` contractions are running";
  let arguments = (ins Tile_Tile:$tile,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$pending);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$tile `pending` $pending attr-dict `:` type($result)";
}

def Tile_AwaitInboxOp : Tile_Op<"await_inbox"> {
  let summary = "A barrier that also waits for the cluster's stores to a slot";
  let description = [{
    `elements` is how many all the workgroups store together. The slots must be
    awaited in turn, with an index that counts from 0.
  }];
  let arguments = (ins Tile_SharedType:$slot,
                       ConfinedAttr<I64Attr, [IntPositive]>:$elements);
  let assemblyFormat = [{
    $slot `elements` $elements attr-dict `:` qualified(type($slot))
  }];
  let hasVerifier = 1;
}

def Tile_AwaitPreviousOp : Tile_Op<"await_previous"> {
  let summary = "Waits for the launch before this one";
  let description = [{
    A chip may start a kernel early. What precedes this op must not write global
    memory, nor read what that launch writes. A kernel without it waits at its
    start.
  }];
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

def Tile_BarrierOp : Tile_Op<"barrier"> {
  let summary = "Orders the workgroup's accesses to shared memory";
  let assemblyFormat = "attr-dict";
}

#endif // INGOT_DIALECT_TILE_IR_TILEOPS_TD
