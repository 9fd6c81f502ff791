//===- LdsSanitizer.h - Races and early reads in a workgroup's LDS --------===//
//
// Each byte remembers which wave wrote it and which read it since the last
// barrier. Two waves that meet on a byte in that interval race, whichever came
// first, so the verdict does not depend on the order in which waves ran. A
// barrier only separates accesses that their wave had waited for.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_SIMULATOR_MACHINE_LDSSANITIZER_H
#define INGOT_SIMULATOR_MACHINE_LDSSANITIZER_H

#include "Machine/LdsAccess.h"
#include "Machine/Scoreboard.h"

namespace ingot::sim {

class LdsSanitizer {
public:
  void reset(size_t ldsBytes, size_t numWaves);

  /// Checks and records an access that is in bounds and yet to be carried out.
  /// `payload` is what it stores. A fault stops the wave.
  void observe(Wave &wave, const LdsAccess &access, const Payload &payload);

  /// Takes note of the accesses that a wait has finished.
  void finishAccesses(const Wave &wave);

  void passBarrier();

private:
  struct OpenAccess {
    LdsAccess access;
    Ticket ticket;
    bool isFinished = false;
  };

  bool isSuspect(const LdsAccess &access, uint8_t self) const;
  std::string diagnose(const LdsAccess &access, uint8_t self, uint32_t address,
                       bool changesValue) const;
  void mark(const LdsAccess &access, uint8_t self);

  /// For each byte: 0 if never written, else 1 + the copies in flight to it.
  std::vector<uint8_t> states;
  /// For each byte: `nobody`, a wave's index + 1, or `several`.
  std::vector<uint8_t> writers, readers;
  /// For each wave, the accesses that the next barrier would not separate.
  std::vector<std::vector<OpenAccess>> open;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_MACHINE_LDSSANITIZER_H
