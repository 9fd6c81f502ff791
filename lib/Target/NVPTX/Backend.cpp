//===- Backend.cpp - From LLVM IR to PTX ----------------------------------===//

#include "../Backend.h"

#include "llvm/IR/Instruction.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace llvm;
using namespace ingot;

/// Shared memory beyond this must be dynamic.
constexpr int64_t maxStaticSharedBytes = 48 * 1024;

static void initialize() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
}

/// Nothing is linked to PTX, so a missing function would only show at load.
static Error prepare(Module &module, const Chip &) {
  for (Function &function : module)
    if (function.isDeclaration() && !function.isIntrinsic())
      return createStringError("undefined function: " + function.getName());
  return Error::success();
}

static bool isUsedIn(const Value *value, const Function &function) {
  return any_of(value->users(), [&](const User *user) {
    auto *instruction = dyn_cast<Instruction>(user);
    return instruction ? instruction->getFunction() == &function
                       : isUsedIn(user, function);
  });
}

/// The driver assembles PTX and allocates its registers, so only shared memory
/// is known here.
static Expected<Binary> measure(const Module &module, StringRef ptx) {
  Binary binary{ptx.str()};
  for (const Function &function : module) {
    int64_t &bytes = binary.kernels[function.getName()].staticSharedBytes;
    for (const GlobalVariable &global : module.globals())
      if (global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
          isUsedIn(&global, function))
        bytes += module.getDataLayout().getTypeAllocSize(global.getValueType());
    if (bytes > maxStaticSharedBytes)
      return createStringError(
          formatv("static shared memory ({0}) exceeds limit ({1}) in '{2}'",
                  bytes, maxStaticSharedBytes, function.getName()));
  }
  return binary;
}

// Kernels arrive unrolled and simplified, and the driver optimises them again.
const Backend ingot::nvptxBackend = {
    .triple = "nvptx64-nvidia-cuda",
    .features = "+ptx81",
    .initialize = initialize,
    .prepare = prepare,
    .pipeline = "function(sroa,early-cse,loop(loop-rotate),"
                "instcombine<no-verify-fixpoint>,"
                "simplifycfg,loop-mssa(licm)),globaldce",
    .fileType = CodeGenFileType::AssemblyFile,
    .link = measure};
