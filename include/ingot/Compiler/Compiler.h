//===- Compiler.h - Parses and compiles Ingot programs --------------------===//

#ifndef INGOT_COMPILER_COMPILER_H
#define INGOT_COMPILER_COMPILER_H

#include "ingot/Import/Onnx.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

#include <functional>
#include <string>

namespace ingot {

/// Owns a context with Ingot's dialects, and prints its diagnostics with the
/// source line that they point at. It must outlive the modules made in it.
class Session {
public:
  explicit Session(llvm::raw_ostream &diagnostics = llvm::errs());

  mlir::MLIRContext *getContext() { return &context; }

  /// Parses and verifies the file at `path` ("-" is standard input). Returns
  /// null after a diagnostic. An ONNX model is imported with `options`, which
  /// must be empty for any other file.
  mlir::OwningOpRef<mlir::ModuleOp>
  parseFile(llvm::StringRef path, const ImportOptions &options = {});

  /// The same for a file that has been read already.
  mlir::OwningOpRef<mlir::ModuleOp> parseContents(llvm::MemoryBufferRef file,
                                                  const ImportOptions &options);

  static bool isOnnxFile(llvm::StringRef path) {
    return path.ends_with_insensitive(".onnx");
  }
  /// Reads a model without importing it yet. Returns null after a diagnostic.
  std::unique_ptr<OnnxModel> parseOnnxFile(llvm::StringRef path);

  /// Parses text, which diagnostics call `name`.
  mlir::OwningOpRef<mlir::ModuleOp>
  parseString(llvm::StringRef source, llvm::StringRef name, bool verify = true);

private:
  mlir::MLIRContext context;
  llvm::SourceMgr sources;
  mlir::SourceMgrDiagnosticHandler handler;
};

/// The forms that a program takes on its way to one chip, in order.
enum class Stage {
  Ingot,       ///< The input.
  Decomposed,  ///< Only primitives.
  Fused,       ///< One region for each kernel.
  Tile,        ///< Tile programs and their launches.
  GPU,         ///< The gpu and vector dialects with the vendor's operations.
  LLVMDialect, ///< The llvm dialect with rocdl or nvvm.
  LLVM,        ///< Optimised LLVM IR.
  Assembly,    ///< AMDGPU assembly or PTX.
  Binary,      ///< What the driver loads: an HSACO or PTX.
  Plan,        ///< A description of that code's kernels and their launches.
};

struct Report;
class TunedSchedules;

/// Hears what the compiler is doing, and how much of it is done. A step that
/// cannot be counted has a `total` of 0.
using ProgressListener =
    std::function<void(llvm::StringRef step, size_t done, size_t total)>;

struct CompileOptions {
  /// Whether to read and write the disk cache.
  bool useCache = true;
  /// Schedules to use in place of the cost model's.
  const TunedSchedules *tuned = nullptr;
  /// Receives what became of the program's ops.
  Report *report = nullptr;
  ProgressListener onProgress = nullptr;
};

/// Compiles `module`, which is left unchanged, for each chip in `targets`, and
/// returns the bytes of a package. Failure comes after a diagnostic.
mlir::FailureOr<std::string> compile(mlir::ModuleOp module,
                                     llvm::ArrayRef<std::string> targets,
                                     const CompileOptions &options = {});

/// Bytes that last as long as their owner, which may be a file's mapping.
struct SharedBytes {
  llvm::StringRef bytes;
  std::shared_ptr<const void> owner;

  static SharedBytes own(std::string text) {
    auto owner = std::make_shared<const std::string>(std::move(text));
    return {*owner, owner};
  }
};

/// Compiles what `session.parseFile` gives. An ONNX model whose files have not
/// changed since it was cached is not even read.
mlir::FailureOr<SharedBytes> compileFile(Session &session, llvm::StringRef path,
                                         const ImportOptions &importOptions,
                                         llvm::ArrayRef<std::string> targets,
                                         const CompileOptions &options = {});

/// Returns `module`, which is left unchanged, at `stage` for the chip `target`.
/// Stages up to `Fused` are the same for all chips and ignore `target`.
mlir::FailureOr<std::string> emit(mlir::ModuleOp module, Stage stage,
                                  llvm::StringRef target,
                                  const TunedSchedules *tuned = nullptr);

} // namespace ingot

#endif // INGOT_COMPILER_COMPILER_H
