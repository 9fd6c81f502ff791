//===- Timeline.h - Sums up what is live during a span of launches --------===//

#ifndef INGOT_LIB_COMPILER_TIMELINE_H
#define INGOT_LIB_COMPILER_TIMELINE_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <vector>

namespace ingot {

/// Both ends are included.
struct LaunchSpan {
  unsigned first, last;
};

/// Holds items that each last for a span of launches, and tells which meet
/// another span, without visiting each: a wide graph has thousands live at
/// once. It is a segment tree whose nodes merge items into a `Summary`, by its
/// `add`.
template <typename Summary> class Timeline {
public:
  explicit Timeline(unsigned launches)
      : launches(launches), nodes(2 * size_t(launches)) {}

  template <typename Item> void add(LaunchSpan span, const Item &item) {
    descend(span, [&](Node &node, bool isCovered) {
      node.meeting.add(item);
      if (isCovered)
        node.lasting.add(item);
    });
  }

  /// Visits summaries that together have just the items that meet `span`.
  void visit(LaunchSpan span,
             llvm::function_ref<void(const Summary &)> visitor) {
    descend(span, [&](Node &node, bool isCovered) {
      visitor(isCovered ? node.meeting : node.lasting);
    });
  }

private:
  struct Node {
    /// The items that stop here as they cover the node's launches, and those
    /// that stop here or below.
    Summary lasting, meeting;
  };
  using Action = llvm::function_ref<void(Node &, bool isCovered)>;

  void descend(LaunchSpan span, Action action) {
    descend(span, action, 0, {0, launches - 1});
  }

  /// The nodes are in pre-order.
  void descend(LaunchSpan span, Action action, size_t node, LaunchSpan own) {
    if (span.last < own.first || own.last < span.first)
      return;
    bool isCovered = span.first <= own.first && own.last <= span.last;
    action(nodes[node], isCovered);
    if (isCovered)
      return;
    unsigned half = (own.last - own.first + 1) / 2, middle = own.first + half;
    descend(span, action, node + 1, {own.first, middle - 1});
    descend(span, action, node + 2 * size_t(half), {middle, own.last});
  }

  unsigned launches;
  std::vector<Node> nodes;
};

} // namespace ingot

#endif // INGOT_LIB_COMPILER_TIMELINE_H
