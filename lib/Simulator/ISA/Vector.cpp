//===- Vector.cpp - Decoding the vector unit's encodings ------------------===//
//
// Every encoding becomes one or two lane operations. Packed and dual-issue
// instructions are the pairs; both read their sources before either writes.
// RDNA4's scalar floating-point instructions reuse the same operations.
//
//===----------------------------------------------------------------------===//

#include "ISA/IntegerMath.h"
#include "ISA/LaneOperation.h"

using namespace ingot::sim;
using namespace llvm;

using Operations = SmallVector<LaneOperation, 2>;

static void applySigns(BoundSource &source, bool absolute, bool negate) {
  u32 sign = is16Bit(source.type) ? 1u << 15 : 1u << 31;
  source.clearedBits = absolute ? sign : 0;
  source.flippedBits = negate ? sign : 0;
}

static BoundSource bindSource(const Operand &operand, Type type) {
  BoundSource source{type, std::nullopt, ScalarSource(operand, type)};
  if (operand.isVector())
    source.vector = operand.index;
  if (operand.half == Half::High)
    source.field = BitField::getHalf(true);
  source.signExtend = operand.signExtend;
  applySigns(source, operand.absolute, operand.negate);
  return source;
}

/// Takes an SDWA selector such as BYTE_2 or WORD_1 into `field`.
static void takeSelector(Statement &statement, const Twine &name,
                         BitField &field) {
  if (std::optional<StringRef> selector = statement.take(name.str())) {
    u32 width = *selector == "DWORD" ? 32 : selector->front() == 'W' ? 16 : 8;
    field = {width == 32 ? 0 : width * (selector->back() - '0'), width};
  }
}

/// Returns the lane that each lane reads under a DPP control, or -1.
static std::function<int(int)> takeShufflePattern(Statement &statement) {
  auto rowOf = [](int lane) { return lane & -16; };
  auto take = [&](StringRef name) { return statement.takeInteger(name, -1); };
  if (statement.modifiers.contains("quad_perm"))
    return [list = statement.takeList("quad_perm")](int lane) {
      return (lane & -4) + list[lane % 4];
    };
  if (statement.modifiers.contains("dpp8"))
    return [list = statement.takeList("dpp8")](int lane) {
      return (lane & -8) + list[lane % 8];
    };
  if (int n = take("row_shl"); n >= 0)
    return [=](int lane) { return lane % 16 + n < 16 ? lane + n : -1; };
  if (int n = take("row_shr"); n >= 0)
    return [=](int lane) { return lane % 16 >= n ? lane - n : -1; };
  if (int n = take("row_ror"); n >= 0)
    return [=](int lane) { return rowOf(lane) + ((lane - n) & 15); };
  if (int n = take("row_xmask"); n >= 0)
    return [=](int lane) { return lane ^ n; };
  if (int n = std::max(take("row_share"), take("row_newbcast")); n >= 0)
    return [=](int lane) { return rowOf(lane) + n; };
  if (int n = take("row_bcast"); n >= 0)
    return [=](int lane) { return (lane & ~n) - 1; };
  if (statement.take("row_mirror"))
    return [](int lane) { return lane ^ 15; };
  if (statement.take("row_half_mirror"))
    return [](int lane) { return lane ^ 7; };
  return nullptr;
}

static std::optional<LaneShuffle> takeShuffle(Statement &statement) {
  std::function<int(int)> pattern = takeShufflePattern(statement);
  if (!pattern)
    return std::nullopt;
  LaneShuffle shuffle;
  // DPP8 has no masks, and always reads zero.
  shuffle.readsZero = statement.takeInteger(
      "bound_ctrl", !statement.modifiers.contains("row_mask"));
  shuffle.readsInactiveLanes = statement.takeInteger("fi");
  i64 rows = statement.takeInteger("row_mask", 15);
  i64 banks = statement.takeInteger("bank_mask", 15);
  for (unsigned lane = 0; lane < maxWaveSize; ++lane) {
    shuffle.sourceLanes[lane] = pattern(lane);
    shuffle.writtenLanes |=
        LaneMask(rows >> lane / 16 & banks >> lane / 4 % 4 & 1) << lane;
  }
  return shuffle;
}

/// Starts an operation on the function `name` with its `clamp` modifier.
static std::optional<LaneOperation> takeFunction(Statement &statement,
                                                 std::string name) {
  const LaneTable &table = LaneTable::getInstance();
  // RDNA marks the absence of a carry.
  if (size_t position = name.find("_nc_"); position != std::string::npos)
    name.erase(position, 3);
  LaneOperation operation{table.get(name)};
  if (!operation.function)
    return std::nullopt;

  Type result = operation.function->result;
  if (!isFloat(result)) {
    if (const LaneFunction *saturating = table.get(name + "_clamp");
        saturating && statement.take("clamp"))
      operation.function = saturating;
    return operation;
  }
  StringRef type = is16Bit(result) ? "f16" : is64Bit(result) ? "f64" : "f32";
  if (statement.take("clamp"))
    operation.clamp = table.get("clamp_" + type);
  return operation;
}

