//===- Transfer.h - What all memory instructions share --------------------===//

#ifndef INGOT_SIMULATOR_ISA_TRANSFER_H
#define INGOT_SIMULATOR_ISA_TRANSFER_H

#include "ISA/Decoder.h"

namespace ingot::sim {

/// How the bytes that a lane moves lie in its registers.
struct DataFormat {
  /// Parses the end of a mnemonic, such as `dwordx4`, `i8` or `d16_hi_b16`.
  static std::optional<DataFormat> parse(llvm::StringRef name);

  unsigned getNumRegisters() const { return llvm::divideCeil(bytes, 4); }

  void writeRegisters(Wave &wave, unsigned first, const Payload &payload) const;
  void readRegisters(Wave &wave, unsigned first, Payload &payload) const;

  /// Tells the scoreboard that the instruction fills its first operand.
  void noteLoad(Decoding &decoding, Queue queue) const;
  /// Tells the scoreboard which part of operand `index` is stored.
  void noteStore(Decoding &decoding, Queue queue, unsigned index) const;

  unsigned bytes = 0;
  bool isSigned = false;
  /// The half of a register that a `d16` instruction uses.
  Half half = Half::Both;
};

/// Returns a word's new value from its old one and the instruction's data.
using AtomicFunction = u32 (*)(u32 old, u32 data, u32 comparand);

/// Parses the operation and type of a 32-bit atomic, such as `min_i32`.
AtomicFunction parseAtomic(llvm::StringRef name);

/// Checks and counts an LDS access and, unless it is atomic, carries it out.
/// Returns false if the wave faulted.
bool accessLds(Wave &wave, const LdsAccess &access, Payload &payload);

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_ISA_TRANSFER_H
