//===- Onnx.h - Runs ONNX models and ONNX's tests -------------------------===//

#ifndef INGOT_HARNESS_ONNX_H
#define INGOT_HARNESS_ONNX_H

#include "ingot/Compiler/Compiler.h"
#include "ingot/Harness/Errors.h"
#include "ingot/Harness/HostTensor.h"

namespace ingot::harness {

/// Reads an ONNX tensor if the name ends in `.pb`, and else a `.npy` file, and
/// rounds it to `type`. A 64-bit integer must fit in 32.
llvm::Expected<HostTensor> readTensor(StringRef path, ElementType type);

/// Imports a model for the leading inputs in the files `inputs`. They fix its
/// shapes, and those that become constants are taken out of the list.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
importForInputs(Session &session, StringRef path, ImportOptions options,
                std::vector<std::string> &inputs);

/// Runs every case of ONNX's backend tests in or below `folder`, on all cores,
/// and reports on standard output.
llvm::Expected<ExitStatus> runOnnxCases(StringRef folder,
                                        const std::string &device);

} // namespace ingot::harness

#endif // INGOT_HARNESS_ONNX_H
