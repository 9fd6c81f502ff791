//===- DeviceLibrary.cpp - Links ROCm's maths library into a module -------===//

#include "DeviceLibrary.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/Linker/Linker.h"
#include "llvm/TargetParser/TargetParser.h"

using namespace llvm;
using namespace ingot;

// The bitcode is part of the compiler, which therefore needs no ROCm files.
asm(".pushsection .rodata\n"
    ".balign 4\n"
    "ingotOcmlBegin: .incbin \"" INGOT_OCML_BITCODE "\"\n"
    "ingotOcmlEnd:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char ingotOcmlBegin[],
    ingotOcmlEnd[];

/// Defines the constants by which ocml chooses between its variants.
static void defineControls(Module &module, const Chip &chip) {
  AMDGPU::IsaVersion isa = AMDGPU::getIsaVersion(chip.name);
  const std::pair<StringRef, unsigned> controls[] = {
      {"__oclc_ISA_version", isa.Major * 1000 + isa.Minor * 100 + isa.Stepping},
      {"__oclc_correctly_rounded_sqrt32", 1},
      {"__oclc_daz_opt", 0},
      {"__oclc_finite_only_opt", 0},
      {"__oclc_unsafe_math_opt", 0}};
  for (auto [name, value] : controls) {
    if (GlobalVariable *control = module.getNamedGlobal(name)) {
      control->setInitializer(ConstantInt::get(control->getValueType(), value));
      control->setLinkage(GlobalValue::PrivateLinkage);
    }
  }
}

static void makeInlinable(Module &module, const StringSet<> &linkedNames) {
  for (StringRef name : linkedNames.keys()) {
    GlobalValue *value = module.getNamedValue(name);
    if (!value || value->isDeclaration())
      continue;
    value->setLinkage(GlobalValue::InternalLinkage);
    if (auto *function = dyn_cast<Function>(value)) {
      function->removeFnAttr("target-features");
      function->removeFnAttr(Attribute::NoInline);
      function->addFnAttr(Attribute::AlwaysInline);
    }
  }
}

Error ingot::linkDeviceLibrary(Module &module, const Chip &chip) {
  if (none_of(module, [](const Function &function) {
        return function.getName().starts_with("__ocml_");
      }))
    return Error::success();

  StringRef bitcode(ingotOcmlBegin, ingotOcmlEnd - ingotOcmlBegin);
  std::unique_ptr<Module> library;
  if (Error error = getLazyBitcodeModule({bitcode, "ocml"}, module.getContext())
                        .moveInto(library))
    return error;
  library->setDataLayout(module.getDataLayout());
  // This would label our kernels as OpenCL C.
  if (NamedMDNode *version = library->getNamedMetadata("opencl.ocl.version"))
    version->eraseFromParent();
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded,
                          makeInlinable))
    return createStringError("the device library does not link");
  defineControls(module, chip);
  return Error::success();
}
