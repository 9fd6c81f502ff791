//===- TensorReader.h - Reads the tensors in a model ----------------------===//

#ifndef INGOT_LIB_IMPORT_TENSORREADER_H
#define INGOT_LIB_IMPORT_TENSORREADER_H

#include "Tensor.h"
#include "llvm/Support/MemoryBuffer.h"

#include <deque>

namespace onnx {
class TensorProto;
} // namespace onnx

namespace ingot::importer {

/// Returns the type for a TensorProto.DataType. A boolean is an i1.
llvm::Expected<mlir::Type> getElementType(int64_t code,
                                          mlir::MLIRContext *context);

/// Returns the type of an element in memory. Each has at least a byte.
mlir::Type getBufferType(mlir::Type element);

class TensorReader {
public:
  /// External data must be in the folder of the file `modelPath`.
  TensorReader(mlir::MLIRContext *context, llvm::StringRef modelPath)
      : context(context), modelPath(modelPath) {}

  /// The result has `bytes`, which last as long as the reader and `proto`.
  llvm::Expected<Tensor> readBytes(const onnx::TensorProto &proto);
  /// The same, but a small tensor is `known`.
  llvm::Expected<Tensor> read(const onnx::TensorProto &proto);

  /// Returns the paths of the external data that has been read.
  std::vector<std::string> getDataFiles() const;

private:
  llvm::Expected<llvm::StringRef> readExternal(const onnx::TensorProto &proto,
                                               size_t size);

  mlir::MLIRContext *context;
  std::string modelPath;
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> files;
  /// Elements that the file does not hold as they are in memory.
  std::deque<std::string> unpacked;
};

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_TENSORREADER_H
