//===- Report.cpp - A launch's counters as JSON ---------------------------===//

#include "Machine/Report.h"

#include "llvm/ADT/StringExtras.h"

using namespace ingot::sim;
using namespace llvm;

namespace {
/// The instructions from `first` to `last`.
struct Range {
  bool contains(unsigned index) const {
    return first <= index && index <= last;
  }

  unsigned first, last;
};

/// The counters of a range of instructions.
struct Totals : Counters {
  Totals(const Program &program, const Profile &profile, Range range) {
    for (unsigned i = range.first; i <= range.last; ++i) {
      const Instruction &instruction = program.instructions[i];
      const Counters &counters = profile.instructions[i];
      *this += counters;
      byUnit[size_t(instruction.unit)] += counters.executions;
      matrixCycles += counters.executions * instruction.matrixCycles;
    }
    for (const auto &[indices, distances] : profile.loadToWait)
      if (range.contains(indices.first) && range.contains(indices.second))
        loadToWait += distances;
  }

  uint64_t count(Unit unit) const { return byUnit[size_t(unit)]; }

  std::array<uint64_t, size_t(Unit::Control) + 1> byUnit = {};
  uint64_t matrixCycles = 0;
  LoadDistances loadToWait;
};
} // namespace

/// Returns the loop that does most of the work: the smallest one around the
/// busiest instruction (a matrix instruction, if any is in a loop), preferring
/// one that loads from global memory.
static std::optional<Range> findMainLoop(const Program &program,
                                         const Profile &profile) {
  std::map<unsigned, unsigned> lastOfFirst;
  for (auto [index, instruction] : enumerate(program.instructions))
    if (instruction.target && *instruction.target <= index &&
        profile.instructions[index].executions)
      lastOfFirst[*instruction.target] = index;

  std::optional<Range> best;
  std::tuple<bool, uint64_t, bool, int> bestRank;
  for (auto [first, last] : lastOfFirst) {
    std::pair<bool, uint64_t> busiest;
    bool loads = false;
    for (unsigned i = first; i <= last; ++i) {
      const Instruction &instruction = program.instructions[i];
      busiest = std::max(busiest, {instruction.unit == Unit::Matrix,
                                   profile.instructions[i].executions});
      loads |= instruction.isGlobalLoad;
    }
    std::tuple rank(busiest.first, busiest.second, loads, int(first - last));
    if (!best || rank > bestRank) {
      best = {first, last};
      bestRank = rank;
    }
  }
  return best;
}

static json::Value describe(const LoadDistances &distances) {
  if (!distances.loads)
    return nullptr;
  auto summarize = [&](uint64_t Work::*field) {
    return json::Object{
        {"min", distances.least.*field},
        {"mean", double(distances.total.*field) / distances.loads}};
  };
  return json::Object{
      {"instructions", summarize(&Work::instructions)},
      {"matrix_instructions", summarize(&Work::matrixInstructions)},
      {"iterations", summarize(&Work::iterations)}};
}

/// Returns the fields that the whole kernel and its main loop both have.
static json::Object describe(const Totals &totals) {
  return json::Object{
      {"instructions", json::Object{{"total", totals.executions},
                                    {"matrix", totals.count(Unit::Matrix)},
                                    {"vector", totals.count(Unit::Vector)},
                                    {"scalar", totals.count(Unit::Scalar)},
                                    {"global", totals.count(Unit::Global)},
                                    {"lds", totals.count(Unit::Lds)},
                                    {"control", totals.count(Unit::Control)}}},
      {"matrix_cycles", totals.matrixCycles},
      {"lds", json::Object{{"cycles", totals.ldsCycles},
                           {"bank_conflict_cycles", totals.ldsConflictCycles}}},
      {"load_to_wait", describe(totals.loadToWait)}};
}

static json::Object countOpcodes(const Program &program,
                                 const Profile &profile) {
  StringMap<uint64_t> counts;
  for (auto [instruction, counters] :
       zip(program.instructions, profile.instructions))
    if (counters.executions)
      for (StringRef part : split(instruction.text, " :: ")) {
        // A copy to LDS shares its mnemonic with the load into registers.
        Statement statement = Statement::parse(part);
        counts[statement.mnemonic.str() +
               (statement.take("lds") ? "_lds" : "")] += counters.executions;
      }
  json::Object result;
  for (const auto &entry : counts)
    result[entry.first().str()] = entry.second;
  return result;
}

