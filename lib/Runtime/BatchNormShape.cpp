//===- BatchNormShape.cpp - The C API's shape of batchnorm's parameters ---===//

#include "ingot/Package/BatchNormShape.h"
#include "Api.h"
#include "ingot-c/shapes.h"

#include <cstring>

using namespace ingot;
using namespace ingot::runtime;

static Status checkInput(std::string_view layout, IngotShape input) {
  if (!isLayout(layout))
    return Status(IngotInvalidArgument, "layout is '", layout,
                  "', expected a permutation of NC, NCW, NCHW or NCDHW");
  if (input.rank != layout.size())
    return Status(IngotInvalidArgument, "input has rank ", input.rank,
                  ", but layout ", layout, " has rank ", layout.size());
  for (size_t dim = 0; dim < input.rank; ++dim)
    if (input.extents[dim] < 0 && input.extents[dim] != INGOT_DYNAMIC)
      return Status(IngotInvalidArgument, "dimension ", dim, " of input is ",
                    input.extents[dim], ", expected a size or INGOT_DYNAMIC");
  return {};
}

IngotStatus ingotBatchNormGetParameterShape(IngotBatchNormMode mode,
                                            const char *layout,
                                            IngotShape input, int64_t *shape) {
  return enterApi([&]() -> Status {
    INGOT_REQUIRE(layout, input.extents, shape);
    bool isSpatial = mode == IngotBatchNormSpatial;
    if (!isSpatial && mode != IngotBatchNormPerActivation)
      return Status(IngotInvalidArgument, "mode is ", int(mode),
                    ", expected IngotBatchNormSpatial or "
                    "IngotBatchNormPerActivation");
    INGOT_TRY(checkInput(layout, input));
    std::memmove(shape, input.extents, input.rank * sizeof(int64_t));
    narrowToParameterShape({shape, input.rank}, layout, isSpatial);
    return {};
  });
}
