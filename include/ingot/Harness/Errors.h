//===- Errors.h - Failures and their exit statuses ------------------------===//

#ifndef INGOT_HARNESS_ERRORS_H
#define INGOT_HARNESS_ERRORS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace ingot::harness {

enum class ExitStatus { Success = 0, Failure = 1, BadInput = 2 };

/// A device failed. Every other error is taken to be the input's fault.
class DeviceError : public llvm::ErrorInfo<DeviceError, llvm::StringError> {
public:
  static inline char ID = 0; // NOLINT(readability-identifier-naming)
  explicit DeviceError(const llvm::Twine &message)
      : ErrorInfo(message, llvm::inconvertibleErrorCode()) {}
};

/// The input is at fault, and a diagnostic has already said why.
class DiagnosedError
    : public llvm::ErrorInfo<DiagnosedError, llvm::StringError> {
public:
  static inline char ID = 0; // NOLINT(readability-identifier-naming)
  DiagnosedError()
      : ErrorInfo("invalid program", llvm::inconvertibleErrorCode()) {}
};

template <typename... Args>
llvm::Error badInput(const char *format, Args &&...args) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

inline ExitStatus getExitStatus(const llvm::Error &error) {
  return error.isA<DeviceError>() ? ExitStatus::Failure : ExitStatus::BadInput;
}

/// Prints the error, if any, and returns the exit status for `main`.
int finish(llvm::Expected<ExitStatus> result);

} // namespace ingot::harness

#endif // INGOT_HARNESS_ERRORS_H
