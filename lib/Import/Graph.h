//===- Graph.h - Turns a model's graph into a function --------------------===//

#ifndef INGOT_LIB_IMPORT_GRAPH_H
#define INGOT_LIB_IMPORT_GRAPH_H

#include "Node.h"

namespace onnx {
class GraphProto;
} // namespace onnx

namespace ingot::importer {

/// Returns the node's name, or else its first output's.
llvm::StringRef getName(const onnx::NodeProto &node);

/// Imports a graph whose nodes all have rules, with the given `inputs`.
mlir::OwningOpRef<mlir::ModuleOp>
importGraph(const onnx::GraphProto &graph,
            llvm::ArrayRef<OnnxModel::Input> inputs, int64_t opset,
            TensorReader &reader, const ImportOptions &options,
            mlir::MLIRContext *context);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_GRAPH_H
