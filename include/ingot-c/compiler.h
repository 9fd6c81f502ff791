//===- compiler.h - C API that compiles programs to packages --------------===//
//
// libingot-compiler.so turns a file, text or a graph made with the builder into
// a package for the runtime. It needs no GPU, and keeps its LLVM to itself.
// docs/embedding.md has worked examples.
//
// Any number of threads may compile at once; a builder serves one at a time.
// Releasing null does nothing. No call prints or exits, and one that fails
// leaves its output parameters, and its builder, as they were.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_C_COMPILER_H
#define INGOT_C_COMPILER_H

#include "ingot-c/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

//===----------------------------------------------------------------------===//
// Compiling
//===----------------------------------------------------------------------===//

/// A package in memory, and what the compiler has to say about it.
typedef struct IngotCompilation IngotCompilation;

/// Zero is the default of every field but `targets`.
typedef struct IngotCompileOptions {
  /// Chips with commas between them, such as "gfx942,sm_90a". A device's own is
  /// IngotDeviceInfo's `chip`.
  const char *targets;
  /// Neither read nor write the disk cache.
  bool noCache;
} IngotCompileOptions;

typedef struct IngotCompilationInfo {
  /// What ingotPackageLoadMemory takes.
  const void *package;
  size_t packageBytes;
  /// Any warnings, as the tools would print them.
  const char *warnings;
} IngotCompilationInfo;

/// Compiles a file. If the compiler refuses it, the code is IngotInvalidProgram
/// and the message holds the diagnostics.
INGOT_API IngotStatus ingotCompileFile(const char *path,
                                       const IngotCompileOptions *options,
                                       IngotCompilation **compilation);

/// The same for the contents that a file called `name` might have.
INGOT_API IngotStatus ingotCompileMemory(const void *data, size_t bytes,
                                         const char *name,
                                         const IngotCompileOptions *options,
                                         IngotCompilation **compilation);

INGOT_API void ingotCompilationRelease(IngotCompilation *compilation);

/// The result lives as long as the handle. Returns null for null.
INGOT_API const IngotCompilationInfo *
ingotCompilationGetInfo(const IngotCompilation *compilation);

/// Writes the package. The file is replaced completely or not at all.
INGOT_API IngotStatus ingotCompilationSave(const IngotCompilation *compilation,
                                           const char *path);

//===----------------------------------------------------------------------===//
// Building a graph
//===----------------------------------------------------------------------===//

/// One function in the making.
typedef struct IngotBuilder IngotBuilder;

/// A tensor of one builder's function.
typedef size_t IngotValue;

/// An extent may be INGOT_DYNAMIC.
typedef struct IngotTensorType {
  IngotElementType element;
  IngotShape shape;
} IngotTensorType;

typedef struct IngotArgument {
  const char *name;
  IngotTensorType type;
  /// The same data in every call, which ingotProgramPrepare may pack.
  bool immutable;
  /// Null, or the name of a run-time size for each INGOT_DYNAMIC extent.
  const char *const *sizeNames;
} IngotArgument;

typedef struct IngotOp {
  /// Any op of docs/dialect.md, with %0, %1 and so on for its operands. "ingot."
  /// and the types at the end may be left out:
  /// "conv %0, %1 layout NHWC padding [1, 1]".
  const char *text;
  /// In the order in which the op's syntax lists their types.
  size_t numOperands;
  const IngotValue *operands;
  size_t numResults;
  /// Null if the op can infer them, or if the text has them.
  const IngotTensorType *resultTypes;
} IngotOp;

/// `function` is the name that the package will have for it.
INGOT_API IngotStatus ingotBuilderCreate(const char *function,
                                         IngotBuilder **builder);

INGOT_API void ingotBuilderRelease(IngotBuilder *builder);

/// Sets the bounds of a run-time size.
INGOT_API IngotStatus ingotBuilderAddSize(IngotBuilder *builder,
                                          const IngotSizeInfo *size);

INGOT_API IngotStatus ingotBuilderAddArgument(IngotBuilder *builder,
                                              const IngotArgument *argument,
                                              IngotValue *value);

/// Copies `data`, the dense row-major elements in host memory.
INGOT_API IngotStatus ingotBuilderAddConstant(IngotBuilder *builder,
                                              const IngotTensorType *type,
                                              const void *data, size_t bytes,
                                              IngotValue *value);

/// Verifies the op, adds it and writes its `op->numResults` results.
INGOT_API IngotStatus ingotBuilderAddOp(IngotBuilder *builder,
                                        const IngotOp *op, IngotValue *results);

/// Makes `value` the function's next result.
INGOT_API IngotStatus ingotBuilderAddResult(IngotBuilder *builder,
                                            const char *name, IngotValue value);

/// The extents live as long as the builder.
INGOT_API IngotStatus ingotBuilderGetType(const IngotBuilder *builder,
                                          IngotValue value,
                                          IngotTensorType *type);

/// Gives the function as a .mlir file would have it. The text lasts until the
/// builder is next used.
INGOT_API IngotStatus ingotBuilderGetText(IngotBuilder *builder,
                                          const char **text);

/// The builder can go on growing, and be compiled again.
INGOT_API IngotStatus ingotBuilderCompile(IngotBuilder *builder,
                                          const IngotCompileOptions *options,
                                          IngotCompilation **compilation);

#ifdef __cplusplus
}
#endif

#endif // INGOT_C_COMPILER_H
