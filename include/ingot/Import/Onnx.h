//===- Onnx.h - Imports ONNX models ---------------------------------------===//

#ifndef INGOT_IMPORT_ONNX_H
#define INGOT_IMPORT_ONNX_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <memory>
#include <string>
#include <vector>

namespace ingot {

/// The type that a model's f32 tensors get, inputs and outputs included.
enum class Precision { Keep, F16, BF16 };

struct ImportOptions {
  /// Inclusive. Equal bounds make a size static.
  struct Bounds {
    int64_t min, max;
  };

  Precision precision = Precision::Keep;
  /// By the name of a dimension of the inputs.
  llvm::StringMap<Bounds> sizes;
  /// Static shapes, by the name of an input.
  llvm::StringMap<llvm::SmallVector<int64_t>> shapes;
  /// The elements of inputs that become constants, and so are no arguments.
  llvm::StringMap<std::vector<double>> constants;

  bool empty() const {
    return precision == Precision::Keep && sizes.empty() && shapes.empty() &&
           constants.empty();
  }
};

/// A parsed model. Every failure comes after a diagnostic.
class OnnxModel {
public:
  struct Input {
    std::string name;
    /// Its values are a shape, axes, scales or the like, so it can be imported
    /// only as one of the `constants`.
    bool decidesShapes;
  };

  /// Reads a model whose nodes are all supported, or returns null. External
  /// data lies in the folder of the file that the buffer's identifier names.
  static std::unique_ptr<OnnxModel> parse(llvm::MemoryBufferRef buffer,
                                          mlir::MLIRContext *context);

  virtual ~OnnxModel() = default;

  /// Returns the graph's inputs that have no initialiser.
  virtual llvm::ArrayRef<Input> getInputs() const = 0;

  /// Returns the paths of the external data that has been read so far.
  virtual std::vector<std::string> getDataFiles() const = 0;

  /// Returns a verified module with the one function `main`, or null.
  virtual mlir::OwningOpRef<mlir::ModuleOp>
  import(const ImportOptions &options) = 0;
};

/// A tensor as the function of an imported model takes or returns it.
struct OnnxTensor {
  mlir::RankedTensorType type;
  std::string bytes;
};

/// Parses a serialised TensorProto, such as a `.pb` file of ONNX's tests.
llvm::Expected<OnnxTensor> parseOnnxTensor(llvm::StringRef bytes,
                                           mlir::MLIRContext *context);

} // namespace ingot

#endif // INGOT_IMPORT_ONNX_H
