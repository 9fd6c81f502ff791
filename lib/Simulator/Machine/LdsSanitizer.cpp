//===- LdsSanitizer.cpp - Races and early reads in a workgroup's LDS ------===//

#include "Machine/LdsSanitizer.h"

#include "Machine/Workgroup.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ingot::sim;
using Kind = LdsAccess::Kind;

constexpr uint8_t nobody = 0, several = 255;
constexpr uint8_t unwritten = 0, settled = 1;

/// The marks of the bytes that one lane accesses, handled as a unit.
using Marks = uint8_t __attribute__((vector_size(16)));

template <unsigned Size> static Marks loadMarks(const uint8_t *marks) {
  Marks result = {};
  memcpy(&result, marks, Size);
  return result;
}

/// Replaces the marks of every byte of `access` by `update` of them.
template <typename Update>
static void updateMarks(std::vector<uint8_t> &marks, const LdsAccess &access,
                        Update update) {
  withAccessSize(access.bytes, [&, base = marks.data()](auto size) {
    forEachActiveLane(access.lanes, [&](unsigned lane) {
      uint8_t *place = base + access.addresses[lane];
      Marks updated = update(loadMarks<size>(place));
      memcpy(place, &updated, size);
    });
  });
}

void LdsSanitizer::reset(size_t ldsBytes, size_t numWaves) {
  states.assign(ldsBytes, unwritten);
  writers.assign(ldsBytes, nobody);
  readers.assign(ldsBytes, nobody);
  open.resize(numWaves);
  for (auto &accesses : open)
    accesses.clear();
}

/// A quick test that passes only accesses that `diagnose` would pass too.
bool LdsSanitizer::isSuspect(const LdsAccess &access, uint8_t self) const {
  bool reads = access.kind == Kind::Read || access.kind == Kind::Atomic;
  bool writes = access.kind != Kind::Read;
  return withAccessSize(access.bytes, [&](auto size) {
    Marks suspect = {};
    auto isOther = [&](Marks marks) {
      return (marks != nobody) & (marks != self);
    };
    forEachActiveLane(access.lanes, [&](unsigned lane) {
      uint32_t address = access.addresses[lane];
      Marks state = loadMarks<size>(&states[address]);
      suspect |= reads ? state != settled : state > settled;
      suspect |= isOther(loadMarks<size>(&writers[address]));
      if (writes)
        suspect |= isOther(loadMarks<size>(&readers[address]));
    });
    bool found = false;
    for (unsigned i = 0; i < size; ++i)
      found |= suspect[i] != 0;
    return found;
  });
}

std::string LdsSanitizer::diagnose(const LdsAccess &access, uint8_t self,
                                   uint32_t address, bool changesValue) const {
  auto describeRace = [&](uint8_t other, const char *deed) -> std::string {
    return llvm::formatv(
        "LDS race: {0} {1} LDS address {2}, with no wait and barrier between",
        other == several ? "another wave" : "wave " + std::to_string(other - 1),
        deed, address);
  };
  uint8_t writer = writers[address], reader = readers[address];
  bool reads = access.kind == Kind::Read || access.kind == Kind::Atomic;
  // A wave's own copies land in order.
  if (states[address] > settled && access.kind != Kind::Copy)
    return llvm::formatv("LDS address {0} is used before the asynchronous copy "
                         "to it was waited for",
                         address);
  // Waves may store the same value to a byte in any order.
  if (writer != nobody && writer != self &&
      (access.kind != Kind::Write || changesValue))
    return describeRace(writer, "writes");
  if (access.kind != Kind::Read && reader != nobody && reader != self)
    return describeRace(reader, "reads");
  if (reads && states[address] == unwritten)
    return llvm::formatv("read of uninitialised LDS address {0}", address);
  return {};
}

void LdsSanitizer::mark(const LdsAccess &access, uint8_t self) {
  Marks own = Marks{} + self;
  updateMarks(
      access.kind == Kind::Read ? readers : writers, access,
      [&](Marks old) { return own | Marks((old != nobody) & (old != self)); });
}

void LdsSanitizer::observe(Wave &wave, const LdsAccess &access,
                           const Payload &payload) {
  uint8_t self = wave.index + 1;
  if (isSuspect(access, self)) {
    forEachActiveLane(access.lanes, [&](unsigned lane) {
      auto *stored = reinterpret_cast<const uint8_t *>(&payload[lane]);
      for (unsigned i = 0; i < access.bytes; ++i) {
        uint32_t address = access.addresses[lane] + i;
        bool changesValue =
            access.kind == Kind::Write && stored[i] != wave.group.lds[address];
        std::string problem = diagnose(access, self, address, changesValue);
        if (!problem.empty())
          return wave.fail(problem);
      }
    });
  }
  // Atomics leave no mark, because they may meet each other.
  if (access.kind == Kind::Atomic)
    return;
  if (access.kind == Kind::Write)
    updateMarks(states, access, [](Marks) { return Marks{} + settled; });
  if (access.kind == Kind::Copy)
    updateMarks(states, access, [](Marks old) {
      return (old | (Marks(old == unwritten) & settled)) + 1;
    });
  mark(access, self);
  open[wave.index].push_back(
      {access, wave.scoreboard.getLatest(wave.current->queue)});
}

void LdsSanitizer::finishAccesses(const Wave &wave) {
  for (auto &[access, ticket, isFinished] : open[wave.index]) {
    if (isFinished || !wave.scoreboard.isFinished(ticket))
      continue;
    isFinished = true;
    if (access.kind == Kind::Copy)
      updateMarks(states, access, [](Marks old) { return old - 1; });
  }
  // A wait that follows the signal of a split barrier comes too late for it.
  if (!wave.hasSignalled)
    std::erase_if(open[wave.index],
                  [](const OpenAccess &entry) { return entry.isFinished; });
}

void LdsSanitizer::passBarrier() {
  llvm::fill(writers, nobody);
  llvm::fill(readers, nobody);
  for (auto [wave, accesses] : llvm::enumerate(open)) {
    for (const OpenAccess &entry : accesses)
      mark(entry.access, wave + 1);
    std::erase_if(accesses,
                  [](const OpenAccess &entry) { return entry.isFinished; });
  }
}
