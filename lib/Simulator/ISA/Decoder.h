//===- Decoder.h - From machine code to actions ---------------------------===//
//
// Each class of instructions has a file with a decoder. A decoder returns an
// empty action for a statement that is not of its class or that it cannot
// simulate exactly. The tables list an operation once under the names of all
// chips: the disassembler has already rejected what a chip lacks.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_SIMULATOR_ISA_DECODER_H
#define INGOT_SIMULATOR_ISA_DECODER_H

#include "Machine/Workgroup.h"
#include "llvm/ADT/StringExtras.h"

namespace ingot::sim {

/// Decodes `kernel` and what it may call. An instruction that is unknown
/// becomes one that faults.
Program decodeProgram(const ChipModel &chip, const CodeObject &object,
                      const Kernel &kernel, uint64_t imageAddress);

/// One instruction on its way through the decoders. Accumulation registers
/// have been renamed to the vector registers that they are.
struct Decoding : Statement {
  /// Marks the instruction as one that fills its first operand through `queue`.
  void loadInto(Queue queue, const Operand &destination) {
    instruction.queue = queue;
    if (!destination.isScalar() && !destination.isVector())
      return;
    instruction.loaded.emplace(destination);
    instruction.used.erase(instruction.used.begin());
  }

  const Program &program;
  /// Decoders fill in what the sanitizer and the counters need to know.
  Instruction &instruction;
  /// The offset of the next instruction in the image.
  uint64_t nextOffset;
  uint32_t firstWord;
  /// The other half of a dual-issue instruction.
  std::optional<Statement> partner;
};

Action decodeControl(Decoding &decoding);
Action decodeScalar(Decoding &decoding);
Action decodeVector(Decoding &decoding);
Action decodeCrossLane(Decoding &decoding);
Action decodeMatrix(Decoding &decoding);
Action decodeGlobalMemory(Decoding &decoding);
Action decodeLds(Decoding &decoding);

using i8 = int8_t;
using u8 = uint8_t;
using i16 = int16_t;
using u16 = uint16_t;
using i32 = int32_t;
using u32 = uint32_t;
using i64 = int64_t;
using u64 = uint64_t;
using f16 = _Float16;
using f32 = float;
using f64 = double;

template <typename T> constexpr Type getType() {
  if (std::is_same_v<T, bool>)
    return Type::Bool;
  if (!std::is_integral_v<T>)
    return sizeof(T) == 2 ? Type::F16 : sizeof(T) == 4 ? Type::F32 : Type::F64;
  if (sizeof(T) == 8)
    return std::is_signed_v<T> ? Type::Int64 : Type::UInt64;
  return sizeof(T) == 2 ? Type::Int16 : Type::Int32;
}

/// A result together with a condition: a carry, or the new SCC.
template <typename T> struct Flagged {
  T value;
  bool flag;
};

/// Operations by mnemonic.
template <typename Entry> struct OpcodeTable : llvm::StringMap<Entry> {
  /// `names` are separated by spaces.
  void add(const llvm::Twine &names, const Entry &entry) {
    std::string list = names.str();
    for (llvm::StringRef name : llvm::split(list, ' '))
      this->try_emplace(name, entry);
  }

  const Entry *get(const llvm::Twine &name) const {
    auto found = this->find(name.str());
    return found == this->end() ? nullptr : &found->second;
  }
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_ISA_DECODER_H
