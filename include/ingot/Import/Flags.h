//===- Flags.h - The tools' options for ONNX models -----------------------===//

#ifndef INGOT_IMPORT_FLAGS_H
#define INGOT_IMPORT_FLAGS_H

#include "ingot/Import/Onnx.h"
#include "llvm/Support/CommandLine.h"

namespace ingot {

/// Adds the options to the command line for as long as it exists.
class ImportFlags {
public:
  explicit ImportFlags(llvm::cl::OptionCategory &category);

  /// `sizes` are the values of `--size`, which each tool describes itself.
  llvm::Expected<ImportOptions>
  getOptions(llvm::ArrayRef<std::string> sizes) const;

private:
  llvm::cl::opt<Precision> precision;
  llvm::cl::list<std::string> shapes, constants;
};

} // namespace ingot

#endif // INGOT_IMPORT_FLAGS_H
