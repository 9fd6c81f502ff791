//===- Control.cpp - Branches, waits and barriers -------------------------===//

#include "ISA/Decoder.h"

#include "llvm/ADT/StringSwitch.h"

using namespace ingot::sim;
using namespace llvm;

static Action decodeBranch(Decoding &decoding) {
  using Condition = bool (*)(const Wave &);
  static constexpr auto hasVcc = [](const Wave &wave) {
    return (wave.read<LaneMask>(sgpr::Vcc) & wave.getAllLanes()) != 0;
  };
  static const StringMap<Condition> conditions = {
      {"s_branch", [](const Wave &) { return true; }},
      {"s_cbranch_scc0", [](const Wave &w) { return !w.scalars[sgpr::Scc]; }},
      {"s_cbranch_scc1", [](const Wave &w) { return !!w.scalars[sgpr::Scc]; }},
      {"s_cbranch_vccz", [](const Wave &w) { return !hasVcc(w); }},
      {"s_cbranch_vccnz", hasVcc},
      {"s_cbranch_execz", [](const Wave &w) { return w.getExec() == 0; }},
      {"s_cbranch_execnz", [](const Wave &w) { return w.getExec() != 0; }}};
  Condition isTaken = conditions.lookup(decoding.mnemonic);
  if (!isTaken)
    return {};
  std::optional<unsigned> target = decoding.program.findOffset(
      decoding.nextOffset + 4 * i16(decoding.operands[0].integer));
  decoding.instruction.target = target;
  return [=](Wave &wave) {
    if (isTaken(wave))
      wave.jump(target);
  };
}

/// Calls, returns, long branches and the addresses of constants.
static Action decodeProgramCounter(Decoding &decoding) {
  bool saves = is_contained({"s_getpc_b64", "s_swappc_b64"}, decoding.mnemonic);
  bool jumps = is_contained({"s_setpc_b64", "s_swappc_b64"}, decoding.mnemonic);
  if (!saves && !jumps)
    return {};
  return [=, to = decoding.operands.front().index,
          from = ScalarSource(decoding.operands.back(), Type::UInt64),
          next = decoding.nextOffset](Wave &wave) {
    const Program &program = wave.group.program;
    u64 target = wave.read<u64>(from);
    if (saves)
      wave.write(to, program.imageAddress + next);
    if (jumps)
      wave.jump(program.findOffset(target - program.imageAddress));
  };
}

static Action decodeWait(Decoding &decoding) {
  SmallVector<std::pair<Queue, unsigned>, 3> waits;
  StringRef name = decoding.mnemonic;
  if (name == "s_waitcnt") {
    decoding.take("expcnt");
    if (i64 count = decoding.takeInteger("vmcnt", -1); count >= 0)
      waits = {{Queue::VectorLoad, count}};
    if (i64 count = decoding.takeInteger("lgkmcnt", -1); count >= 0)
      waits.append({{Queue::Lds, count}, {Queue::Scalar, count}});
  } else if (name.consume_front("s_wait_") || name == "s_waitcnt_vscnt") {
    // A pair of counters has a byte of the operand for each.
    SmallVector<StringRef> counters(split(name, '_'));
    unsigned shift = 0;
    for (StringRef counter : reverse(counters)) {
      Queue queue = StringSwitch<Queue>(counter)
                        .Case("loadcnt", Queue::VectorLoad)
                        .Cases({"storecnt", "vscnt"}, Queue::VectorStore)
                        .Case("dscnt", Queue::Lds)
                        .Case("kmcnt", Queue::Scalar)
                        .Default(Queue::None);
      if (queue != Queue::None)
        waits.emplace_back(queue,
                           decoding.operands.back().integer >> shift & 63);
      shift += 8;
    }
  } else {
    return {};
  }
  return [waits](Wave &wave) {
    for (auto [queue, count] : waits)
      wave.wait(queue, count);
  };
}

