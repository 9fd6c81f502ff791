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

/// The type that an ONNX model's f32 tensors get, inputs and outputs included.
typedef enum IngotPrecision {
  IngotPrecisionF32 = 0,
  IngotPrecisionF16 = 1,
  IngotPrecisionBF16 = 2
} IngotPrecision;

typedef struct IngotInputShape {
  const char *name;
  IngotShape shape;
} IngotInputShape;

/// Zero is the default of every field but `targets`.
typedef struct IngotCompileOptions {
  /// Chips with commas between them, such as "gfx942,sm_90a". A device's own is
  /// IngotDeviceInfo's `chip`.
  const char *targets;
  /// Neither read nor write the disk cache.
  bool noCache;
  /// Say what became of the ops. Only kernels then come from the cache.
  bool report;
  /// The path of a file of tuned schedules.
  const char *schedules;

  /// The rest is for ONNX models.
  IngotPrecision precision;
  /// Bounds of the sizes that the model leaves open. Equal bounds fix a size.
  size_t numSizes;
  const IngotSizeInfo *sizes;
  /// Static shapes for inputs.
  size_t numShapes;
  const IngotInputShape *shapes;
} IngotCompileOptions;

/// One kernel launch of a run, and the ops that were fused into it.
typedef struct IngotLaunchInfo {
  const char *kernel;
  /// Each is the name of a builder's op or an ONNX node, or a place in a file.
  /// An op may have a part in several launches, or in none if it was folded.
  size_t numOps;
  const char *const *ops;
  /// Why this work is not part of an earlier launch. May be empty.
  const char *boundary;
} IngotLaunchInfo;

typedef struct IngotCompilationInfo {
  /// What ingotPackageLoadMemory takes.
  const void *package;
  size_t packageBytes;
  /// Any warnings, as the tools would print them.
  const char *warnings;

  /// The rest is empty unless the options ask for a report.
  const char *report;
  const char *reportJson;
  /// Those of the first function on the first target, at the largest sizes.
  size_t numLaunches;
  const IngotLaunchInfo *launches;
} IngotCompilationInfo;

/// Compiles an .onnx file, or any other as MLIR. If the compiler refuses it,
/// the code is IngotInvalidProgram and the message holds the diagnostics.
INGOT_API IngotStatus ingotCompileFile(const char *path,
                                       const IngotCompileOptions *options,
                                       IngotCompilation **compilation);

/// The same as if the file `name` held `data`. The name picks the format, and
/// the folder of any weights that the program keeps in other files.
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
  /// Any op of docs/dialect.md, with %0, %1 and so on for its operands.
  /// "ingot." and the types at the end may be left out: "conv %0, %1 layout
  /// NHWC padding [1, 1]".
  const char *text;
  /// In the order in which the op's syntax lists their types.
  size_t numOperands;
  const IngotValue *operands;
  size_t numResults;
  /// Null if the op can infer them, or if the text has them.
  const IngotTensorType *resultTypes;
  /// What reports and errors call it. Null gives "op 0", "op 1" and so on.
  const char *name;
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
