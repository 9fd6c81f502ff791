//===- KernelTimes.h - The time of each launch of a function --------------===//

#ifndef INGOT_HARNESS_KERNELTIMES_H
#define INGOT_HARNESS_KERNELTIMES_H

#include "ingot/Compiler/Report.h"
#include "ingot/Harness/Runner.h"

namespace ingot::harness {

class KernelTimes {
public:
  /// Times the function that `runner` has from `package`. `report`, if there is
  /// one, gives the ops of each launch.
  static llvm::Expected<KernelTimes> take(const Runner &runner,
                                          StringRef package,
                                          ArrayRef<HostTensor> inputs,
                                          const Report *report);

  void print(llvm::raw_ostream &os) const;
  llvm::json::Value toJSON() const;
  /// Returns the launches end to end, in a format that Perfetto opens.
  llvm::json::Value toTrace() const;

private:
  struct Launch {
    std::string kernel;
    /// The kinds of its ops, the place of the first, and its schedule.
    std::string ops, place, schedule;
    double microseconds = 0;
  };

  llvm::json::Object toJSON(const Launch &launch) const;

  std::string device;
  /// The figures are the simulator's estimates, and no hardware's times.
  bool isEstimate = false;
  std::vector<Launch> launches;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_KERNELTIMES_H
