//===- Errors.cpp - Failures and their exit statuses ----------------------===//

#include "ingot/Harness/Errors.h"

#include "llvm/Support/WithColor.h"

int ingot::harness::finish(llvm::Expected<ExitStatus> result) {
  if (result)
    return int(*result);
  llvm::Error error = result.takeError();
  ExitStatus status = getExitStatus(error);
  llvm::outs().flush();
  llvm::handleAllErrors(
      std::move(error), [](const DiagnosedError &) {},
      [](const llvm::ErrorInfoBase &info) {
        llvm::WithColor::error() << info.message() << "\n";
      });
  return int(status);
}
