//===- Profile.h - The simulator's counters for one run -------------------===//

#ifndef INGOT_HARNESS_PROFILE_H
#define INGOT_HARNESS_PROFILE_H

#include "ingot/Harness/Runner.h"
#include "llvm/Support/JSON.h"

namespace ingot::harness {

class Profile {
public:
  /// Runs the function once on what is loaded. The device must be simulated.
  static llvm::Expected<Profile> take(const Runner &runner);

  /// Returns the sum of the simulator's estimates for the launches.
  double getEstimatedMicroseconds() const;

  /// Prints a table for each launch.
  void print(llvm::raw_ostream &os) const;
  llvm::json::Value toJSON() const { return launches; }

private:
  /// As the simulator reports them, so that it alone knows the counters.
  llvm::json::Value launches = nullptr;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_PROFILE_H
