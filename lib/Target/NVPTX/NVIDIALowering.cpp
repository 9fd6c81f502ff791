//===- NVIDIALowering.cpp - Hopper's matrix, copy and sync instructions ---===//

#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "ingot/Target/VendorLowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace ingot;

namespace {

/// How PTX holds the bytes of one load or store in registers.
struct RegisterPack {
  RegisterPack(Builder &builder, int64_t bytes)
      : count(llvm::divideCeil(bytes, 4)),
        bits(std::min<int64_t>(bytes, 4) * 8),
        type(builder.getIntegerType(std::max<int64_t>(bits, 16))),
        constraint(bits == 32 ? "r" : "h") {}

  std::string getSuffix() const {
    return count > 1 ? llvm::formatv("v{0}.b32", count).str()
                     : llvm::formatv("b{0}", bits).str();
  }

  std::string getOperandList() const {
    auto names = llvm::map_range(llvm::seq(count), [](int64_t index) {
      return "$" + std::to_string(index);
    });
    return "{" + llvm::join(names, ", ") + "}";
  }

  int64_t count, bits;
  Type type;
  StringRef constraint;
};

class NVIDIALowering : public VendorLowering, ClusterLowering {
public:
  using VendorLowering::VendorLowering;

  Value allocateShared(gpu::GPUFuncOp kernel, int64_t bytes) override {
    // A kernel that starts early is packed onto the units that are free first.
    // Taking more shared memory keeps its workgroups apart.
    if (IntegerAttr limit =
            tile::TileDialect::CrowdLimitAttrHelper(builder.getContext())
                .getAttr(kernel))
      bytes = std::max(bytes, chip.unitSharedBytes / (limit.getInt() + 1));
    // Static shared memory ends at 48 KiB.
    tile::TileDialect::DynamicSharedBytesAttrHelper(builder.getContext())
        .setAttr(kernel, builder.getI64IntegerAttr(bytes));
    return declareSharedArray(builder, kernel, 0);
  }

  void awaitEarlierKernels(gpu::GPUFuncOp kernel) override {
    tile::TileDialect::OverlapsPreviousAttrHelper(builder.getContext())
        .setAttr(kernel, builder.getUnitAttr());
    NVVM::GriddepcontrolOp::create(builder, NVVM::GridDepActionKind::wait);
    NVVM::GriddepcontrolOp::create(builder,
                                   NVVM::GridDepActionKind::launch_dependents);
  }

  Value makeUniform(Value value) override {
    return readLane(value, createInteger(builder, 0));
  }

  Value readLane(Value value, Value lane) override {
    return NVVM::ShflOp::create(builder, value.getType(),
                                createInteger(builder, -1), value, lane,
                                createInteger(builder, chip.waveSize - 1),
                                NVVM::ShflKind::idx, nullptr);
  }

  // LLVM has no predicated load or store, and a branch around each would keep
  // them from being issued together.

  Value load(Type type, const GlobalAddress &address) override {
    if (address.mask)
      return loadWithAssembly("ld.global", type, address);
    return LLVM::LoadOp::create(builder, type, getPointer(address),
                                getSizeInBytes(type));
  }

  void store(Value value, const GlobalAddress &address) override {
    if (address.mask)
      return storeWithAssembly("st.global", value, address);
    LLVM::StoreOp::create(builder, value, getPointer(address),
                          getSizeInBytes(value.getType()));
  }

  /// A mask would cost a branch, and no address faults.
  void prefetch(const GlobalAddress &address) override {
    emitAssembly("prefetch.global.L2 [$0];", {}, getPointer(address), "l");
  }

  Value loadCoherent(Type type, const GlobalAddress &address) override {
    return loadWithAssembly("ld.relaxed.gpu.global", type, address);
  }

  void storeCoherent(Value value, const GlobalAddress &address) override {
    storeWithAssembly("st.relaxed.gpu.global", value, address);
  }

