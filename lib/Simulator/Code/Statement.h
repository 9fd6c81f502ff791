//===- Statement.h - One instruction in assembly syntax -------------------===//
//
// LLVM's MCInst is irregular for AMDGPU and the headers that explain it are
// private, so instructions are decoded from the text that LLVM prints.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_SIMULATOR_CODE_STATEMENT_H
#define INGOT_SIMULATOR_CODE_STATEMENT_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"

#include <optional>

namespace ingot::sim {

/// Places in the scalar register file beyond the numbered registers.
namespace sgpr {
enum : unsigned {
  FlatScratch = 102,
  Vcc = 106,
  Ttmp = 108,
  M0 = 124,
  Exec = 126,
  Scc = 128,
  /// Stands for `null`, in operands of up to four registers.
  Discard = 130,
  Count = 134,
};
} // namespace sgpr

/// How an instruction reads or writes an operand.
enum class Type : uint8_t { Bool, Int16, Int32, Int64, UInt64, F16, F32, F64 };

inline bool is16Bit(Type type) {
  return type == Type::Int16 || type == Type::F16;
}
inline bool is64Bit(Type type) {
  return type == Type::Int64 || type == Type::UInt64 || type == Type::F64;
}
inline bool isFloat(Type type) { return type >= Type::F16; }

enum class Half : uint8_t { Both, Low, High };

struct Operand {
  enum class Kind : uint8_t {
    /// `off` or `null`: reads as zero.
    Absent,
    Scalar,
    Vector,
    Accumulator,
    InlineInteger,
    InlineFloat,
    Literal,
  };

  static Operand getScalar(unsigned index) {
    return {.kind = Kind::Scalar, .index = index};
  }
  static Operand getInteger(int64_t value) {
    return {.kind = Kind::InlineInteger, .integer = value};
  }

  bool isScalar() const { return kind == Kind::Scalar; }
  bool isVector() const { return kind == Kind::Vector; }

  /// Returns the bits that a constant stands for in an operand of `type`.
  uint64_t getBits(Type type) const;

  Kind kind = Kind::Absent;
  /// The first register, and how many there are.
  unsigned index = sgpr::Discard;
  unsigned count = 1;
  Half half = Half::Both;
  bool negate = false;
  bool absolute = false;
  bool signExtend = false;
  int64_t integer = 0;
  double real = 0;
};

/// Decoders take each modifier that they honour, so that one which is left
/// over makes the instruction unknown instead of silently wrong.
struct Statement {
  /// The result refers to `text`.
  static Statement parse(llvm::StringRef text);

  std::optional<llvm::StringRef> take(llvm::StringRef name);
  int64_t takeInteger(llvm::StringRef name, int64_t otherwise = 0);
  /// Takes a list such as `[1,0,1]`; absent entries read as `otherwise`.
  llvm::SmallVector<int, 8> takeList(llvm::StringRef name, int otherwise = 0);
  /// Returns whether the scope bits of CDNA3 or RDNA4 span the whole chip.
  bool hasAgentScope() const;
  /// Takes the modifiers that only steer caches.
  void takeCachePolicy();

  /// The opcode, without the suffix that names its encoding.
  llvm::StringRef mnemonic;
  llvm::SmallVector<Operand, 5> operands;
  llvm::StringMap<llvm::StringRef> modifiers;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_CODE_STATEMENT_H
