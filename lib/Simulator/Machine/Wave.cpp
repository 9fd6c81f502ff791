//===- Wave.cpp - The state of one wave -----------------------------------===//

#include "Machine/Wave.h"

#include "Machine/Workgroup.h"
#include "llvm/ADT/StableHashing.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ingot::sim;
using namespace llvm::amdhsa;

/// What registers hold at first: a NaN in f32, f16 and bf16, and a bad address.
constexpr uint32_t poison = 0x7fed7fed;

template <typename Range> static uint64_t hashWords(const Range &words) {
  return llvm::xxh3_64bits(llvm::ArrayRef(
      reinterpret_cast<const uint8_t *>(words.data()), 4 * words.size()));
}

void SpinDetector::sample(const Wave &wave) {
  if (branchesToSkip) {
    constexpr unsigned pollWeight = 32;
    branchesToSkip -= std::min(branchesToSkip, wave.isPolling ? pollWeight : 1);
    return;
  }
  uint64_t state = llvm::stable_hash_combine(wave.pc, hashWords(wave.scalars),
                                             hashWords(wave.vectors));
  spinning = llvm::is_contained(recentStates, state);
  if (spinning)
    return;
  recentStates[numSamples++ % recentStates.size()] = state;
  if (numSamples % recentStates.size() == 0)
    branchesToSkip = pause;
}

Wave::Wave(Workgroup &group, unsigned index)
    : group(group), index(index), size(group.program.chip.getWaveSize()),
      vectors(size * group.program.kernel.getVectorRegisters()),
      scratch(size *
              group.program.kernel.descriptor.private_segment_fixed_size) {}

/// Follows "Initial Kernel Execution State" in LLVM's AMDGPU guide.
void Wave::setInitialScalars() {
  const Launch &launch = group.dispatch.launch;
  const kernel_descriptor_t &descriptor = group.program.kernel.descriptor;
  uint64_t constants = group.dispatch.constantsAddress;
  unsigned next = 0;
  auto provide = [&](bool isEnabled, auto value) {
    if (!isEnabled)
      return;
    write(next, value);
    next += sizeof(value) / 4;
  };

  // Of the scratch descriptor, only the bit that adds the lane's id is read.
  constexpr std::array<uint32_t, 4> scratchDescriptor = {0, 0, 0, 1 << 23};
  uint32_t user = descriptor.kernel_code_properties;
  provide(user & KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER,
          scratchDescriptor);
  provide(user & KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_PTR,
          constants + launch.getPacketOffset());
  provide(user & KERNEL_CODE_PROPERTY_ENABLE_SGPR_QUEUE_PTR, uint64_t(0));
  provide(user & KERNEL_CODE_PROPERTY_ENABLE_SGPR_KERNARG_SEGMENT_PTR,
          constants);
  provide(user & KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_ID, uint64_t(0));
  provide(user & KERNEL_CODE_PROPERTY_ENABLE_SGPR_FLAT_SCRATCH_INIT,
          uint64_t(0));
  provide(user & KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_SIZE,
          descriptor.private_segment_fixed_size);

  // A kernel that asks for preloaded arguments starts with code that loads
  // them, for firmware that cannot. The simulator is such firmware.
  uint32_t system = descriptor.compute_pgm_rsrc2;
  next = AMDHSA_BITS_GET(system, COMPUTE_PGM_RSRC2_GFX6_GFX120_USER_SGPR_COUNT);
  auto [x, y, z] = group.id;
  if (group.program.chip.family == Family::RDNA4) {
    scalars[sgpr::Ttmp + 7] = y | z << 16;
    scalars[sgpr::Ttmp + 8] = index << 25;
    scalars[sgpr::Ttmp + 9] = x;
    return;
  }
  provide(system & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X, x);
  provide(system & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Y, y);
  provide(system & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Z, z);
  provide(system & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_INFO, poison);
  provide(system & COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT, uint32_t(0));
}

