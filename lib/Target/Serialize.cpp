//===- Serialize.cpp - Runs LLVM on a module of kernels -------------------===//

#include "Backend.h"
#include "Recovery.h"
#include "ingot/Target/Kernel.h"
#include "ingot/Target/Passes.h"

#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/ModuleTranslation.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

namespace ingot {
#define GEN_PASS_DEF_SERIALIZEPASS
#include "ingot/Target/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static std::unique_ptr<llvm::TargetMachine>
createTargetMachine(const Backend &backend, const Chip &chip) {
  backend.initialize();
  llvm::Triple triple(backend.triple);
  std::string unused;
  llvm::TargetOptions options;
  options.MCOptions.AsmVerbose = true;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, unused)
          ->createTargetMachine(triple, chip.name, backend.features, options,
                                llvm::Reloc::PIC_));
}

/// Keeps the first error in the string `sink`. LLVM's own handler would exit.
static void recordError(const llvm::DiagnosticInfo *info, void *sink) {
  auto &message = *static_cast<std::string *>(sink);
  if (info->getSeverity() != llvm::DS_Error || !message.empty())
    return;
  llvm::raw_string_ostream stream(message);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  info->print(printer);
}

static llvm::Error optimize(llvm::Module &module, llvm::TargetMachine &machine,
                            StringRef pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);

  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline))
    return error;
  passes.run(module, modules);
  return llvm::Error::success();
}

static std::string generateCode(llvm::Module &module,
                                llvm::TargetMachine &machine,
                                llvm::CodeGenFileType fileType) {
  SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  llvm::legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, /*DwoOut=*/nullptr, fileType);
  passes.run(module);
  return std::string(code);
}

static llvm::Error runLLVM(gpu::GPUModuleOp source, const Chip &chip,
                           CodeFormat format, Binary &result) {
  const Backend &backend =
      chip.vendor == Vendor::AMD ? amdgpuBackend : nvptxBackend;
  // A machine fills tables of registers as it works, which takes a tenth of a
  // small kernel's time. One that fails, or crashes, is not used again.
  thread_local DenseMap<const Chip *, std::unique_ptr<llvm::TargetMachine>>
      idle;
  std::unique_ptr<llvm::TargetMachine> machine = std::move(idle[&chip]);
  if (!machine)
    machine = createTargetMachine(backend, chip);
  std::string message;
  llvm::LLVMContext context;
  context.setDiagnosticHandlerCallBack(recordError, &message);
  context.setDiscardValueNames(true);

  std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(
      source, context, source.getName(), /*disableVerification=*/true);
  if (!module)
    return llvm::createStringError("it has no translation to LLVM IR");
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  llvm::raw_string_ostream messageStream(message);
  if (llvm::verifyModule(*module, &messageStream))
    return llvm::createStringError(message);
  if (llvm::Error error = backend.prepare(*module, chip))
    return error;
  if (llvm::Error error = optimize(*module, *machine, backend.pipeline))
    return error;

  if (format == CodeFormat::LLVM)
    llvm::raw_string_ostream(result.bytes) << *module;
  else
    result.bytes = generateCode(*module, *machine,
                                format == CodeFormat::Binary
                                    ? backend.fileType
                                    : llvm::CodeGenFileType::AssemblyFile);
  if (!message.empty())
    return llvm::createStringError(message);
  idle[&chip] = std::move(machine);
  if (format != CodeFormat::Binary)
    return llvm::Error::success();
  return backend.link(*module, result.bytes).moveInto(result);
}

/// Checks `resources` against the chip and attaches them to `kernel`.
static LogicalResult recordResources(FunctionOpInterface kernel,
                                     const KernelResources &resources,
                                     const Chip &chip) {
  FailureOr<KernelInfo> info = getKernelInfo(kernel);
  if (failed(info))
    return failure();
  int64_t sharedBytes = resources.staticSharedBytes + info->dynamicSharedBytes;
  if (sharedBytes > chip.workgroupSharedBytes)
    return emitError(kernel.getLoc())
           << "kernel '" << kernel.getName() << "' needs " << sharedBytes
           << " bytes of shared memory, but a workgroup on " << chip.name
           << " has " << chip.workgroupSharedBytes;

  if (info->clusterSize > 1 && chip.maxClusterSize == 1)
    return emitError(kernel.getLoc())
           << "kernel '" << kernel.getName() << "' needs clusters, which "
           << chip.name << " does not have";

  Builder builder(kernel.getContext());
  NamedAttrList counts;
  counts.set("shared_bytes", builder.getI64IntegerAttr(sharedBytes));
  for (auto [name, count] : resources.counts)
    counts.set(name, builder.getI64IntegerAttr(count));
  kernel->setAttr(resourcesAttrName, counts.getDictionary(kernel.getContext()));
  return success();
}

static LogicalResult serialize(gpu::GPUModuleOp module, const Chip &chip,
                               CodeFormat format) {
  SmallVector<FunctionOpInterface> kernels = getKernels(module);
  Binary binary;
  if (llvm::Error error = runRecoverably(
          [&] { return runLLVM(module, chip, format, binary); })) {
    Operation *culprit = kernels.size() == 1 ? kernels.front() : &*module;
    return emitError(culprit->getLoc())
           << "cannot compile '" << SymbolTable::getSymbolName(culprit).strref()
           << "' for " << chip.name << ": "
           << StringRef(toString(std::move(error))).trim().str();
  }
  module->setAttr(codeAttrName,
                  StringAttr::get(module.getContext(), binary.bytes));
  if (format != CodeFormat::Binary)
    return success();
  return success(llvm::all_of(kernels, [&](FunctionOpInterface kernel) {
    return succeeded(
        recordResources(kernel, binary.kernels[kernel.getName()], chip));
  }));
}

namespace {
struct Serialize : ingot::impl::SerializePassBase<Serialize> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registerGPUDialectTranslation(registry);
    registerLLVMDialectTranslation(registry);
    registerNVVMDialectTranslation(registry);
    registerROCDLDialectTranslation(registry);
  }

  void runOnOperation() override {
    const Chip *target = lookupChip(chip, getOperation());
    if (!target || failed(serialize(getOperation(), *target, format)))
      signalPassFailure();
  }
};
} // namespace
