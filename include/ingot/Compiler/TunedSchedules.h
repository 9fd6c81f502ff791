//===- TunedSchedules.h - The winners of tuning, and their file -----------===//

#ifndef INGOT_COMPILER_TUNEDSCHEDULES_H
#define INGOT_COMPILER_TUNEDSCHEDULES_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

#include <map>
#include <string>

namespace ingot {

/// The schedules that tuning found, for any chips and programs.
/// docs/tuning.md describes the file.
class TunedSchedules {
public:
  struct Winner {
    /// An #ingot.schedule attribute.
    std::string schedule;
    /// The device that it was timed on.
    std::string device;
    /// Its time, and that of the cost model's choice.
    double microseconds = 0, defaultMicroseconds = 0;
    /// The times are the simulator's estimates, and no hardware's.
    bool isEstimate = false;
  };

  static llvm::Expected<TunedSchedules> read(llvm::StringRef path);
  std::string toJSON() const;

  /// `problem` is the key that the cost model has for a contraction.
  void set(llvm::StringRef chip, llvm::StringRef problem, Winner winner);
  const Winner *lookup(llvm::StringRef chip, llvm::StringRef problem) const;

  /// Gives `module` those for `chip` as its `tile.tuned`.
  void attach(mlir::ModuleOp module, llvm::StringRef chip) const;

private:
  /// By chip and problem.
  std::map<std::pair<std::string, std::string>, Winner> winners;
};

} // namespace ingot

#endif // INGOT_COMPILER_TUNEDSCHEDULES_H
