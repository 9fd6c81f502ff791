//===- Program.h - A kernel's instructions, decoded once ------------------===//

#ifndef INGOT_SIMULATOR_MACHINE_PROGRAM_H
#define INGOT_SIMULATOR_MACHINE_PROGRAM_H

#include "Code/CodeObject.h"
#include "Code/Statement.h"

#include <functional>
#include <map>

namespace ingot::sim {

struct Wave;

/// What an instruction does, with its operands already bound.
using Action = std::function<void(Wave &)>;

/// The part of the chip that executes an instruction.
enum class Unit { Matrix, Vector, Scalar, Global, Lds, Control };

/// Memory instructions finish some time after they issue, in the order of
/// their queue. Only scalar loads can overtake each other.
enum class Queue : uint8_t { VectorLoad, VectorStore, Lds, Scalar, None };

/// CDNA counts stores together with loads.
inline Queue getStoreQueue(const ChipModel &chip) {
  return chip.isCDNA() ? Queue::VectorLoad : Queue::VectorStore;
}

/// Registers as the scoreboard numbers them: the scalar ones, then each half
/// of each vector register.
struct RegisterSpan {
  explicit RegisterSpan(const Operand &operand)
      : first(operand.isVector() ? sgpr::Count + 2 * operand.index +
                                       (operand.half == Half::High)
                                 : operand.index),
        count(operand.isVector() && operand.half == Half::Both
                  ? 2 * operand.count
                  : operand.count) {}

  uint16_t first, count;
};

struct Instruction {
  Action action;
  Unit unit = Unit::Control;
  Queue queue = Queue::None;
  /// The registers that a memory instruction fills when it finishes.
  std::optional<RegisterSpan> loaded;
  /// All other registers that the instruction names.
  llvm::SmallVector<RegisterSpan, 4> used;
  bool isGlobalLoad = false;
  /// The access reaches the memory that all workgroups share, as a relaxed
  /// atomic at agent scope does.
  bool isCoherent = false;
  bool invalidatesCaches = false;
  unsigned matrixCycles = 0;
  /// The index of the instruction that a branch goes to.
  std::optional<unsigned> target;
  /// The offset in the code object's image.
  uint64_t offset = 0;
  std::string text;
};

struct Program {
  const ChipModel &chip;
  const Kernel &kernel;
  /// The device address of the code object's image.
  uint64_t imageAddress;
  /// The kernel first, then the functions that it may call.
  std::vector<Instruction> instructions;
  std::map<uint64_t, unsigned> indexOfOffset;

  std::optional<unsigned> findOffset(uint64_t offset) const {
    auto found = indexOfOffset.find(offset);
    if (found == indexOfOffset.end())
      return std::nullopt;
    return found->second;
  }
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_MACHINE_PROGRAM_H
