//===- Decoder.cpp - From machine code to actions -------------------------===//

#include "ISA/Decoder.h"

#include "Code/Disassembler.h"
#include "llvm/Support/Endian.h"

using namespace ingot::sim;
using namespace llvm;

static Action makeFault(const char *cause) {
  return [cause](Wave &wave) { wave.fail(cause); };
}

/// Notes the registers that `statement` names, in the unified vector file.
/// Returns false if the wave does not own them all.
static bool resolveRegisters(Statement &statement, const Program &program,
                             Instruction &instruction) {
  const Kernel &kernel = program.kernel;
  for (Operand &operand : statement.operands) {
    unsigned limit = kernel.getVectorRegisters();
    if (operand.kind == Operand::Kind::Accumulator) {
      operand.kind = Operand::Kind::Vector;
      operand.index += kernel.getAccumulationOffset();
    } else if (operand.isVector()) {
      if (program.chip.isCDNA())
        limit = std::min(limit, kernel.getAccumulationOffset());
    } else if (operand.isScalar()) {
      limit = sgpr::Count;
    } else {
      continue;
    }
    if (operand.index + operand.count > limit)
      return false;
    instruction.used.emplace_back(operand);
  }
  return true;
}

static Action decode(const Program &program, Instruction &instruction,
                     uint64_t nextOffset, uint32_t firstWord) {
  static constexpr std::pair<Action (*)(Decoding &), Unit> decoders[] = {
      {decodeMatrix, Unit::Matrix},       {decodeControl, Unit::Control},
      {decodeCrossLane, Unit::Vector},    {decodeLds, Unit::Lds},
      {decodeGlobalMemory, Unit::Global}, {decodeScalar, Unit::Scalar},
      {decodeVector, Unit::Vector}};

  auto [first, second] = StringRef(instruction.text).split(" :: ");
  Decoding decoding{Statement::parse(first), program, instruction, nextOffset,
                    firstWord};
  if (!second.empty())
    decoding.partner = Statement::parse(second);
  if (!resolveRegisters(decoding, program, instruction) ||
      (decoding.partner &&
       !resolveRegisters(*decoding.partner, program, instruction)))
    return makeFault("a register lies beyond those that the kernel's "
                     "descriptor allocates");

  for (auto [decoder, unit] : decoders) {
    instruction.unit = unit;
    if (Action action = decoder(decoding)) {
      if (decoding.modifiers.empty() &&
          (!decoding.partner || decoding.partner->modifiers.empty()))
        return action;
      break;
    }
  }
  return makeFault("unknown instruction");
}

Program ingot::sim::decodeProgram(const ChipModel &chip,
                                  const CodeObject &object,
                                  const Kernel &kernel, uint64_t imageAddress) {
  std::vector<ImageRange> functions = {kernel.code};
  append_range(functions, object.callees);
  std::vector<Line> lines = disassemble(chip, object.image, functions);

  Program program{chip, kernel, imageAddress};
  for (auto [index, line] : enumerate(lines))
    program.indexOfOffset[line.place.offset] = index;
  program.instructions.resize(lines.size());
  for (auto [line, instruction] : zip(lines, program.instructions)) {
    instruction.offset = line.place.offset;
    instruction.text = std::move(line.text);
    instruction.action =
        decode(program, instruction, line.place.offset + line.place.size,
               support::endian::read32le(&object.image[line.place.offset]));
  }
  program.instructions.push_back(
      {.action = makeFault("execution ran past the end of the code"),
       .offset = kernel.code.offset + kernel.code.size});
  return program;
}