  void copyAsync(const GlobalAddress &source, Value waveTarget,
                 Value laneTarget, int64_t bytes) override {
    Value bytesToRead;
    if (source.mask)
      bytesToRead = arith::SelectOp::create(builder, source.mask,
                                            createInteger(builder, bytes),
                                            createInteger(builder, 0));
    // Only whole chunks can bypass the first-level cache.
    NVVM::CpAsyncOp::create(builder, laneTarget, getPointer(source), bytes,
                            bytes == tile::chunkBytes
                                ? NVVM::LoadCacheModifierKind::CG
                                : NVVM::LoadCacheModifierKind::CA,
                            bytesToRead);
  }

  bool hasPackedMinimum() const override { return true; }

  void commitCopies() override { NVVM::CpAsyncCommitGroupOp::create(builder); }

  void awaitCopies(int64_t pendingGroups, int64_t) override {
    NVVM::CpAsyncWaitGroupOp::create(builder, pendingGroups);
  }

  void barrier(bool hasAsyncContractions) override {
    // wgmma reads through another proxy than stores and cp.async write.
    if (hasAsyncContractions)
      NVVM::FenceProxyOp::create(builder, NVVM::ProxyKind::async_shared,
                                 builder.getAttr<NVVM::SharedSpaceAttr>(
                                     NVVM::SharedSpace::shared_cta));
    gpu::BarrierOp::create(builder);
  }

  Value multiply(const MatrixInstruction &, Value lhs, Value rhs,
                 Value accumulator) override {
    SmallVector<Value> operands = splitIntoRegisters(lhs);
    operands.append(splitIntoRegisters(rhs));
    llvm::append_range(
        operands,
        vector::ToElementsOp::create(builder, accumulator).getResults());
    SmallVector<Value> sums(llvm::drop_begin(operands, 6));
    StringRef type = getElementTypeOrSelf(lhs).isF16() ? "f16" : "bf16";
    Value product = emitAssembly(
        llvm::formatv("mma.sync.aligned.m16n8k16.row.col.f32.{0}.{0}.f32 "
                      "{{$0, $1, $2, $3}, {{$4, $5, $6, $7}, {{$8, $9}, "
                      "{{$10, $11, $12, $13};",
                      type),
        getStructType(sums), operands, "=f,=f,=f,=f,r,r,r,r,r,r,f,f,f,f");
    unpackStruct(product, sums);
    return vector::FromElementsOp::create(builder, accumulator.getType(), sums);
  }

  void startContraction(const SharedOperand &lhs, const SharedOperand &rhs,
                        int64_t columns,
                        MutableArrayRef<Value> accumulator) override {
    constexpr int64_t rows = 64;
    Type element = lhs.type.getElementType();
    int64_t depth = chip.getInstruction(element)->depth,
            registers = columns / 2;
    auto type = element.isF16()    ? NVVM::WGMMATypes::f16
                : element.isBF16() ? NVVM::WGMMATypes::bf16
                                   : NVVM::WGMMATypes::s8;
    auto sumType =
        element.isInteger() ? NVVM::WGMMATypes::s32 : NVVM::WGMMATypes::f32;
    using enum NVVM::MMALayout;
    auto shape = builder.getAttr<NVVM::MMAShapeAttr>(rows, columns, depth);

    SmallVector<Value> blocks;
    for (size_t first = 0; first < accumulator.size(); first += registers)
      blocks.push_back(packStruct(accumulator.slice(first, registers)));
    NVVM::WgmmaFenceAlignedOp::create(builder);
    for (int64_t column = 0; column < rhs.type.getDimSize(1); column += depth)
      for (auto [index, block] : llvm::enumerate(blocks))
        block = NVVM::WgmmaMmaAsyncOp::create(
            builder, block.getType(), block,
            getDescriptor(lhs, index * rows, column),
            getDescriptor(rhs, 0, column), shape, type, type, sumType,
            NVVM::WGMMAScaleOut::one, NVVM::WGMMAScaleIn::one,
            NVVM::WGMMAScaleIn::one,
            lhs.type.getSwizzle().getTransposed() ? col : row,
            rhs.type.getSwizzle().getTransposed() ? row : col, nullptr);
    NVVM::WgmmaGroupSyncAlignedOp::create(builder);
    for (auto [index, block] : llvm::enumerate(blocks))
      unpackStruct(block, accumulator.slice(index * registers, registers));
  }

