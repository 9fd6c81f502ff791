//===- Scoreboard.h - A wave's unfinished memory instructions -------------===//
//
// The simulator moves data as soon as an instruction issues. Hardware does so
// at any time before the wait that covers it, so the scoreboard tracks what a
// correct kernel may not touch yet.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_SIMULATOR_MACHINE_SCOREBOARD_H
#define INGOT_SIMULATOR_MACHINE_SCOREBOARD_H

#include "Machine/Program.h"

namespace ingot::sim {

/// A memory instruction's place in its queue.
struct Ticket {
  bool operator==(const Ticket &) const = default;

  Queue queue = Queue::Scalar;
  uint32_t number = 0;
};

class Scoreboard {
public:
  void reset(unsigned vectorRegisters) {
    issued = finished = {};
    tickets.assign(sgpr::Count + 2 * vectorRegisters, {});
  }

  void issue(const Instruction &instruction) {
    ++issued[size_t(instruction.queue)];
    if (auto span = instruction.loaded)
      std::fill_n(&tickets[span->first], span->count,
                  getLatest(instruction.queue));
  }

  /// Finishes all but the last `remaining` instructions of `queue`. Returns
  /// whether there were any to finish.
  bool wait(Queue queue, uint32_t remaining) {
    size_t index = size_t(queue);
    if (issued[index] - finished[index] <= remaining ||
        (queue == Queue::Scalar && remaining > 0))
      return false;
    finished[index] = issued[index] - remaining;
    return true;
  }

  Ticket getLatest(Queue queue) const { return {queue, issued[size_t(queue)]}; }

  uint32_t countFinished(Queue queue) const { return finished[size_t(queue)]; }

  bool isFinished(Ticket ticket) const {
    return ticket.number <= finished[size_t(ticket.queue)];
  }

  /// Returns a register that `instruction` names while a load may still write
  /// it, numbered as in RegisterSpan.
  std::optional<unsigned> findHazard(const Instruction &instruction) const {
    if (issued == finished)
      return std::nullopt;
    for (RegisterSpan span : instruction.used)
      for (unsigned i = span.first; i < span.first + span.count; ++i)
        if (!isFinished(tickets[i]))
          return i;
    // A load may follow another into a register if they finish in order.
    if (auto span = instruction.loaded)
      for (unsigned i = span->first; i < span->first + span->count; ++i)
        if (!isFinished(tickets[i]) && (tickets[i].queue != instruction.queue ||
                                        instruction.queue == Queue::Scalar))
          return i;
    return std::nullopt;
  }

private:
  std::array<uint32_t, size_t(Queue::None)> issued = {}, finished = {};
  /// The last load into each register.
  std::vector<Ticket> tickets;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_MACHINE_SCOREBOARD_H
