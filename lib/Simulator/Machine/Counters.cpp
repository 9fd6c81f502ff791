//===- Counters.cpp - What a profiled launch counts -----------------------===//

#include "Machine/Counters.h"

#include "llvm/ADT/SmallVector.h"

using namespace ingot::sim;

constexpr uint64_t Work::*workFields[] = {
    &Work::instructions, &Work::matrixInstructions, &Work::iterations};

void LoadDistances::add(const Work &atLoad, const Work &atWait) {
  Work between;
  for (auto field : workFields)
    between.*field = atWait.*field - atLoad.*field;
  *this += {1, between, between};
}

LoadDistances &LoadDistances::operator+=(const LoadDistances &other) {
  loads += other.loads;
  for (auto field : workFields) {
    least.*field = std::min(least.*field, other.least.*field);
    total.*field += other.total.*field;
  }
  return *this;
}

Counters &Counters::operator+=(const Counters &other) {
  executions += other.executions;
  ldsCycles += other.ldsCycles;
  ldsConflictCycles += other.ldsConflictCycles;
  bytesRead += other.bytesRead;
  coherentBytesRead += other.coherentBytesRead;
  bytesWritten += other.bytesWritten;
  transactions += other.transactions;
  leastTransactions += other.leastTransactions;
  return *this;
}

/// LDS serves a wave in phases, and only lanes of one phase can conflict.
/// Returns the lanes of each.
static llvm::SmallVector<LaneMask, 8>
getPhases(const ChipModel &chip, const LdsAccess &access, unsigned banks) {
  llvm::SmallVector<LaneMask, 8> phases;
  // Except on RDNA4, 16-byte reads group lanes in scattered runs of four.
  if (access.kind == LdsAccess::Kind::Read && access.bytes == 16 &&
      chip.family != Family::RDNA4) {
    static constexpr LaneMask narrow[] = {0x00f0000f, 0x000f00f0, 0xf0000f00,
                                          0x0f00f000};
    static constexpr LaneMask wide[] = {0x0ff0f00f, 0xf00f0ff0};
    for (unsigned first = 0; first < chip.getWaveSize(); first += 32)
      for (LaneMask lanes :
           banks == 64 ? llvm::ArrayRef(wide) : llvm::ArrayRef(narrow))
        phases.push_back(lanes << first);
    return phases;
  }
  unsigned width =
      banks / llvm::PowerOf2Ceil(llvm::divideCeil(access.bytes, 4));
  for (unsigned first = 0; first < chip.getWaveSize(); first += width)
    phases.push_back(llvm::maskTrailingOnes<LaneMask>(width) << first);
  return phases;
}

void Counters::addLdsAccess(const ChipModel &chip, const LdsAccess &access) {
  constexpr unsigned maxBanks = 64;
  // CDNA4 doubled the banks that a read can use.
  bool isWide =
      chip.family == Family::CDNA4 && access.kind == LdsAccess::Kind::Read;
  unsigned banks = isWide ? maxBanks : 32;
  for (LaneMask phase : getPhases(chip, access, banks)) {
    if (!(phase & access.lanes))
      continue;
    // The usual phase touches no bank twice, which is quick to tell.
    uint64_t usedBanks = 0, reusedBanks = 0;
    forEachActiveLane(phase & access.lanes, [&](unsigned lane) {
      uint32_t address = access.addresses[lane];
      uint64_t own = llvm::maskTrailingOnes<uint64_t>(
          llvm::divideCeil(address % 4 + access.bytes, 4));
      own = isWide ? std::rotl(own, address / 4)
                   : std::rotl(uint32_t(own), address / 4);
      reusedBanks |= usedBanks & own;
      usedBanks |= own;
    });
    if (!reusedBanks) {
      ++ldsCycles;
      continue;
    }
    // A bank serves one word in a cycle, to any number of lanes.
    std::array<llvm::SmallVector<uint32_t, 4>, maxBanks> words;
    size_t cycles = 1;
    forEachActiveLane(phase & access.lanes, [&](unsigned lane) {
      uint32_t address = access.addresses[lane];
      for (uint32_t word = address / 4; word * 4 < address + access.bytes;
           ++word) {
        auto &queued = words[word % banks];
        if (!llvm::is_contained(queued, word))
          queued.push_back(word);
        cycles = std::max(cycles, queued.size());
      }
    });
    ldsCycles += cycles;
    ldsConflictCycles += cycles - 1;
  }
}

void Footprint::add(uint64_t address, unsigned bytes) {
  while (bytes) {
    unsigned first = address % 64, length = std::min(bytes, 64 - first);
    blocks[address / 64] |= llvm::maskTrailingOnes<uint64_t>(length) << first;
    address += length;
    bytes -= length;
  }
}

Footprint &Footprint::operator+=(const Footprint &other) {
  for (auto [block, bits] : other.blocks)
    blocks[block] |= bits;
  return *this;
}

uint64_t Footprint::countBytes() const {
  uint64_t bytes = 0;
  for (auto [block, bits] : blocks)
    bytes += std::popcount(bits);
  return bytes;
}

Profile &Profile::operator+=(const Profile &other) {
  instructions.resize(other.instructions.size());
  for (auto [sum, counters] : llvm::zip(instructions, other.instructions))
    sum += counters;
  for (const auto &[indices, distances] : other.loadToWait)
    loadToWait[indices] += distances;
  for (auto [sum, bytes] : llvm::zip(readByDie, other.readByDie))
    sum += bytes;
  written += other.written;
  return *this;
}
