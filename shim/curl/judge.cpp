#include "shim/curl/judge.h"

#include <utility>

#include "shim/curl/sockets.h"

namespace leasewatch::curl {
namespace {

constexpr uint32_t kRestingAfterTicks = 2;

void note_calls(const Driver& driver, native::LeaseMemory& memory) {
  const uint32_t calls = driver.calls.get();
  const bool attended = std::exchange(memory.calls, calls) != calls || driver.in_call.get();
  memory.ticks_unattended = attended ? 0 : memory.ticks_unattended + 1;
}

bool is_resting(const native::LeaseMemory& memory) { return memory.ticks_unattended >= kRestingAfterTicks; }

// An application may rest for as long as its sockets are silent, so only work that it leaves undone counts against it.
bool has_work_waiting(const Driver& driver, const native::Watch& watch, const native::LeaseMemory& memory) {
  const bool resolving = watch.cookie.get() == 0 && !driver.by_events.get();
  return memory.socket.readable || memory.socket.unused || resolving;
}

Activity activity_of(const Driver* driver, const native::Watch& watch, const native::LeaseMemory& memory) {
  const Activity said = watch.activity.get();
  if (said == Activity::idle || said == Activity::unknown) return said;
  if (driver != nullptr && driver->some_unread.get()) return Activity::unknown;
  if (driver != nullptr && is_resting(memory)) {
    if (has_work_waiting(*driver, watch, memory)) return Activity::idle;
    if (!driver->by_events.get()) return Activity::unknown;
  }
  return memory.socket.readable ? Activity::unknown : said;
}

}  // namespace

Activity judge_transfer(native::Session& session, const native::Watch& watch, native::LeaseMemory& memory) {
  shim::Leases& leases = session.leases;
  const Phase phase = leases.phase(memory.id);
  const auto* driver = static_cast<const Driver*>(watch.context.get());
  if (driver != nullptr) note_calls(*driver, memory);
  if (driver != nullptr && driver->none_running.get() && is_resting(memory)) {
    Sockets* sockets = Sockets::current();
    leases.give_up(memory.id, false);
    leases.release(memory.id, sockets->find(watch.fd.get(), watch.cookie.get()) != nullptr, Outcome::discarded);
    return Activity::unknown;
  }
  if (phase == Phase::waiting) {
    // libcurl does not say that a transfer is queued, only that it has stopped being so.
    leases.flag(memory.id, table::LeaseState::kEstimated);
    return Activity::unknown;
  }

  // A transfer that is paused or not driven is in the application's hands, whatever step it had reached.
  const Activity activity = activity_of(driver, watch, memory);
  const bool under_way = phase == Phase::connecting || phase == Phase::handshake || phase == Phase::sending;
  if (activity == Activity::idle && under_way) {
    memory.parked_in = phase;
    leases.shift(memory.id, phase, Phase::granted);
  } else if (activity != Activity::idle && memory.parked_in != Phase::free) {
    leases.shift(memory.id, Phase::granted, std::exchange(memory.parked_in, Phase::free));
  }
  return activity;
}

}  // namespace leasewatch::curl