/// A roofline: the busiest resource of the fullest compute unit, or the memory
/// bus, plus the time to start a kernel. Latency is not modelled.
static double estimateMicroseconds(const Launch &launch, const Totals &totals,
                                   uint64_t distinctBytes) {
  constexpr double launchMicroseconds = 2;
  constexpr double cacheBytesPerCycle = 64;
  const ChipModel &chip = launch.program.chip;
  double simds = simdsPerComputeUnit;
  // A CDNA wave passes through a 16-lane SIMD in four cycles.
  double vectorCycles = totals.count(Unit::Vector) * (chip.isCDNA() ? 4 : 1);
  // RDNA runs matrix instructions on the vector unit.
  double simdCycles = chip.isCDNA()
                          ? std::max<double>(vectorCycles, totals.matrixCycles)
                          : vectorCycles + totals.matrixCycles;
  double cycles = std::max(
      {simdCycles / simds, double(totals.ldsCycles),
       totals.transactions * chip.getCacheLineBytes() / cacheBytesPerCycle});
  uint64_t workgroups = launch.getNumWorkgroups();
  double share = double(divideCeil(workgroups, chip.computeUnits)) / workgroups;
  return launchMicroseconds +
         std::max(cycles * share / chip.megahertz,
                  distinctBytes / (1e3 * chip.gigabytesPerSecond));
}

json::Object ingot::sim::buildReport(const Launch &launch,
                                     const Profile &profile) {
  const Program &program = launch.program;
  const Kernel &kernel = program.kernel;
  Totals totals(program, profile,
                {0, unsigned(program.instructions.size() - 1)});
  json::Object report = describe(totals);
  report["kernel"] = json::fixUTF8(kernel.name);
  report["chip"] = program.chip.name;
  report["grid"] = json::Array(launch.grid);
  report["workgroup"] = json::Array(launch.workgroup);
  report["registers"] = json::Object{
      {"vector", kernel.usedVectorRegisters},
      {"scalar", kernel.usedScalarRegisters},
      {"spilled", kernel.spilledRegisters},
      {"scratch_bytes", kernel.descriptor.private_segment_fixed_size}};
  report["lds_bytes"] = launch.getLdsBytes();

  // The last round of workgroups may leave compute units idle.
  uint64_t workgroups = launch.getNumWorkgroups();
  report["occupancy"] = json::Object{
      {"workgroups_per_compute_unit", launch.getOccupancy()},
      {"waves_per_simd",
       double(launch.getOccupancy() * launch.getWavesPerWorkgroup()) /
           simdsPerComputeUnit},
      {"compute_unit_share",
       double(workgroups) / alignTo(workgroups, program.chip.computeUnits)}};

  Footprint read;
  uint64_t readByDies = 0;
  for (const Footprint &ofDie : profile.readByDie) {
    read += ofDie;
    readByDies += ofDie.countBytes();
  }
  uint64_t leastRead = read.countBytes();
  uint64_t leastWritten = profile.written.countBytes();
  report["global"] =
      json::Object{{"bytes_read", totals.bytesRead},
                   {"bytes_written", totals.bytesWritten},
                   {"coherent_bytes_read", totals.coherentBytesRead},
                   {"least_bytes_read", leastRead},
                   {"bytes_read_by_dies", readByDies},
                   {"least_bytes_written", leastWritten},
                   {"transactions", totals.transactions},
                   {"least_transactions", totals.leastTransactions}};

  report["main_loop"] = nullptr;
  if (std::optional<Range> range = findMainLoop(program, profile)) {
    json::Object loop = describe(Totals(program, profile, *range));
    loop["iterations"] = profile.instructions[range->first].executions;
    report["main_loop"] = std::move(loop);
  }
  report["opcodes"] = countOpcodes(program, profile);
  report["estimated_microseconds"] =
      estimateMicroseconds(launch, totals, leastRead + leastWritten);
  return report;
}
