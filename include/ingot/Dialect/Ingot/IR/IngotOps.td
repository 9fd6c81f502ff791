//===- IngotOps.td - Ops of the ingot dialect -----------------------------===//

#ifndef INGOT_OPS_TD
#define INGOT_OPS_TD

include "ingot/Dialect/Ingot/IR/BatchNormOps.td"
include "ingot/Dialect/Ingot/IR/ConvOps.td"
include "ingot/Dialect/Ingot/IR/ElementwiseOps.td"
include "ingot/Dialect/Ingot/IR/MovementOps.td"
include "ingot/Dialect/Ingot/IR/PoolOps.td"
include "ingot/Dialect/Ingot/IR/Primitives.td"
include "ingot/Dialect/Ingot/IR/RecurrenceOp.td"
include "ingot/Dialect/Ingot/IR/ReduceOps.td"
include "ingot/Dialect/Ingot/IR/ReorderOp.td"
include "ingot/Dialect/Ingot/IR/RnnOps.td"

#endif // INGOT_OPS_TD
