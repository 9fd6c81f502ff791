//===- Report.h - What became of a program's ops --------------------------===//

#ifndef INGOT_COMPILER_REPORT_H
#define INGOT_COMPILER_REPORT_H

#include "llvm/Support/JSON.h"

#include <string>
#include <vector>

namespace ingot {

/// Which of the user's ops went into which kernel, and why no more did.
/// docs/reports.md describes the fields as the JSON has them.
struct Report {
  /// What the user wrote at one place: an op, or a node of an ONNX graph.
  struct Op {
    /// Its mnemonic, such as "conv". One that became several lists them all.
    std::string kind;
    /// The node's name, or else "FILE:LINE:COLUMN", or else empty.
    std::string place;
  };

  struct Kernel {
    std::string name;
    /// Empty for a kernel that has none to choose.
    std::string schedule;
    int64_t threads = 0;
    /// Registers, spills and shared memory, as far as the vendor tells them.
    std::vector<std::pair<std::string, int64_t>> resources;
  };

  struct Launch {
    /// An index into the target's kernels.
    unsigned kernel;
    /// Indices into the function's ops. An op may have a part in many launches.
    std::vector<unsigned> ops;
    /// Why its work is not part of the launches before it.
    std::string boundary;
    /// The workgroups along each axis, at the plan's sizes.
    std::vector<int64_t> grid;
    /// The type of each tensor that it writes, such as "1x56x56x64xf16".
    std::vector<std::string> results;
    /// Indices of the launches whose results it reads.
    std::vector<unsigned> inputs;
    /// Whether it runs once, before the first call. Those come first.
    bool prepares;
  };

  /// How a function runs, for some range of its run-time sizes.
  struct Plan {
    /// The greatest product of the sizes that it serves; the last plan has
    /// none.
    std::optional<int64_t> greatestProduct;
    /// The sizes that it suits best, at which the figures are taken.
    std::vector<int64_t> sizes;
    std::vector<Launch> launches;
    int64_t workspaceBytes;
    /// The most bytes of intermediate tensors that are live at once.
    int64_t peakBytes;
  };

  struct Function {
    std::string name;
    std::vector<std::string> sizeNames;
    std::vector<Op> ops;
    /// From the smallest sizes up.
    std::vector<Plan> plans;

    /// Returns the kinds of the ops of `launch`, such as "conv + bias".
    std::string summarize(const Launch &launch) const;
    /// Returns the ops that are in no launch, because they were computed at
    /// compile time, became part of an index map, or are not needed.
    std::vector<unsigned> getFoldedOps() const;
  };

  struct Target {
    std::string chip;
    std::vector<Kernel> kernels;
    std::vector<Function> functions;
  };

  std::vector<Target> targets;

  void print(llvm::raw_ostream &os) const;
  void printJSON(llvm::raw_ostream &os) const;
  /// Prints a graph of launches for Graphviz, with each function's last plan.
  void printDot(llvm::raw_ostream &os) const;
};

/// JSON holds only valid UTF-8, which names and paths need not be.
inline std::string toJSONText(llvm::StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

/// Keeps a name from the user's file on its line, and off the terminal's
/// controls.
std::string toPrintableText(llvm::StringRef text);

} // namespace ingot

#endif // INGOT_COMPILER_REPORT_H
