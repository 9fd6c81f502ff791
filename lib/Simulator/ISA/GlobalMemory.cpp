//===- GlobalMemory.cpp - Global, buffer, scratch and scalar accesses -----===//

#include "ISA/Addressing.h"
#include "ISA/Transfer.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ingot::sim;
using namespace llvm;
using Space = Addressing::Space;

namespace {
/// Checks the accesses of one instruction and turns them into host pointers.
class Translator {
public:
  Translator(Wave &wave, Direction direction)
      : wave(wave), direction(direction) {}

  /// Returns null if the wave faulted.
  [[gnu::always_inline]] u8 *translate(u64 address, unsigned bytes) {
    if ((!allocation || !allocation->contains(address, bytes)) &&
        !findAllocation(address, bytes))
      return nullptr;
    u64 offset = address - allocation->address;
    if (u8 *initialized = allocation->initialized.get()) {
      static constexpr auto ones = [] {
        std::array<u8, Allocation::padding> marks;
        marks.fill(1);
        return marks;
      }();
      if (direction == Write)
        memset(initialized + offset, 1, bytes);
      else if (memcmp(initialized + offset, ones.data(), bytes) != 0 &&
               wave.group.sanitize)
        return fail(address, bytes, "reads uninitialised memory");
    }
    return &allocation->data[offset];
  }

  u8 *translateScratch(unsigned lane, u64 address, unsigned bytes) {
    u64 size = wave.scratch.size() / wave.size;
    if (address + bytes <= size)
      return &wave.scratch[lane * size + address];
    wave.fail(formatv("{0}-byte access at scratch offset {1} is out of bounds: "
                      "a lane has {2} bytes",
                      bytes, address, size));
    return nullptr;
  }

private:
  bool findAllocation(u64 address, unsigned bytes) {
    allocation = wave.group.dispatch.memory.find(address, bytes);
    if (!allocation)
      return fail(address, bytes, "is outside every allocation");
    if (direction & Write && allocation->kind == Allocation::Kind::Constant)
      return fail(address, bytes, "writes to read-only memory");
    return true;
  }

  u8 *fail(u64 address, unsigned bytes, StringRef problem) {
    wave.fail(formatv("{0}-byte access at {1} {2}", bytes,
                      wave.group.dispatch.memory.describe(address), problem));
    return nullptr;
  }

  Wave &wave;
  Direction direction;
  Allocation *allocation = nullptr;
};
} // namespace

static void countTraffic(Wave &wave, Counters &counters, Direction direction,
                         const LaneAddresses &targets) {
  Profile &profile = *wave.group.profile;
  u64 lineBytes = wave.group.program.chip.getCacheLineBytes(), bytes = 0;
  SmallVector<u64, 2 * maxWaveSize> lines;
  // Lanes that continue each other are counted as one run.
  u64 start = 0, length = 0;
  auto countRun = [&] {
    if (length == 0)
      return;
    bytes += length;
    append_range(lines, seq_inclusive(start / lineBytes,
                                      (start + length - 1) / lineBytes));
    if (direction & Read)
      profile.readByDie[wave.group.die].add(start, length);
    if (direction & Write)
      profile.written.add(start, length);
  };
  forEachActiveLane(targets.lanes, [&](unsigned lane) {
    if (targets.addresses[lane] != start + length) {
      countRun();
      start = targets.addresses[lane];
      length = 0;
    }
    length += targets.lengths[lane];
  });
  countRun();
  sort(lines);
  u64 transactions = unique(lines) - lines.begin();
  counters.bytesRead += direction & Read ? bytes : 0;
  if (direction & Read && wave.current->isCoherent)
    counters.coherentBytesRead += bytes;
  counters.bytesWritten += direction & Write ? bytes : 0;
  counters.transactions += transactions;
  counters.leastTransactions +=
      std::min(transactions, divideCeil(bytes, lineBytes));
}

