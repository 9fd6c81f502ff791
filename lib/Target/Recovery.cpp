//===- Recovery.cpp - Turns LLVM's aborts into errors ---------------------===//

#include "Recovery.h"

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/ErrorHandling.h"

#include <mutex>

using namespace llvm;

static thread_local std::string fatalReason;

static void leaveWork(void *, const char *reason, bool) {
  if (CrashRecoveryContext *recovery = CrashRecoveryContext::GetCurrent()) {
    fatalReason = reason;
    recovery->HandleExit(1);
  }
  errs() << "LLVM ERROR: " << reason << "\n";
}

namespace {
/// Keeps the process-wide handlers installed while any thread needs them, and
/// no longer: the signals belong to the program that hosts the compiler.
class HandlerScope {
public:
  HandlerScope() {
    std::scoped_lock lock(mutex);
    if (users++ == 0) {
      CrashRecoveryContext::Enable();
      install_fatal_error_handler(leaveWork);
    }
  }

  ~HandlerScope() {
    std::scoped_lock lock(mutex);
    if (--users == 0) {
      remove_fatal_error_handler();
      CrashRecoveryContext::Disable();
    }
  }

private:
  static inline std::mutex mutex;
  static inline int users = 0;
};
} // namespace

Error ingot::runRecoverably(function_ref<Error()> work) {
  HandlerScope handlers;
  fatalReason = "the code generator crashed";
  std::optional<Error> result;
  if (!CrashRecoveryContext().RunSafely([&] { result.emplace(work()); }))
    return createStringError(fatalReason);
  return std::move(*result);
}