  void awaitContractions(MutableArrayRef<Value> accumulator,
                         int64_t pending) override {
    // The results pass through the wait so that no use can move above it.
    updateWithAssembly(
        llvm::formatv("wgmma.wait_group.sync.aligned {0};", pending),
        accumulator, accumulator[0].getType().isF32() ? "f" : "r");
  }

  ClusterLowering *getClusters() override { return this; }

  void openCounters(ValueRange counters, Value isFirstThread) override {
    emitIf(builder, isFirstThread, [&] {
      for (Value counter : counters)
        emitAssembly("mbarrier.init.shared::cta.b64 [$0], 1;", {},
                     getSharedAddress(counter), "r,~{memory}");
      emitAssembly("fence.mbarrier_init.release.cluster;", {}, {}, "~{memory}");
    });
    emitAssembly("barrier.cluster.arrive.relaxed; barrier.cluster.wait;", {},
                 {}, "~{memory}");
  }

  void send(Value value, Value target, Value counter, Value peer,
            Value mask) override {
    RegisterPack pack(builder, getSizeInBytes(value.getType()));
    SmallVector<Value> operands = splitIntoRegisters(value);
    operands.append({getSharedAddress(target), getSharedAddress(counter), peer,
                     orTrue(mask)});
    SmallVector<StringRef> constraints(pack.count + 3, "r");
    emitAssembly(
        llvm::formatv(
            "{{ .reg .b32 target, counter; "
            "mapa.shared::cluster.u32 target, ${0}, ${2}; "
            "mapa.shared::cluster.u32 counter, ${1}, ${2}; "
            "@${3} st.async.weak.shared::cluster.mbarrier::complete_tx::bytes."
            "{4} [target], {5}, [counter]; }",
            pack.count, pack.count + 1, pack.count + 2, pack.count + 3,
            pack.getSuffix(), pack.getOperandList()),
        {}, operands, llvm::join(constraints, ",") + ",b");
  }

  void expect(Value counter, int64_t bytes) override {
    emitAssembly(
        llvm::formatv("mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], {0};",
                      bytes),
        {}, getSharedAddress(counter), "r");
  }

  void awaitRound(Value counter, Value parity) override {
    emitAssembly("{ .reg .pred done; again: "
                 "mbarrier.try_wait.parity.shared::cta.b64 done, [$0], $1; "
                 "@!done bra again; }",
                 {}, {getSharedAddress(counter), parity}, "r,r,~{memory}");
  }

private:
  Value orTrue(Value mask) {
    return mask ? mask : createInteger(builder, 1, 1);
  }

  Value getSharedAddress(Value pointer) {
    return LLVM::PtrToIntOp::create(builder, builder.getI32Type(), pointer);
  }

  SmallVector<Value> splitIntoRegisters(Value value) {
    RegisterPack pack(builder, getSizeInBytes(value.getType()));
    if (pack.count > 1)
      return vector::ToElementsOp::create(
                 builder, builder.createOrFold<LLVM::BitcastOp>(
                              VectorType::get(pack.count, pack.type), value))
          .getResults();
    Value bits = builder.createOrFold<LLVM::BitcastOp>(
        builder.getIntegerType(pack.bits), value);
    if (pack.bits == 8)
      bits = arith::ExtUIOp::create(builder, pack.type, bits);
    return {bits};
  }

  Value loadWithAssembly(StringRef opcode, Type type,
                         const GlobalAddress &address) {
    RegisterPack pack(builder, getSizeInBytes(type));
    SmallVector<Value> words(
        pack.count,
        createInteger(builder, 0, pack.type.getIntOrFloatBitWidth()));
    updateWithAssembly(llvm::formatv("@${0} {1}.{2} {3}, [${4}];", pack.count,
                                     opcode, pack.getSuffix(),
                                     pack.getOperandList(), pack.count + 1),
                       words, pack.constraint,
                       {orTrue(address.mask), getPointer(address)}, {"b", "l"});
    Value bits = words.front();
    if (pack.count > 1)
      bits = vector::FromElementsOp::create(
          builder, VectorType::get(pack.count, pack.type), words);
    else if (pack.bits == 8)
      bits = arith::TruncIOp::create(builder, builder.getI8Type(), bits);
    return builder.createOrFold<LLVM::BitcastOp>(type, bits);
  }

