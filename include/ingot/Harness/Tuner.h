//===- Tuner.h - Times schedules on a device ------------------------------===//

#ifndef INGOT_HARNESS_TUNER_H
#define INGOT_HARNESS_TUNER_H

#include "ingot/Harness/Device.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot::harness {

/// Tunes each distinct matrix kernel that `function` of `module` runs at these
/// run-time `sizes`, and adds the winners to the file at `path`. A schedule
/// that gives a wrong result is a DeviceError. Prints a line for each kernel to
/// `log`.
llvm::Error tune(mlir::ModuleOp module, StringRef function,
                 ArrayRef<int64_t> sizes, const Device &device, StringRef path,
                 llvm::raw_ostream &log);

} // namespace ingot::harness

#endif // INGOT_HARNESS_TUNER_H
