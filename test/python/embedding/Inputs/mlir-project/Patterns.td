//===- Patterns.td - A rewrite of Ingot's ops -----------------------------===//

#ifndef GUEST_PATTERNS_TD
#define GUEST_PATTERNS_TD

include "ingot/Dialect/Ingot/IR/IngotOps.td"
include "mlir/IR/PatternBase.td"

def SquareInsteadOfDouble : Pat<(Ingot_AddOp $x, $x), (Ingot_MultiplyOp $x, $x)>;

#endif // GUEST_PATTERNS_TD
