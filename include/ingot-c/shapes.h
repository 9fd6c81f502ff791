//===- shapes.h - C API for the shapes of ops' operands -------------------===//
//
// These calls are part of libingot-runtime.so, and need no package or device.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_C_SHAPES_H
#define INGOT_C_SHAPES_H

#include "ingot-c/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum IngotBatchNormMode {
  /// One parameter for each channel.
  IngotBatchNormSpatial = 1,
  /// One parameter for each element of a sample.
  IngotBatchNormPerActivation = 2
} IngotBatchNormMode;

/// Writes the `input.rank` extents of batchnorm's scale, bias and statistics,
/// in the input's layout: NC, NCW, NCHW, NCDHW or a permutation of one. Extents
/// may be INGOT_DYNAMIC, and `shape` may be `input.extents`.
INGOT_API IngotStatus ingotBatchNormGetParameterShape(IngotBatchNormMode mode,
                                                      const char *layout,
                                                      IngotShape input,
                                                      int64_t *shape);

#ifdef __cplusplus
}
#endif

#endif // INGOT_C_SHAPES_H