/// Binds the function's sources to `operands`. A last one that is not printed
/// is VCC if it is a mask, and else the destination.
static bool bindSources(LaneOperation &operation, ArrayRef<Operand> operands) {
  ArrayRef<Type> types = operation.function->sources;
  for (auto [operand, type] : zip(operands, types))
    operation.sources.push_back(bindSource(operand, type));
  if (operands.size() + 1 == types.size())
    operation.sources.push_back(bindSource(types.back() == Type::Bool
                                               ? Operand::getScalar(sgpr::Vcc)
                                               : operation.destination,
                                           types.back()));
  return operands.size() <= types.size() &&
         operation.sources.size() == types.size();
}

/// Handles `op_sel` and SDWA, which pick parts of registers.
static void bindFields(Statement &statement, const ChipModel &chip,
                       LaneOperation &operation, size_t numPrinted) {
  size_t numSelectors = count(statement.modifiers.lookup("op_sel"), ',') + 1;
  SmallVector<int, 8> isHigh = statement.takeList("op_sel");
  for (auto [i, source] : enumerate(operation.sources)) {
    // An accumulator that is not printed follows the destination.
    if (is16Bit(source.type) && isHigh[i < numPrinted ? i : numSelectors - 1])
      source.field = BitField::getHalf(true);
    takeSelector(statement, "src" + Twine(i) + "_sel", source.field);
  }
  if (is16Bit(operation.function->result)) {
    operation.field = BitField::getHalf(
        operation.destination.half == Half::High || isHigh[numSelectors - 1]);
    // On CDNA only the instructions that can select a half keep the other.
    StringRef name = statement.mnemonic;
    bool canSelect =
        (operation.sources.size() >= 3 && !name.contains("legacy")) ||
        name == "v_add_i16" || name == "v_sub_i16";
    operation.zeroesOtherBits = chip.isCDNA() && !canSelect;
  }
  takeSelector(statement, "dst_sel", operation.field);
  StringRef unused = statement.modifiers.lookup("dst_unused");
  if (unused == "UNUSED_PAD" || unused == "UNUSED_PRESERVE")
    operation.zeroesOtherBits = statement.take("dst_unused") == "UNUSED_PAD";
}

/// The forms `dot*c` and `dot*acc` add to their destination. RDNA says in
/// `neg_lo` which integers are signed; the same goes to a last source here.
static Operations decodeDot(Statement &statement, StringRef name,
                            const ChipModel &chip) {
  auto [stem, types] = name.split('_');
  std::string function = (stem.rtrim("ac") + "_" + types).str();
  SmallVector<Operand, 5> operands = statement.operands;
  if (operands.size() == 3)
    operands.push_back(operands.front());
  if (types.consume_front("i32_i")) {
    SmallVector<int, 8> isSigned =
        statement.takeList("neg_lo", !types.consume_front("u"));
    operands.push_back(Operand::getInteger(isSigned[0] | isSigned[1] << 1));
    function = (stem.rtrim("c") + "_i32_iu" + types).str();
  } else if (types == "f32_f16" && chip.family == Family::CDNA2) {
    function += "_flush";
  }

  std::optional<LaneOperation> operation = takeFunction(statement, function);
  if (!operation || !bindSources(*operation, ArrayRef(operands).drop_front()))
    return {};
  operation->destination = operands.front();
  // What a constant such as 1.0 puts in each half depends on the encoding.
  if (stem.starts_with("dot2") &&
      (operands[1].kind == Operand::Kind::InlineFloat ||
       operands[2].kind == Operand::Kind::InlineFloat))
    return {};
  return {*operation};
}

static Operations decodePlain(Statement &statement, StringRef name,
                              const ChipModel &chip) {
  if (name.starts_with("dot"))
    return decodeDot(statement, name, chip);
  SmallVector<Operand, 5> operands = statement.operands;
  bool writesExec = name.consume_front("cmpx_");
  std::string function = name.str();
  if (writesExec || name.consume_front("cmp_")) {
    auto [relationName, type] = name.split('_');
    std::optional<u32> relation = parseRelation(relationName);
    function = ("cmp_" + (relation ? type : name)).str();
    if (relation)
      operands.push_back(Operand::getInteger(*relation));
    if (statement.mnemonic.starts_with("s_"))
      operands.insert(operands.begin(), Operand::getScalar(sgpr::Scc));
    else if (writesExec && !chip.isCDNA())
      operands.insert(operands.begin(), Operand());
  } else if (name.starts_with("bitop3")) {
    operands.push_back(Operand::getInteger(statement.takeInteger("bitop3")));
  }

  std::optional<LaneOperation> operation = takeFunction(statement, function);
  if (!operation)
    return {};
  ArrayRef<Operand> rest = operands;
  if (operation->function->result != Type::Bool)
    operation->destination = rest.consume_front();
  if (operation->function->hasFlag)
    operation->flagDestinations.push_back(rest.consume_front().index);
  if (writesExec)
    operation->flagDestinations.push_back(sgpr::Exec);
  if (!bindSources(*operation, rest))
    return {};
  bindFields(statement, chip, *operation, rest.size());
  if (!is64Bit(operation->sources.front().type))
    operation->shuffle = takeShuffle(statement);
  return {*operation};
}