/// Calls `move(lane, host pointer, length)` for each lane that is in range.
/// Returns false if the wave faulted.
template <typename Move>
static bool forEachTarget(Wave &wave, const Addressing &addressing,
                          unsigned bytes, Direction direction, Move move) {
  LaneAddresses targets;
  if (!addressing.resolve(wave, bytes, targets))
    return false;
  std::unique_lock<std::mutex> lock;
  if (wave.group.sanitize && !targets.isScratch)
    lock =
        wave.group.dispatch.cacheSanitizer->observe(wave, direction, targets);
  if (direction == Write)
    wave.isPolling &= targets.isScratch;
  else
    wave.isPolling |= wave.current->isCoherent;
  Translator translator(wave, direction);
  // Inlined twice, so that the usual length is a constant.
  auto visit = [&](unsigned lane, auto length) __attribute__((always_inline)) {
    u64 address = targets.addresses[lane];
    u8 *host = targets.isScratch
                   ? translator.translateScratch(lane, address, length)
                   : translator.translate(address, length);
    if (host)
      move(lane, host, length);
  };
  withAccessSize(bytes, [&](auto size) {
    forEachActiveLane(targets.lanes, [&](unsigned lane) {
      if (targets.lengths[lane] == size)
        visit(lane, size);
      else
        visit(lane, targets.lengths[lane]);
    });
  });
  if (Counters *counters = wave.getCounters(); counters && !targets.isScratch)
    countTraffic(wave, *counters, direction, targets);
  return wave.state != Wave::State::Faulted;
}

static bool load(Wave &wave, const Addressing &addressing, unsigned bytes,
                 Payload &payload) {
  std::fill_n(payload.begin(), wave.size, Payload::value_type());
  return forEachTarget(wave, addressing, bytes, Read,
                       [&](unsigned lane, const u8 *host, auto length) {
                         memcpy(&payload[lane], host, length);
                       });
}

static Action decodeLoad(Decoding &decoding, Space space, DataFormat format) {
  ArrayRef<Operand> operands = decoding.operands;
  format.noteLoad(decoding, Queue::VectorLoad);
  return [=, to = operands[0].index,
          addressing = Addressing(decoding, space, operands[1],
                                  operands.drop_front(2))](Wave &wave) {
    Payload payload;
    if (load(wave, addressing, format.bytes, payload))
      format.writeRegisters(wave, to, payload);
  };
}

/// Lanes land side by side from the LDS address in M0, in 4 or 16 bytes each.
static Action decodeCopyToLds(Decoding &decoding, Space space,
                              DataFormat format) {
  if (format.isSigned)
    return {};
  ArrayRef<Operand> operands = decoding.operands;
  decoding.instruction.queue = Queue::VectorLoad;
  return [bytes = format.bytes,
          addressing = Addressing(decoding, space, operands[0],
                                  operands.drop_front())](Wave &wave) {
    Payload payload;
    if (!load(wave, addressing, bytes, payload))
      return;
    LdsAccess access{LdsAccess::Kind::Copy, std::max(bytes, 4u),
                     wave.getExec()};
    u32 start = (wave.scalars[sgpr::M0] & 0x3ffff) + addressing.getOffset();
    for (unsigned lane = 0; lane < wave.size; ++lane)
      access.addresses[lane] = start + lane * PowerOf2Ceil(access.bytes);
    accessLds(wave, access, payload);
  };
}

static Action decodeStore(Decoding &decoding, Space space, DataFormat format) {
  ArrayRef<Operand> operands = decoding.operands;
  unsigned data = space == Space::Buffer ? 0 : 1;
  format.noteStore(decoding, getStoreQueue(decoding.program.chip), data);
  return [=, from = operands[data].index,
          addressing = Addressing(decoding, space, operands[1 - data],
                                  operands.drop_front(2))](Wave &wave) {
    Payload payload;
    format.readRegisters(wave, from, payload);
    forEachTarget(wave, addressing, format.bytes, Write,
                  [&](unsigned lane, u8 *host, auto length) {
                    memcpy(host, &payload[lane], length);
                  });
  };
}

static Action decodeAtomic(Decoding &decoding, Space space,
                           AtomicFunction function) {
  // The bit that asks for the old value is printed as a cache policy.
  bool returns = decoding.modifiers.contains("glc") ||
                 decoding.modifiers.contains("sc0") ||
                 decoding.modifiers.lookup("th").contains("RETURN");
  ArrayRef<Operand> operands = decoding.operands;
  Operand result = returns ? operands[0] : Operand();
  result.count = 1;
  decoding.loadInto(returns ? Queue::VectorLoad
                            : getStoreQueue(decoding.program.chip),
                    result);
  // A buffer atomic returns in its data register.
  unsigned data = space == Space::Buffer ? 0 : 1;
  operands = operands.drop_front(returns && space != Space::Buffer);
  return [=, to = result.index, from = operands[data].index,
          comparand = operands[data].index + operands[data].count - 1,
          addressing = Addressing(decoding, space, operands[1 - data],
                                  operands.drop_front(2))](Wave &wave) {
    Row old = {};
    std::scoped_lock lock(wave.group.dispatch.atomics);
    forEachTarget(wave, addressing, 4, Update,
                  [&](unsigned lane, u8 *host, auto) {
                    memcpy(&old[lane], host, 4);
                    u32 value = function(old[lane], wave.getRow(from)[lane],
                                         wave.getRow(comparand)[lane]);
                    memcpy(host, &value, 4);
                  });
    if (returns)
      wave.writeRow(to, old.data(), wave.getExec());
  };
}

