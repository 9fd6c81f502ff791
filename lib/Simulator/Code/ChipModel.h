//===- ChipModel.h - The simulated chips ----------------------------------===//
//
// Deliberately apart from the compiler's chip table: a mistake in one must not
// be hidden by the same mistake in the other.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_SIMULATOR_CODE_CHIPMODEL_H
#define INGOT_SIMULATOR_CODE_CHIPMODEL_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace ingot::sim {

enum class Family { CDNA2, CDNA3, CDNA4, RDNA3, RDNA4 };

constexpr unsigned maxWaveSize = 64;
constexpr unsigned maxWorkgroupSize = 1024;
constexpr unsigned maxArgumentBytes = 4096;
constexpr unsigned maxGridSize[3] = {0x7fffffff, 0xffff, 0xffff};
constexpr unsigned maxDies = 8;
constexpr unsigned simdsPerComputeUnit = 4;

/// One product of each architecture. On RDNA a compute unit here is a
/// workgroup processor, which is also what HIP counts.
struct ChipModel {
  llvm::StringRef name;
  unsigned elfMachine;
  Family family;
  unsigned computeUnits;
  /// The size of a SIMD's vector register file, in registers of one wave.
  unsigned registersPerSimd;
  unsigned registerGranule;
  unsigned megahertz;
  unsigned gigabytesPerSecond;

  bool isCDNA() const { return family <= Family::CDNA4; }
  /// Whether each die has an L2 that the others do not see into.
  bool hasSeveralL2s() const { return isCDNA() && family != Family::CDNA2; }
  /// Workgroups go to the dies in turn.
  unsigned getDies() const { return hasSeveralL2s() ? maxDies : 1; }
  std::string getTargetId() const {
    return name.str() + (isCDNA() ? ":sramecc+:xnack-" : "");
  }
  unsigned getWaveSize() const { return isCDNA() ? 64 : 32; }
  unsigned getWavesPerSimd() const { return isCDNA() ? 8 : 16; }
  unsigned getCacheLineBytes() const {
    return family == Family::CDNA2 ? 64 : 128;
  }
  unsigned getLdsBytesPerWorkgroup() const {
    return (family == Family::CDNA4 ? 160 : 64) * 1024;
  }
  unsigned getLdsBytesPerComputeUnit() const {
    return getLdsBytesPerWorkgroup() * (isCDNA() ? 1 : 2);
  }
};

llvm::ArrayRef<ChipModel> getChipModels();

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_CODE_CHIPMODEL_H