void Wave::start() {
  const Launch &launch = group.dispatch.launch;
  state = State::Running;
  pc = 0;
  hasSignalled = isPolling = false;
  spinDetector = {};
  cacheView = {};
  work = {};
  timedLoads.clear();
  if (group.sanitize || group.profile)
    scoreboard.reset(vectors.size() / size);

  scalars.fill(poison);
  scalars[sgpr::Scc] = scalars[sgpr::Scc + 1] = 0;
  setInitialScalars();
  llvm::fill(vectors, poison);
  llvm::fill(scratch, 0xff);
  unsigned threads = std::min(size, launch.getWorkgroupSize() - index * size);
  launchedLanes = llvm::maskTrailingOnes<LaneMask>(threads);
  write(sgpr::Exec, launchedLanes);
  auto [width, height, depth] = launch.workgroup;
  for (unsigned lane = 0; lane < threads; ++lane) {
    unsigned thread = index * size + lane, row = thread / width;
    vectors[lane] = thread % width | row % height << 10 | row / height << 20;
  }
}

void Wave::fail(const llvm::Twine &cause) {
  state = State::Faulted;
  if (!group.fault.empty())
    return;
  const Program &program = group.program;
  auto [x, y, z] = group.id;
  group.fault = llvm::formatv(
      "kernel '{0}' on {1}: {2}\n  at {3:x}: {4}\n  in wave {5} of workgroup "
      "({6}, {7}, {8})",
      program.kernel.name, program.chip.name, cause.str(), current->offset,
      current->text, index, x, y, z);
}

uint64_t Wave::getSerial() const {
  return group.serial * maxWorkgroupSize + index;
}

Counters *Wave::getCounters() {
  if (!group.profile)
    return nullptr;
  return &group.profile
              ->instructions[current - group.program.instructions.data()];
}

void Wave::observe() {
  if (group.sanitize) {
    if (std::optional<unsigned> hazard = scoreboard.findHazard(*current)) {
      bool isScalar = *hazard < sgpr::Count;
      return fail(llvm::formatv(
          "{0} register {1} is used before the load into it was waited for",
          isScalar ? "scalar" : "vector",
          isScalar ? *hazard : (*hazard - sgpr::Count) / 2));
    }
  }
  if (current->queue != Queue::None) {
    // A full counter stalls the wave until the oldest instruction finishes.
    constexpr unsigned maxOutstanding = 63;
    scoreboard.issue(*current);
    wait(current->queue, maxOutstanding);
  }
  if (Counters *counters = getCounters()) {
    ++counters->executions;
    ++work.instructions;
    work.matrixInstructions += current->unit == Unit::Matrix;
    if (current->isGlobalLoad)
      timedLoads.push_back(
          {scoreboard.getLatest(current->queue), pc - 1, work});
  }
}

void Wave::run(unsigned budget) {
  const Instruction *instructions = group.program.instructions.data();
  bool isObserved = group.sanitize || group.profile;
  for (; budget && state == State::Running; --budget) {
    current = &instructions[pc++];
    if (isObserved) {
      observe();
      if (state == State::Faulted)
        return;
    }
    current->action(*this);
  }
}

void Wave::jump(std::optional<unsigned> target) {
  if (!target)
    return fail("there is no instruction at the target of the jump");
  bool isBackward = *target < pc;
  pc = *target;
  if (!isBackward)
    return;
  ++work.iterations;
  spinDetector.sample(*this);
  if (std::exchange(isPolling, false) || spinDetector.isSpinning())
    state = State::Yielded;
}

void Wave::wait(Queue queue, unsigned remaining) {
  if (!scoreboard.wait(queue, remaining))
    return;
  if (group.sanitize)
    group.ldsSanitizer.finishAccesses(*this);
  std::erase_if(timedLoads, [&](const TimedLoad &load) {
    if (!scoreboard.isFinished(load.ticket))
      return false;
    group.profile->loadToWait[{load.instruction, pc - 1}].add(load.atIssue,
                                                              work);
    return true;
  });
}

void Wave::writeRow(unsigned vector, const uint32_t *values, LaneMask lanes,
                    uint32_t bits) {
  withHostVectors([=, row = getRow(vector), size = size,
                   isWhole = lanes == getAllLanes() && bits == ~0u] {
    for (unsigned first = 0; first < size; first += 32) {
      uint32_t *__restrict to = row + first;
      const uint32_t *__restrict from = values + first;
      if (isWhole) {
        memcpy(to, from, 32 * sizeof(uint32_t));
        continue;
      }
      uint32_t active = lanes >> first;
      for (unsigned lane = 0; lane < 32; ++lane) {
        uint32_t mask = active & 1u << lane ? bits : 0;
        to[lane] = (to[lane] & ~mask) | (from[lane] & mask);
      }
    }
  });
}
