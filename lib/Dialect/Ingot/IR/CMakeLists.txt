set(ir Dialect/Ingot/IR)
ingot_tablegen(${ir}/IngotBase.td ${ir}/IngotDialect.h.inc -gen-dialect-decls)
ingot_tablegen(${ir}/IngotBase.td ${ir}/IngotDialect.cpp.inc -gen-dialect-defs)
ingot_tablegen(${ir}/IngotBase.td ${ir}/IngotEnums.h.inc -gen-enum-decls)
ingot_tablegen(${ir}/IngotBase.td ${ir}/IngotEnums.cpp.inc -gen-enum-defs)
ingot_tablegen(${ir}/IngotBase.td ${ir}/IngotAttrs.h.inc -gen-attrdef-decls)
ingot_tablegen(${ir}/IngotBase.td ${ir}/IngotAttrs.cpp.inc -gen-attrdef-defs)
ingot_tablegen(${ir}/IngotOps.td ${ir}/IngotOps.h.inc -gen-op-decls)
ingot_tablegen(${ir}/IngotOps.td ${ir}/IngotOps.cpp.inc -gen-op-defs)

add_ingot_library(IngotDialect
  BatchNormOps.cpp
  ConvOps.cpp
  Elements.cpp
  ElementwiseOps.cpp
  FormatTag.cpp
  IngotDialect.cpp
  IngotOps.cpp
  Limits.cpp
  MovementOps.cpp
  PoolOps.cpp
  Primitives.cpp
  Ranges.cpp
  RecurrenceOp.cpp
  ReduceOps.cpp
  ReorderOp.cpp
  RnnOps.cpp
  Safetensors.cpp
  ScalarBody.cpp
  ScalarOps.cpp
  Shapes.cpp
  Verification.cpp

  LINK
  IngotSupport
)