static Action decodeScalarLoad(Decoding &decoding, DataFormat format) {
  ArrayRef<Operand> operands = decoding.operands;
  if (!operands[0].isScalar())
    return {};
  decoding.instruction.unit = Unit::Scalar;
  decoding.loadInto(Queue::Scalar, operands[0]);
  i64 offset = decoding.takeInteger("offset") + operands[2].integer;
  return [=, to = operands[0].index,
          base = ScalarSource(operands[1], Type::UInt64),
          index = ScalarSource(operands[2].isScalar() ? operands[2] : Operand(),
                               Type::Int32)](Wave &wave) {
    u64 address = wave.read<u64>(base) + wave.read<u32>(index) + offset;
    address &= -u64(std::min(format.bytes, 4u));
    // Compilers widen an aligned scalar load past the data that they want.
    bool isAligned = address % PowerOf2Ceil(format.bytes) == 0;
    const u8 *host =
        Translator(wave, Read).translate(address, isAligned ? 1 : format.bytes);
    if (!host)
      return;
    if (wave.group.sanitize)
      wave.group.dispatch.cacheSanitizer->observe(
          wave, Read, {/*isScratch=*/false, 1, {address}, {u8(format.bytes)}});
    wave.scalars[to] = 0;
    memcpy(&wave.scalars[to], host, format.bytes);
    if (format.isSigned)
      wave.scalars[to] = SignExtend32(wave.scalars[to], 8 * format.bytes);
  };
}

/// Returns whether the access has the bits that LLVM gives a relaxed atomic at
/// agent scope.
static bool isCoherent(const Decoding &decoding, Direction direction) {
  const ChipModel &chip = decoding.program.chip;
  if (chip.family == Family::RDNA4)
    return decoding.hasAgentScope();
  if (chip.hasSeveralL2s())
    return direction == Update || decoding.hasAgentScope();
  // These chips write through to their only L2.
  return direction != Read || decoding.modifiers.contains("glc");
}

static Action decodeAccess(Decoding &decoding) {
  auto [prefix, name] = decoding.mnemonic.split('_');
  // No LDS or scratch aperture can be read, so flat addresses are global.
  Space space = prefix == "buffer"    ? Space::Buffer
                : prefix == "scratch" ? Space::Scratch
                                      : Space::Global;
  if (!is_contained({"s", "global", "flat", "buffer", "scratch"}, prefix))
    return {};
  if (name.consume_front("atomic_")) {
    decoding.instruction.isCoherent = isCoherent(decoding, Update);
    AtomicFunction function = prefix == "s" ? nullptr : parseAtomic(name);
    return function ? decodeAtomic(decoding, space, function) : Action();
  }

  bool loads = name.consume_front("load_");
  if (!loads && !name.consume_front("store_"))
    return {};
  bool toLds = loads && (name.consume_front("lds_") || decoding.take("lds"));
  std::optional<DataFormat> format = DataFormat::parse(name);
  if (!format)
    return {};
  if (prefix == "s")
    return loads ? decodeScalarLoad(decoding, *format) : Action();
  decoding.instruction.isCoherent =
      space != Space::Scratch && isCoherent(decoding, loads ? Read : Write);
  if (!loads)
    return decodeStore(decoding, space, *format);
  decoding.instruction.isGlobalLoad = space != Space::Scratch;
  return toLds ? decodeCopyToLds(decoding, space, *format)
               : decodeLoad(decoding, space, *format);
}

Action ingot::sim::decodeGlobalMemory(Decoding &decoding) {
  Action action = decodeAccess(decoding);
  if (action)
    decoding.takeCachePolicy();
  return action;
}
