//===- Statement.cpp - One instruction in assembly syntax -----------------===//

#include "Code/Statement.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <bit>

using namespace ingot::sim;
using namespace llvm;

uint64_t Operand::getBits(Type type) const {
  if (kind == Kind::InlineFloat) {
    if (type == Type::F16)
      return std::bit_cast<uint16_t>(_Float16(real));
    return is64Bit(type) ? std::bit_cast<uint64_t>(real)
                         : std::bit_cast<uint32_t>(float(real));
  }
  // A literal has 32 bits, which a 64-bit operand extends in its own way.
  if (kind == Kind::Literal && isUInt<32>(integer)) {
    if (type == Type::F64)
      return uint64_t(integer) << 32;
    if (type == Type::Int64)
      return SignExtend64<32>(integer);
  }
  return integer;
}

/// Removes `open` and `close` from the ends of `text`, if both are there.
static bool unwrap(StringRef &text, StringRef open, StringRef close) {
  StringRef inner = text;
  if (!inner.consume_front(open) || !inner.consume_back(close))
    return false;
  text = inner;
  return true;
}

/// Parses the `7`, `7.h` or `[4:7]` that follows a register file's name.
static bool parseRegisters(StringRef text, Operand &operand) {
  if (unwrap(text, "[", "]")) {
    auto [firstText, lastText] = text.split(':');
    unsigned last;
    if (!to_integer(firstText, operand.index) || !to_integer(lastText, last))
      return false;
    operand.count = last - operand.index + 1;
    return true;
  }
  if (text.consume_back(".l"))
    operand.half = Half::Low;
  else if (text.consume_back(".h"))
    operand.half = Half::High;
  return to_integer(text, operand.index);
}

static std::optional<Operand> parseOperand(StringRef text) {
  using Kind = Operand::Kind;
  Operand operand;
  if (text == "off" || text == "null")
    return operand;
  operand.signExtend = unwrap(text, "sext(", ")");
  bool isNegativeNumber = text.size() > 1 && isDigit(text[1]);
  operand.negate = unwrap(text, "neg(", ")") ||
                   (!isNegativeNumber && text.consume_front("-"));
  operand.absolute = unwrap(text, "|", "|");
  unwrap(text, "lit(", ")");

  if (to_integer(text, operand.integer)) {
    operand.kind = text.contains('x') ? Kind::Literal : Kind::InlineInteger;
    return operand;
  }
  if (text.contains('.') && !text.getAsDouble(operand.real)) {
    operand.kind = Kind::InlineFloat;
    return operand;
  }

  struct File {
    StringRef name;
    Kind kind;
    unsigned first;
  };
  static constexpr File files[] = {{"v", Kind::Vector, 0},
                                   {"a", Kind::Accumulator, 0},
                                   {"s", Kind::Scalar, 0},
                                   {"ttmp", Kind::Scalar, sgpr::Ttmp}};
  for (auto [name, kind, first] : files) {
    if (text.starts_with(name) &&
        parseRegisters(text.drop_front(name.size()), operand)) {
      operand.kind = kind;
      operand.index += first;
      return operand;
    }
  }

  bool isHigh = text.consume_back("_hi");
  bool isPair = !isHigh && !text.consume_back("_lo") && text != "m0";
  unsigned index = StringSwitch<unsigned>(text)
                       .Case("flat_scratch", sgpr::FlatScratch)
                       .Case("vcc", sgpr::Vcc)
                       .Case("m0", sgpr::M0)
                       .Case("exec", sgpr::Exec)
                       .Case("src_scc", sgpr::Scc)
                       .Default(0);
  if (!index)
    return std::nullopt;
  operand.kind = Kind::Scalar;
  operand.index = index + isHigh;
  operand.count = 1 + isPair;
  return operand;
}

/// Takes the next word of `text`; brackets keep their contents together.
static StringRef takeWord(StringRef &text) {
  text = text.ltrim(", ");
  size_t end = 0;
  for (int depth = 0; end < text.size(); ++end) {
    char c = text[end];
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    if (depth == 0 && (c == ',' || c == ' '))
      break;
  }
  StringRef word = text.take_front(end);
  text = text.drop_front(end);
  return word;
}

Statement Statement::parse(StringRef text) {
  Statement statement;
  statement.mnemonic = takeWord(text);
  for (StringRef encoding : {"_dpp", "_sdwa", "_e32", "_e64"})
    statement.mnemonic.consume_back(encoding);
  for (StringRef word; !(word = takeWord(text)).empty();) {
    if (std::optional<Operand> operand = parseOperand(word)) {
      statement.operands.push_back(*operand);
      continue;
    }
    // A modifier is `name`, `name:value` or `name(value)`.
    StringRef name = word.take_front(word.find_first_of(":("));
    StringRef value = word.drop_front(name.size());
    if (!value.consume_front(":"))
      unwrap(value, "(", ")");
    statement.modifiers[name] = value;
    // A register that is not simulated is left over as a modifier, but keeps
    // its place among the operands.
    if (word.contains("src_") || word.contains("xnack_mask") ||
        word.starts_with("/*"))
      statement.operands.emplace_back();
  }
  return statement;
}

std::optional<StringRef> Statement::take(StringRef name) {
  auto found = modifiers.find(name);
  if (found == modifiers.end())
    return std::nullopt;
  StringRef value = found->second;
  modifiers.erase(found);
  return value;
}

int64_t Statement::takeInteger(StringRef name, int64_t otherwise) {
  int64_t value;
  if (!to_integer(modifiers.lookup(name), value))
    return otherwise;
  take(name);
  return value;
}

SmallVector<int, 8> Statement::takeList(StringRef name, int otherwise) {
  SmallVector<int, 8> values(8, otherwise);
  StringRef text = take(name).value_or("");
  if (unwrap(text, "[", "]"))
    for (auto [value, entry] :
         zip(values, SmallVector<StringRef>(split(text, ','))))
      to_integer(entry, value);
  return values;
}

bool Statement::hasAgentScope() const {
  StringRef scope = modifiers.lookup("scope");
  return modifiers.contains("sc1") || scope == "SCOPE_DEV" ||
         scope == "SCOPE_SYS";
}

void Statement::takeCachePolicy() {
  for (StringRef name :
       {"glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "th", "scope"})
    take(name);
}