static void arriveAtBarrier(Wave &wave) {
  if (wave.group.sanitize && wave.getExec() != wave.launchedLanes)
    return wave.fail("divergent barrier: some lanes of the wave are inactive");
  wave.state = Wave::State::AtBarrier;
}

static Action decodeBarrier(Decoding &decoding) {
  if (decoding.mnemonic == "s_barrier")
    return arriveAtBarrier;
  // Barrier -1 is the workgroup's. Holding waves at the second half of a split
  // barrier only is one of the orders that hardware allows.
  if (decoding.operands.empty() || i16(decoding.operands[0].integer) != -1)
    return {};
  if (decoding.mnemonic == "s_barrier_signal")
    return [](Wave &wave) { wave.hasSignalled = true; };
  if (decoding.mnemonic != "s_barrier_wait")
    return {};
  return [](Wave &wave) {
    if (!wave.hasSignalled)
      return wave.fail("deadlock: the wave waits at a barrier that it has not "
                       "signalled");
    arriveAtBarrier(wave);
  };
}

/// Memory is coherent, so only the sanitizer takes note of these.
static Action decodeCacheControl(Decoding &decoding) {
  using Level = CacheView::Level;
  StringRef name = decoding.mnemonic;
  Level scoped = decoding.hasAgentScope()     ? Level::Both
                 : decoding.modifiers.empty() ? Level::None
                                              : Level::First;
  std::optional<Level> invalidated =
      StringSwitch<std::optional<Level>>(name)
          .Cases({"buffer_inv", "global_inv"}, scoped)
          .Cases({"buffer_wbinvl1", "buffer_wbinvl1_vol"}, Level::Both)
          .Case("buffer_gl0_inv", Level::First)
          .Case("buffer_gl1_inv", Level::Second)
          .Cases({"buffer_wbl2", "global_wb", "buffer_invl2", "s_dcache_inv"},
                 Level::None)
          .Default(std::nullopt);
  if (!invalidated)
    return {};
  bool writesBack = name == "buffer_wbl2" && decoding.hasAgentScope();
  decoding.takeCachePolicy();
  decoding.instruction.invalidatesCaches = *invalidated & Level::Second;
  decoding.instruction.queue =
      StringSwitch<Queue>(name)
          .Cases({"global_inv", "buffer_wbl2"}, Queue::VectorLoad)
          .Case("global_wb", Queue::VectorStore)
          .Default(Queue::None);
  return [writesBack, levels = *invalidated](Wave &wave) {
    if (wave.group.sanitize && writesBack)
      wave.cacheView.writeBack(wave);
    else if (wave.group.sanitize)
      wave.cacheView.invalidate(wave, levels);
  };
}

/// Instructions that steer timing, which is not simulated.
static bool isHint(const Decoding &decoding) {
  if (decoding.mnemonic == "s_sendmsg")
    return decoding.modifiers.lookup("sendmsg") == "MSG_DEALLOC_VGPRS";
  return is_contained({"s_nop", "v_nop", "s_setprio", "s_clause", "s_delay_alu",
                       "s_wait_alu", "s_waitcnt_depctr",
                       "s_set_inst_prefetch_distance"},
                      decoding.mnemonic);
}

Action ingot::sim::decodeControl(Decoding &decoding) {
  if (isHint(decoding)) {
    decoding.modifiers.clear();
    return [](Wave &) {};
  }
  if (decoding.mnemonic == "s_sleep")
    return [](Wave &wave) { wave.isPolling = true; };
  if (decoding.mnemonic == "s_endpgm")
    return [](Wave &wave) { wave.state = Wave::State::Ended; };
  if (decoding.mnemonic == "s_trap")
    return [](Wave &wave) { wave.fail("the kernel trapped"); };
  for (auto decoder : {decodeBranch, decodeProgramCounter, decodeWait,
                       decodeBarrier, decodeCacheControl})
    if (Action action = decoder(decoding))
      return action;
  return {};
}
