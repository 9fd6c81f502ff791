//===- BatchNormShape.h - The shape of batchnorm's parameters -------------===//
//
// The verifier and the runtime's C API share this rule, so it uses no LLVM.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PACKAGE_BATCHNORMSHAPE_H
#define INGOT_PACKAGE_BATCHNORMSHAPE_H

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

namespace ingot {

/// Returns whether `letters` are those of NC, NCW, NCHW or NCDHW, in any order.
inline bool isLayout(std::string_view letters) {
  constexpr std::string_view byRank = "NCWHD";
  return letters.size() >= 2 &&
         std::ranges::is_permutation(letters, byRank.substr(0, letters.size()));
}

/// Returns whether the parameters differ along the dimension of this letter.
inline bool parametersVaryAlong(char letter, bool isSpatial) {
  return isSpatial ? letter == 'C' : letter != 'N';
}

/// Turns the shape of an input with this layout into that of its parameters.
inline void narrowToParameterShape(std::span<int64_t> shape,
                                   std::string_view layout, bool isSpatial) {
  for (size_t dim = 0; dim < shape.size(); ++dim)
    if (!parametersVaryAlong(layout[dim], isSpatial))
      shape[dim] = 1;
}

} // namespace ingot

#endif // INGOT_PACKAGE_BATCHNORMSHAPE_H
