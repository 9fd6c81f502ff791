//===- Compilation.h - Compiling on behalf of the C API -------------------===//

#ifndef INGOT_LIB_CAPI_COMPILATION_H
#define INGOT_LIB_CAPI_COMPILATION_H

#include "ingot-c/compiler.h"
#include "ingot/Compiler/Compiler.h"
#include "ingot/Package/Status.h"

namespace ingot::capi {

/// Runs the body of an entry point.
template <typename Body> IngotStatus enterApi(Body body) {
  return publish(body());
}

/// A session that keeps its diagnostics for the caller.
class QuietSession {
public:
  Session &operator*() { return session; }
  Session *operator->() { return &session; }

  /// Returns the diagnostics since the last call.
  std::string takeDiagnostics();

  /// The same, as the reason why a program is refused.
  Status takeFailure() {
    return Status(IngotInvalidProgram, takeDiagnostics());
  }

  /// Makes a package for some targets, or fails after a diagnostic.
  using Compiler = llvm::function_ref<mlir::FailureOr<SharedBytes>(
      llvm::ArrayRef<std::string>, const CompileOptions &)>;

  Status compile(Compiler compiler, const IngotCompileOptions &options,
                 IngotCompilation *&compilation);
  Status compile(mlir::ModuleOp module, const IngotCompileOptions &options,
                 IngotCompilation *&compilation);

private:
  std::string diagnostics;
  llvm::raw_string_ostream stream{diagnostics};
  Session session{stream};
};

} // namespace ingot::capi

#endif // INGOT_LIB_CAPI_COMPILATION_H