  void storeWithAssembly(StringRef opcode, Value value,
                         const GlobalAddress &address) {
    RegisterPack pack(builder, getSizeInBytes(value.getType()));
    SmallVector<Value> operands = splitIntoRegisters(value);
    operands.append({orTrue(address.mask), getPointer(address)});
    SmallVector<StringRef> constraints(pack.count, pack.constraint);
    emitAssembly(llvm::formatv("@${0} {1}.{2} [${3}], {4};", pack.count, opcode,
                               pack.getSuffix(), pack.count + 1,
                               pack.getOperandList()),
                 {}, operands, llvm::join(constraints, ",") + ",b,l");
  }

  /// Describes the matrix that starts at `row` and `column` of `operand`.
  Value getDescriptor(const SharedOperand &operand, int64_t row,
                      int64_t column) {
    tile::SwizzleAttr swizzle = operand.type.getSwizzle();
    if (swizzle.getTransposed())
      std::swap(row, column);
    int64_t chunk = tile::getChunkElements(operand.type);
    int64_t rowChunks = swizzle.getPanel() / chunk;
    int64_t panelChunks = tile::countIndices(swizzle.getRows()) * rowChunks;
    int64_t offset = column / swizzle.getPanel() * panelChunks +
                     row * rowChunks + column % swizzle.getPanel() / chunk;

    // Addresses and strides count chunks. From bit 16 comes the distance
    // between panels, from bit 32 that between groups of 8 rows, and from bit
    // 62 the swizzle: 1, 2 or 3 for rows of 8, 4 or 2 chunks, and 0 for none.
    uint64_t fields = offset | panelChunks << 16 | 8 * rowChunks << 32 |
                      uint64_t(4 - llvm::Log2_64(rowChunks)) << 62;
    // Unswizzled and transposed, the two distances change places.
    if (rowChunks == 1)
      fields = offset | 8 << 16 | panelChunks << 32;
    Value address = getSharedAddress(operand.pointer);
    Value start = arith::AndIOp::create(
        builder,
        arith::ShRUIOp::create(builder, address, createInteger(builder, 4)),
        createInteger(builder, (1 << 14) - 1));
    return arith::AddIOp::create(
        builder, arith::ExtUIOp::create(builder, builder.getI64Type(), start),
        createInteger(builder, fields, 64));
  }

  Type getStructType(ValueRange values) {
    return LLVM::LLVMStructType::getLiteral(builder.getContext(),
                                            llvm::to_vector(values.getTypes()));
  }

  Value packStruct(ValueRange values) {
    Value packed = LLVM::PoisonOp::create(builder, getStructType(values));
    for (auto [index, value] : llvm::enumerate(values))
      packed = LLVM::InsertValueOp::create(builder, packed, value, index);
    return packed;
  }

  void unpackStruct(Value packed, MutableArrayRef<Value> values) {
    for (auto [index, value] : llvm::enumerate(values))
      value = LLVM::ExtractValueOp::create(builder, packed, index);
  }

  /// Emits assembly whose first operands are `updated`, which it reads and
  /// writes, and whose next ones are `inputs`.
  void updateWithAssembly(const std::string &text,
                          MutableArrayRef<Value> updated, StringRef constraint,
                          ValueRange inputs = {},
                          ArrayRef<StringRef> inputConstraints = {}) {
    SmallVector<std::string> constraints(updated.size(),
                                         "=" + constraint.str());
    llvm::append_range(constraints,
                       llvm::to_vector_of<std::string>(inputConstraints));
    for (size_t index : llvm::seq(updated.size()))
      constraints.push_back(std::to_string(index));
    SmallVector<Value> operands(inputs);
    llvm::append_range(operands, updated);

    bool isSingle = updated.size() == 1;
    Value result = emitAssembly(
        text, isSingle ? updated[0].getType() : getStructType(updated),
        operands, llvm::join(constraints, ","));
    if (isSingle)
      updated[0] = result;
    else
      unpackStruct(result, updated);
  }
};

} // namespace

std::unique_ptr<VendorLowering>
ingot::createNVIDIALowering(const Chip &chip, ImplicitLocOpBuilder &builder) {
  return std::make_unique<NVIDIALowering>(chip, builder);
}
