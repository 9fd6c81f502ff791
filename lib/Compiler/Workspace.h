//===- Workspace.h - Places temporary buffers in one allocation -----------===//

#ifndef INGOT_LIB_COMPILER_WORKSPACE_H
#define INGOT_LIB_COMPILER_WORKSPACE_H

#include "ingot/Package/Package.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace ingot {

/// A buffer that one launch writes and later ones read.
struct Temporary {
  package::Terms bytes;
  unsigned writer;
  llvm::SmallVector<unsigned> readers;
};

/// Returns a slot for each of `temporaries`. Two share memory only if every use
/// of one is ordered before the other's writer by the dependencies of
/// `launches`, so the placement is safe however the launches overlap, and at
/// any run-time size. It is tightest at `expectedSizes`.
std::vector<package::SlotT>
placeTemporaries(llvm::ArrayRef<Temporary> temporaries,
                 llvm::ArrayRef<package::LaunchT> launches,
                 llvm::ArrayRef<int64_t> expectedSizes);

/// Returns a slot for each of `temporaries`, none of which overlap.
std::vector<package::SlotT> placeApart(llvm::ArrayRef<Temporary> temporaries);

} // namespace ingot

#endif // INGOT_LIB_COMPILER_WORKSPACE_H
