//===- Workgroup.cpp - Waves that share LDS and a barrier -----------------===//

#include "Machine/Workgroup.h"

#include "llvm/ADT/StableHashing.h"

using namespace ingot::sim;
using State = Wave::State;

Workgroup::Workgroup(Dispatch &dispatch, Profile *profile)
    : dispatch(dispatch), program(dispatch.launch.program),
      sanitize(dispatch.options.sanitize), profile(profile),
      lds(dispatch.launch.getLdsBytes()), random(dispatch.options.seed) {
  for (unsigned i = 0; i < dispatch.launch.getWavesPerWorkgroup(); ++i)
    waves.emplace_back(*this, i);
}

void Workgroup::start(uint64_t linearId, uint64_t serialNumber) {
  serial = serialNumber;
  die = linearId % program.chip.getDies();
  random.seed(llvm::stable_hash_combine(dispatch.options.seed, linearId));
  for (auto [coordinate, extent] : llvm::zip(id, dispatch.launch.grid)) {
    coordinate = linearId % extent;
    linearId /= extent;
  }
  // All ones is a NaN in every width.
  llvm::fill(lds, 0xff);
  if (sanitize)
    ldsSanitizer.reset(lds.size(), waves.size());
  numEnded = numAtBarrier = 0;
  order.clear();
  for (Wave &wave : waves) {
    wave.start();
    order.push_back(&wave);
  }
}

void Workgroup::releaseBarrier() {
  for (Wave &wave : waves) {
    if (wave.state != State::AtBarrier)
      continue;
    // Hardware stops counting a wave that has ended, which hides the mistake.
    if (sanitize && numEnded)
      return wave.fail("divergent barrier: another wave of the workgroup "
                       "ended without reaching it");
    wave.state = State::Running;
    wave.hasSignalled = false;
  }
  numAtBarrier = 0;
  if (sanitize)
    ldsSanitizer.passBarrier();
  if (sanitize && dispatch.cacheSanitizer->followsChains)
    CacheView::passBarrier(waves);
}

Activity Workgroup::step() {
  constexpr unsigned longestTurn = 512;
  Activity activity = Activity::Spinning;
  llvm::shuffle(order.begin(), order.end(), random);
  for (Wave *wave : order) {
    if (wave->state != State::Running)
      continue;
    // A wave that still spins yields long before a whole turn is over.
    wave->run(wave->spinDetector.isSpinning() ? longestTurn
                                              : 1 + random() % longestTurn);
    if (wave->state == State::Faulted)
      return Activity::Working;
    // The waves of a loop that waits may well meet at a barrier in it.
    bool isSpinning = wave->spinDetector.isSpinning();
    if (wave->state == State::Running || wave->state == State::Ended)
      activity = Activity::Working;
    else if (!isSpinning)
      activity =
          std::max(activity, wave->state == State::Yielded ? Activity::Polling
                                                           : Activity::Working);
    numEnded += wave->state == State::Ended;
    numAtBarrier += wave->state == State::AtBarrier;
    if (wave->state == State::Yielded)
      wave->state = State::Running;
  }
  if (numAtBarrier && numAtBarrier + numEnded == waves.size())
    releaseBarrier();
  return activity;
}

void Workgroup::failAsDeadlocked(const llvm::Twine &cause) {
  llvm::find_if(waves,
                [](const Wave &wave) { return wave.state == State::Running; })
      ->fail("deadlock: every resident wave waits, in a loop or at a barrier, "
             "and " +
             cause);
}
