//===- VendorLowering.cpp - Building blocks that both vendors use ---------===//

#include "ingot/Target/VendorLowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot;

int64_t ingot::getSizeInBytes(Type scalarOrVector) {
  auto vector = dyn_cast<VectorType>(scalarOrVector);
  return getElementTypeOrSelf(scalarOrVector).getIntOrFloatBitWidth() / 8 *
         (vector ? vector.getNumElements() : 1);
}

Value ingot::createInteger(ImplicitLocOpBuilder &builder, int64_t value,
                           unsigned bits) {
  return arith::ConstantIntOp::create(builder, llvm::SignExtend64(value, bits),
                                      bits);
}

Value ingot::advance(ImplicitLocOpBuilder &builder, Value pointer,
                     OpFoldResult bytes) {
  if (isZeroInteger(bytes))
    return pointer;
  Value offset = dyn_cast<Value>(bytes);
  if (!offset)
    offset = createInteger(builder, *getConstantIntValue(bytes), 64);
  return LLVM::GEPOp::create(builder, pointer.getType(), builder.getI8Type(),
                             pointer, offset);
}

Value VendorLowering::getPointer(const GlobalAddress &address) {
  Value pointer = advance(builder, address.base, address.threadOffset);
  if (address.loopOffset)
    pointer = advance(builder, pointer, address.loopOffset);
  return advance(builder, pointer,
                 builder.getIndexAttr(address.constantOffset));
}

Value VendorLowering::emitAssembly(const std::string &text, TypeRange results,
                                   ValueRange operands, StringRef constraints) {
  return LLVM::InlineAsmOp::create(builder, results, operands, text,
                                   constraints, /*hasSideEffects=*/true,
                                   /*isAlignStack=*/false,
                                   LLVM::TailCallKind::None, nullptr, nullptr)
      .getRes();
}

Value ingot::loadIf(ImplicitLocOpBuilder &builder, Value mask, Type type,
                    Value pointer, Value fallback,
                    function_ref<void(Operation *)> annotate) {
  if (mask)
    pointer = LLVM::SelectOp::create(builder, mask, pointer, fallback);
  auto load =
      LLVM::LoadOp::create(builder, type, pointer, getSizeInBytes(type));
  if (annotate)
    annotate(load);
  return zeroUnless(builder, mask, load);
}

Value ingot::zeroUnless(ImplicitLocOpBuilder &builder, Value mask,
                        Value value) {
  if (!mask)
    return value;
  Value zero =
      arith::ConstantOp::create(builder, builder.getZeroAttr(value.getType()));
  return arith::SelectOp::create(builder, mask, value, zero);
}

void ingot::emitIf(ImplicitLocOpBuilder &builder, Value condition,
                   function_ref<void()> body) {
  if (!condition)
    return body();
  auto branch = scf::IfOp::create(builder, condition, /*withElseRegion=*/false);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(branch.thenYield());
  body();
}

Value ingot::declareSharedArray(ImplicitLocOpBuilder &builder,
                                gpu::GPUFuncOp kernel, int64_t bytes) {
  constexpr unsigned sharedAddressSpace = 3;
  OpBuilder moduleBuilder(kernel);
  auto array = LLVM::GlobalOp::create(
      moduleBuilder, kernel.getLoc(),
      LLVM::LLVMArrayType::get(builder.getI8Type(), bytes),
      /*isConstant=*/false,
      bytes ? LLVM::Linkage::Internal : LLVM::Linkage::External,
      (kernel.getName() + "_shared").str(), /*value=*/nullptr,
      tile::swizzleAlignment, sharedAddressSpace);
  return LLVM::AddressOfOp::create(builder, array);
}
