//===- Recovery.h - Turns LLVM's aborts into errors -----------------------===//

#ifndef INGOT_LIB_TARGET_RECOVERY_H
#define INGOT_LIB_TARGET_RECOVERY_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// Runs `work`, and returns an error where LLVM would have ended the process,
/// as it does on an instruction that the chip lacks. Whatever `work` owned is
/// then leaked. Any number of threads may call this at once.
llvm::Error runRecoverably(llvm::function_ref<llvm::Error()> work);

} // namespace ingot

#endif // INGOT_LIB_TARGET_RECOVERY_H