/// `v_fma_mix*` reads each source as f32 or as either half in f16.
static Operations decodeMixed(Statement &statement, StringRef name) {
  std::optional<LaneOperation> operation = takeFunction(statement, name.str());
  if (!operation)
    return {};
  SmallVector<int, 8> isHigh = statement.takeList("op_sel");
  SmallVector<int, 8> isF16 = statement.takeList("op_sel_hi");
  for (auto [i, operand] : enumerate(drop_begin(statement.operands))) {
    BoundSource source = bindSource(operand, Type::F32);
    if (isF16[i]) {
      source.scalar = ScalarSource(operand, Type::F16);
      source.field = BitField::getHalf(isHigh[i]);
      source.widenFromF16 = true;
    }
    operation->sources.push_back(source);
  }
  operation->destination = statement.operands.front();
  if (is16Bit(operation->function->result))
    operation->field = BitField::getHalf(name.contains("mixhi"));
  return {*operation};
}

/// `v_pk_*` works on both halves of a register, or both registers of a pair.
static Operations decodePacked(Statement &statement, StringRef name) {
  std::optional<LaneOperation> shared = takeFunction(statement, name.str());
  if (!shared)
    return {};
  bool isMove = name == "mov_b32";
  bool usesHalves = is16Bit(shared->function->result);
  SmallVector<int, 8> isHigh[] = {statement.takeList("op_sel"),
                                  statement.takeList("op_sel_hi", 1)};
  SmallVector<int, 8> negates[] = {statement.takeList("neg_lo"),
                                   statement.takeList("neg_hi")};
  Operations parts(2, *shared);
  for (auto [side, part] : enumerate(parts)) {
    ArrayRef<Operand> operands = statement.operands;
    part.destination = operands.consume_front();
    // A move takes its low word from one source and its high from the other.
    if (!bindSources(part, isMove ? operands.slice(side, 1) : operands))
      return {};
    for (auto [i, source] : enumerate(part.sources)) {
      bool high = isMove ? isHigh[0][side] : isHigh[side][i];
      applySigns(source, false, negates[side][i]);
      if (usesHalves) {
        source.field = BitField::getHalf(high);
      } else if (high) {
        source.vector = transformOptional(source.vector,
                                          [](unsigned low) { return low + 1; });
        ++source.scalar.index;
        source.scalar.constant >>= 32;
      }
    }
    if (usesHalves)
      part.field = BitField::getHalf(side);
    else
      part.destination.index += side;
  }
  return parts;
}

static Operations decodeSwap(Statement &statement, StringRef name,
                             const ChipModel &chip) {
  std::string move = ("mov" + name).str();
  Operations parts = decodePlain(statement, move, chip);
  std::swap(statement.operands[0], statement.operands[1]);
  parts.append(decodePlain(statement, move, chip));
  return parts;
}

static Operations decodeOperations(Decoding &decoding) {
  const ChipModel &chip = decoding.program.chip;
  StringRef name = decoding.mnemonic;
  if (name.consume_front("v_dual_")) {
    Operations parts = decodePlain(decoding, name, chip);
    name = decoding.partner->mnemonic.drop_front(strlen("v_dual_"));
    parts.append(decodePlain(*decoding.partner, name, chip));
    return parts.size() == 2 ? parts : Operations();
  }
  if (name.consume_front("v_pk_"))
    return decodePacked(decoding, name);
  if (name.consume_front("v_swap"))
    return decodeSwap(decoding, name, chip);
  if (name.starts_with("v_fma_mix"))
    return decodeMixed(decoding, name.drop_front(2));
  if ((name.contains("_f16") || name.contains("_f32")) &&
      name.consume_front("s_"))
    decoding.instruction.unit = Unit::Scalar;
  else if (!name.consume_front("v_s_") && !name.consume_front("v_"))
    return {};
  return decodePlain(decoding, name, chip);
}

Action ingot::sim::decodeVector(Decoding &decoding) {
  Operations parts = decodeOperations(decoding);
  if (parts.empty())
    return {};
  return [parts = std::vector(parts.begin(), parts.end())](Wave &wave) {
    LaneResults results[2];
    LaneMask lanes[2];
    for (size_t i = 0; i < parts.size(); ++i)
      lanes[i] = parts[i].compute(wave, results[i]);
    for (size_t i = 0; i < parts.size(); ++i)
      parts[i].commit(wave, results[i], lanes[i]);
  };
}
