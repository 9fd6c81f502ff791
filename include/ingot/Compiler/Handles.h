//===- Handles.h - Owning C++ handles for the compiler's C API ------------===//

#ifndef INGOT_COMPILER_HANDLES_H
#define INGOT_COMPILER_HANDLES_H

#include "ingot-c/compiler.h"
#include "ingot/Runtime/Runtime.h"

namespace ingot {

using CompilationHandle =
    std::unique_ptr<IngotCompilation,
                    detail::Releaser<ingotCompilationRelease>>;
using BuilderHandle =
    std::unique_ptr<IngotBuilder, detail::Releaser<ingotBuilderRelease>>;

} // namespace ingot

#endif // INGOT_COMPILER_HANDLES_H
