//===- Lds.cpp - Instructions on the local data share ---------------------===//

#include "ISA/Transfer.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ingot::sim;
using namespace llvm;
using Kind = LdsAccess::Kind;

bool ingot::sim::accessLds(Wave &wave, const LdsAccess &access,
                           Payload &payload) {
  Workgroup &group = wave.group;
  u64 end = 0;
  forEachActiveLane(access.lanes, [&](unsigned lane) {
    end = std::max(end, u64(access.addresses[lane]) + access.bytes);
  });
  if (end > group.lds.size())
    wave.fail(formatv("{0}-byte access at LDS address {1} is out of bounds: "
                      "the workgroup has {2} bytes",
                      access.bytes, end - access.bytes, group.lds.size()));
  else if (group.sanitize)
    group.ldsSanitizer.observe(wave, access, payload);
  if (wave.state == Wave::State::Faulted)
    return false;
  if (Counters *counters = wave.getCounters())
    counters->addLdsAccess(group.program.chip, access);

  withAccessSize(access.bytes, [&, lds = group.lds.data()](auto size) {
    if (access.kind == Kind::Read)
      forEachActiveLane(access.lanes, [&](unsigned lane) {
        memcpy(&payload[lane], lds + access.addresses[lane], size);
      });
    else if (access.kind != Kind::Atomic)
      forEachActiveLane(access.lanes, [&](unsigned lane) {
        memcpy(lds + access.addresses[lane], &payload[lane], size);
      });
  });
  return true;
}

static LdsAccess makeAccess(Wave &wave, Kind kind, unsigned bytes,
                            unsigned addresses, u32 offset) {
  LdsAccess access;
  access.kind = kind;
  access.bytes = bytes;
  access.lanes = wave.getExec();
  withHostVectors([&, offset, row = wave.getRow(addresses), size = wave.size] {
    forEachLane(size, [&](size_t lane) {
      access.addresses[lane] = row[lane] + offset;
    });
  });
  return access;
}

/// Takes the byte offset of each access. Two-address forms count in elements.
static SmallVector<u32, 2> takeOffsets(Decoding &decoding, unsigned bytes,
                                       unsigned stride) {
  if (!stride)
    return {u32(decoding.takeInteger("offset"))};
  return {u32(decoding.takeInteger("offset0") * bytes * stride),
          u32(decoding.takeInteger("offset1") * bytes * stride)};
}

static Action decodeRead(Decoding &decoding, DataFormat format,
                         unsigned stride) {
  format.noteLoad(decoding, Queue::Lds);
  return [=, offsets = takeOffsets(decoding, format.bytes, stride),
          to = decoding.operands[0].index,
          addresses = decoding.operands[1].index](Wave &wave) {
    Payload payloads[2];
    for (auto [offset, payload] : zip(offsets, payloads))
      if (!accessLds(
              wave,
              makeAccess(wave, Kind::Read, format.bytes, addresses, offset),
              payload))
        return;
    for (size_t i = 0; i < offsets.size(); ++i)
      format.writeRegisters(wave, to + i * format.getNumRegisters(),
                            payloads[i]);
  };
}

static Action decodeWrite(Decoding &decoding, DataFormat format,
                          unsigned stride) {
  format.noteStore(decoding, Queue::Lds, 1);
  return [=, offsets = takeOffsets(decoding, format.bytes, stride),
          addresses = decoding.operands[0].index,
          from = std::array{decoding.operands[1].index,
                            decoding.operands.back().index}](Wave &wave) {
    Payload payload;
    for (auto [offset, data] : zip(offsets, from)) {
      format.readRegisters(wave, data, payload);
      accessLds(wave,
                makeAccess(wave, Kind::Write, format.bytes, addresses, offset),
                payload);
    }
  };
}

/// In each group of 16 lanes, the 8-byte pieces that the lanes address form the
/// rows of a matrix with 16 columns, and each lane receives one column.
template <typename Element>
static Action decodeTransposingRead(Decoding &decoding) {
  constexpr DataFormat format{8};
  format.noteLoad(decoding, Queue::Lds);
  return [=, offset = decoding.takeInteger("offset"),
          to = decoding.operands[0].index,
          addresses = decoding.operands[1].index](Wave &wave) {
    if (wave.getExec() != wave.getAllLanes())
      return wave.fail("a transposing read needs all lanes active");
    Payload rows, columns;
    if (!accessLds(wave, makeAccess(wave, Kind::Read, 8, addresses, offset),
                   rows))
      return;
    constexpr unsigned perLane = 8 / sizeof(Element);
    auto at = [](Payload &payload, unsigned lane, unsigned element) {
      return reinterpret_cast<char *>(&payload[lane]) +
             element * sizeof(Element);
    };
    for (unsigned lane = 0; lane < wave.size; ++lane) {
      for (unsigned row = 0; row < perLane; ++row) {
        unsigned index = 16 * row + lane % 16;
        memcpy(at(columns, lane, row),
               at(rows, (lane & -16) + index / perLane, index % perLane),
               sizeof(Element));
      }
    }
    format.writeRegisters(wave, to, columns);
  };
}

static Action decodeAtomic(Decoding &decoding, StringRef name) {
  auto [operation, type] = name.rsplit('_');
  bool returns = operation.consume_back("_rtn");
  AtomicFunction function = parseAtomic((operation + "_" + type).str());
  if (!function)
    return {};
  ArrayRef<Operand> operands = decoding.operands;
  decoding.loadInto(Queue::Lds, returns ? operands[0] : Operand());
  return [=, offset = decoding.takeInteger("offset"), to = operands[0].index,
          addresses = operands[returns].index,
          from = operands.back().index](Wave &wave) {
    LdsAccess access = makeAccess(wave, Kind::Atomic, 4, addresses, offset);
    Payload unused;
    if (!accessLds(wave, access, unused))
      return;
    forEachActiveLane(access.lanes, [&](unsigned lane) {
      u8 *word = &wave.group.lds[access.addresses[lane]];
      u32 old = support::endian::read32le(word);
      support::endian::write32le(word,
                                 function(old, wave.getRow(from)[lane], 0));
      if (returns)
        wave.getRow(to)[lane] = old;
    });
  };
}

Action ingot::sim::decodeLds(Decoding &decoding) {
  StringRef name = decoding.mnemonic;
  if (!name.consume_front("ds_"))
    return {};
  if (name == "read_b64_tr_b16")
    return decodeTransposingRead<u16>(decoding);
  if (name == "read_b64_tr_b8")
    return decodeTransposingRead<u8>(decoding);
  bool reads = name.consume_front("read") || name.consume_front("load");
  if (!reads && !name.consume_front("write") && !name.consume_front("store"))
    return decodeAtomic(decoding, name);

  unsigned stride = 0;
  if (name.consume_front("2") || name.consume_front("_2addr"))
    stride =
        name.consume_front("st64") || name.consume_front("_stride64") ? 64 : 1;
  std::optional<DataFormat> format = DataFormat::parse(name.substr(1));
  if (!format)
    return {};
  return reads ? decodeRead(decoding, *format, stride)
               : decodeWrite(decoding, *format, stride);
}
