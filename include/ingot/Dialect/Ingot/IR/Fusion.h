//===- Fusion.h - How much a function asks to be fused --------------------===//

#ifndef INGOT_DIALECT_INGOT_IR_FUSION_H
#define INGOT_DIALECT_INGOT_IR_FUSION_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "llvm/ADT/StringSwitch.h"

namespace ingot {

enum class Fusion {
  /// Each primitive is a kernel, on tensors in the layouts of their types.
  None,
  /// As much as the cost model expects to gain from.
  Default,
  /// Layers are chained whenever they fit.
  Greedy
};

/// Returns Default for anything but the names of the other two.
inline Fusion getFusion(mlir::Operation *function) {
  auto name =
      function->getAttrOfType<mlir::StringAttr>(IngotDialect::fusionAttrName);
  return llvm::StringSwitch<Fusion>(name ? name.getValue() : "")
      .Case("none", Fusion::None)
      .Case("greedy", Fusion::Greedy)
      .Default(Fusion::Default);
}

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_FUSION_H
