//===- Passes.td - Passes from the gpu stage to device code ---------------===//

#ifndef INGOT_TARGET_PASSES_TD
#define INGOT_TARGET_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertGPUToROCDLPass : Pass<"ingot-gpu-to-rocdl", "mlir::gpu::GPUModuleOp"> {
  let summary = "Lowers kernels to the rocdl and llvm dialects";
  let description = [{
    Converts every dialect of the gpu stage in one conversion. Maths becomes
    LLVM intrinsics or calls of the ROCm device library (ocml), and a product
    may be contracted with the sum that uses it.

    ```mlir
    gpu.func @k(...) kernel attributes {known_block_size = array<i32: 256, 1, 1>,
                                        tile.resident_workgroups = 2} {
      %y = math.tanh %x : f32
    ```

    becomes

    ```mlir
    llvm.func @k(...) attributes {rocdl.kernel, rocdl.waves_per_eu = 2, ...} {
      %y = llvm.call @__ocml_tanh_f32(%x) : (f32) -> f32
    ```
  }];
  let options = [Option<"chip", "chip", "std::string", "", "The AMD chip">];
  let dependentDialects = [
    "mlir::amdgpu::AMDGPUDialect", "mlir::arith::ArithDialect",
    "mlir::cf::ControlFlowDialect", "mlir::LLVM::LLVMDialect",
    "mlir::ROCDL::ROCDLDialect"
  ];
}

def ExpandNVPTXMathPass : Pass<"ingot-expand-nvptx-math"> {
  let summary = "Expands f32 maths into instructions that PTX has";
  let description = [{
    Stands in for the CUDA toolkit's libdevice. Each function becomes a
    polynomial, or one of the hardware's approximations with a correction.

    ```mlir
    %y = math.exp %x : f32
    ```

    becomes, with `%x` clamped,

    ```mlir
    %t = arith.mulf %x, %log2e : f32
    %p = llvm.call_intrinsic "llvm.nvvm.ex2.approx.f32"(%t) : (f32) -> f32
    %c = ... // 1 + what the rounding of %t lost
    %y = arith.mulf %p, %c : f32
    ```
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::LLVM::LLVMDialect",
    "mlir::math::MathDialect"
  ];
}

def ConvertGPUToNVVMPass : Pass<"ingot-gpu-to-nvvm", "mlir::gpu::GPUModuleOp"> {
  let summary = "Lowers kernels to the nvvm and llvm dialects";
  let description = [{
    Expands maths as `ingot-expand-nvptx-math` does, then converts every dialect
    of the gpu stage in one conversion. A product may be contracted with the sum
    that uses it. `tile.resident_workgroups` becomes `nvvm.minctasm`.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::cf::ControlFlowDialect",
    "mlir::LLVM::LLVMDialect", "mlir::math::MathDialect",
    "mlir::NVVM::NVVMDialect"
  ];
}

def SerializePass : Pass<"ingot-serialize", "mlir::gpu::GPUModuleOp"> {
  let summary = "Compiles a module of the llvm dialect to device code";
  let description = [{
    Runs LLVM and attaches the result to the module as `code`. With the
    binary format each kernel gets `resources`, and one that exceeds a
    limit of the chip is an error.

    ```mlir
    gpu.module @kernels attributes {code = "\7FELF..."} {
      llvm.func @k(...) attributes {resources = {vgprs = 96, ...}}
    ```
  }];
  let options = [
    Option<"chip", "chip", "std::string", "", "The chip">,
    Option<"format", "format", "::ingot::CodeFormat",
           "::ingot::CodeFormat::Binary", "What to produce", [{
      ::llvm::cl::values(
        clEnumValN(::ingot::CodeFormat::LLVM, "llvm", "Optimised LLVM IR"),
        clEnumValN(::ingot::CodeFormat::Assembly, "asm", "Assembly"),
        clEnumValN(::ingot::CodeFormat::Binary, "binary", "An HSACO or PTX"))
    }]>
  ];
}

#endif // INGOT_TARGET_PASSES_TD
