//===- Addressing.h - Where each lane of a memory instruction points ------===//

#ifndef INGOT_SIMULATOR_ISA_ADDRESSING_H
#define INGOT_SIMULATOR_ISA_ADDRESSING_H

#include "ISA/Decoder.h"
#include "Machine/LaneAddresses.h"

namespace ingot::sim {

class Addressing {
public:
  enum class Space { Global, Scratch, Buffer };

  /// `vector` is the per-lane operand, and `scalars` the operands that follow
  /// the vector ones.
  Addressing(Decoding &decoding, Space space, const Operand &vector,
             llvm::ArrayRef<Operand> scalars);

  /// Returns false if the wave faulted.
  bool resolve(Wave &wave, unsigned bytes, LaneAddresses &result) const;

  i64 getOffset() const { return offset; }

private:
  bool resolveBuffer(Wave &wave, const u32 *offsets, unsigned bytes,
                     LaneAddresses &result) const;

  Space space;
  Operand vector;
  /// The base address or the buffer descriptor, and a buffer's scalar offset.
  ScalarSource base, scalarOffset;
  i64 offset;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_ISA_ADDRESSING_H
