//===- Kernels.cl - The kernels of the sample package ---------------------===//

#define ELEMENTWISE(name, op)                                                  \
  kernel void name(global const float *matrix, global const float *row,        \
                   global float *result, long count) {                         \
    int i = __builtin_amdgcn_workgroup_id_x() * 64 +                           \
            __builtin_amdgcn_workitem_id_x();                                  \
    if (i < count)                                                             \
      result[i] = matrix[i] op row[i & 3];                                     \
  }

ELEMENTWISE(add, +)
ELEMENTWISE(subtract, -)
ELEMENTWISE(multiply, *)

kernel void storeCount(global long *result, long count) {
  if (__builtin_amdgcn_workgroup_id_x() + __builtin_amdgcn_workitem_id_x() == 0)
    *result = count;
}
