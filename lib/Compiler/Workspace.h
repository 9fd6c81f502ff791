//===- Workspace.h - Places temporary buffers in one allocation -----------===//

#ifndef INGOT_LIB_COMPILER_WORKSPACE_H
#define INGOT_LIB_COMPILER_WORKSPACE_H

#include "Timeline.h"
#include "ingot/Package/Package.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace ingot {

/// A buffer that one launch writes and later ones read.
struct Temporary {
  package::Terms bytes;
  unsigned writer;
  /// In order.
  llvm::SmallVector<unsigned> readers;

  unsigned getLastUse() const {
    return readers.empty() ? writer : readers.back();
  }
  LaunchSpan getLife() const { return {writer, getLastUse()}; }
};

/// Returns the most bytes that are live at once, if launches run in order.
int64_t getPeakBytes(llvm::ArrayRef<Temporary> temporaries,
                     llvm::ArrayRef<int64_t> sizes);

/// Returns a slot for each of `temporaries`, which are in the order of their
/// writers. Where two may share memory, the later one's writer is made to
/// depend on every use of the other, so the placement is safe however
/// `launches` overlap, and at any run-time size. It is tightest at
/// `expectedSizes`.
std::vector<package::SlotT>
placeTemporaries(llvm::ArrayRef<Temporary> temporaries,
                 llvm::MutableArrayRef<package::LaunchT> launches,
                 llvm::ArrayRef<int64_t> expectedSizes);

/// Returns a slot for each of `temporaries`, none of which overlap.
std::vector<package::SlotT> placeApart(llvm::ArrayRef<Temporary> temporaries);

} // namespace ingot

#endif // INGOT_LIB_COMPILER_WORKSPACE_H
