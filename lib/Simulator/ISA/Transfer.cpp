//===- Transfer.cpp - What all memory instructions share ------------------===//

#include "ISA/Transfer.h"

#include "llvm/ADT/StringSwitch.h"

using namespace ingot::sim;
using namespace llvm;

std::optional<DataFormat> DataFormat::parse(StringRef name) {
  DataFormat format;
  for (StringRef word : split(name, '_')) {
    if (word == "d16" || word == "hi") {
      format.half = word == "hi" ? Half::High : Half::Low;
      continue;
    }
    format.isSigned = is_contained({"i8", "i16", "sbyte", "sshort"}, word);
    format.bytes =
        StringSwitch<unsigned>(word)
            .Cases({"b8", "u8", "i8", "byte", "ubyte", "sbyte"}, 1)
            .Cases({"b16", "u16", "i16", "short", "ushort", "sshort"}, 2)
            .Cases({"b32", "dword"}, 4)
            .Cases({"b64", "dwordx2"}, 8)
            .Cases({"b96", "dwordx3"}, 12)
            .Cases({"b128", "dwordx4"}, 16)
            .Cases({"b256", "dwordx8"}, 32)
            .Cases({"b512", "dwordx16"}, 64)
            .Default(0);
    if (!format.bytes)
      return std::nullopt;
  }
  return format;
}

void DataFormat::writeRegisters(Wave &wave, unsigned first,
                                const Payload &payload) const {
  Row rows[4];
  u32 spare = 32 - 8 * std::min(bytes, 4u), shift = 16 * (half == Half::High);
  u32 own = half == Half::Both ? ~0u : 0xffffu << shift;
  withHostVectors([&, size = wave.size] {
    forEachLane(size, [&](size_t lane) {
      for (unsigned word = 0; word < 4; ++word)
        rows[word][lane] = payload[lane][word];
    });
    if (spare)
      forEachLane(size,
                  [&, spare, shift, own, isSigned = isSigned](size_t lane) {
                    u32 top = rows[0][lane] << spare;
                    u32 value = isSigned ? i32(top) >> spare : top >> spare;
                    rows[0][lane] = value << shift & own;
                  });
  });
  // With ECC on its registers, CDNA cannot write half of one.
  u32 bits = wave.group.program.chip.isCDNA() ? ~0u : own;
  for (unsigned word = 0; word < getNumRegisters(); ++word)
    wave.writeRow(first + word, rows[word].data(), wave.getExec(), bits);
}

void DataFormat::readRegisters(Wave &wave, unsigned first,
                               Payload &payload) const {
  const u32 *rows[4];
  for (unsigned word = 0; word < 4; ++word)
    rows[word] = wave.getRow(first + std::min(word, getNumRegisters() - 1));
  withHostVectors(
      [=, &payload, size = wave.size, shift = 16 * (half == Half::High)] {
        forEachLane(size, [&](size_t lane) {
          for (unsigned word = 0; word < 4; ++word)
            payload[lane][word] = rows[word][lane] >> shift;
        });
      });
}

void DataFormat::noteLoad(Decoding &decoding, Queue queue) const {
  Operand destination = decoding.operands.front();
  destination.half = decoding.program.chip.isCDNA() ? Half::Both : half;
  decoding.loadInto(queue, destination);
}

void DataFormat::noteStore(Decoding &decoding, Queue queue,
                           unsigned index) const {
  decoding.instruction.queue = queue;
  if (bytes >= 4)
    return;
  Operand data = decoding.operands[index];
  data.half = half == Half::High ? Half::High : Half::Low;
  size_t position = count_if(ArrayRef(decoding.operands).take_front(index),
                             [](const Operand &other) {
                               return other.isScalar() || other.isVector();
                             });
  decoding.instruction.used[position] = RegisterSpan(data);
}

AtomicFunction ingot::sim::parseAtomic(StringRef name) {
  using std::bit_cast;
  // CDNA's global atomics leave the type out or put its sign first.
  return StringSwitch<AtomicFunction>(name)
      .Cases({"add", "add_u32"}, [](u32 a, u32 b, u32) { return a + b; })
      .Cases({"sub", "sub_u32"}, [](u32 a, u32 b, u32) { return a - b; })
      .Cases({"and", "and_b32"}, [](u32 a, u32 b, u32) { return a & b; })
      .Cases({"or", "or_b32"}, [](u32 a, u32 b, u32) { return a | b; })
      .Cases({"xor", "xor_b32"}, [](u32 a, u32 b, u32) { return a ^ b; })
      .Cases({"umin", "min_u32"},
             [](u32 a, u32 b, u32) { return std::min(a, b); })
      .Cases({"umax", "max_u32"},
             [](u32 a, u32 b, u32) { return std::max(a, b); })
      .Cases({"smin", "min_i32"},
             [](u32 a, u32 b, u32) -> u32 { return std::min<i32>(a, b); })
      .Cases({"smax", "max_i32"},
             [](u32 a, u32 b, u32) -> u32 { return std::max<i32>(a, b); })
      .Cases({"swap", "swap_b32"}, [](u32, u32 b, u32) { return b; })
      .Cases({"cmpswap", "cmpswap_b32"},
             [](u32 a, u32 b, u32 c) { return a == c ? b : a; })
      .Case("add_f32",
            [](u32 a, u32 b, u32) {
              return bit_cast<u32>(bit_cast<f32>(a) + bit_cast<f32>(b));
            })
      .Default(nullptr);
}
