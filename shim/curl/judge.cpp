#include "shim/curl/judge.h"

#include <utility>

#include "shim/curl/sockets.h"

namespace leasewatch::curl {
namespace {

constexpr uint32_t kRestingAfterTicks = 2;

void note_calls(const Driver& driver, native::Look& look) {
  const uint32_t calls = driver.calls.get();
  const bool attended = std::exchange(look.calls, calls) != calls || driver.in_call.get();
  look.ticks_unattended = attended ? 0 : look.ticks_unattended + 1;
}

bool is_resting(const native::Look& look) { return look.ticks_unattended >= kRestingAfterTicks; }

// An application may rest for as long as its sockets are silent, so only work that it leaves undone counts against it.
bool has_work_waiting(const Driver& driver, const native::Watch& watch, const native::Look& look) {
  const bool resolving = watch.cookie.get() == 0 && !driver.by_events.get();
  return look.socket.readable || look.socket.unused || resolving;
}

Activity activity_of(const Driver* driver, const native::Watch& watch, const native::Look& look) {
  const Activity said = watch.activity.get();
  if (said == Activity::idle || said == Activity::unknown) return said;
  if (driver != nullptr && driver->some_unread.get()) return Activity::unknown;
  if (driver != nullptr && is_resting(look)) {
    if (has_work_waiting(*driver, watch, look)) return Activity::idle;
    if (!driver->by_events.get()) return Activity::unknown;
  }
  return look.socket.readable ? Activity::unknown : said;
}

}  // namespace

Activity judge_transfer(native::Session& session, const native::Watch& watch, native::Look& look) {
  shim::Leases& leases = session.leases;
  const Phase phase = leases.phase(look.id);
  const auto* driver = static_cast<const Driver*>(watch.context.get());
  if (driver != nullptr) note_calls(*driver, look);
  if (driver != nullptr && driver->none_running.get() && is_resting(look)) {
    Sockets* sockets = Sockets::current();
    leases.give_up(look.id, false);
    leases.release(look.id, sockets->find(watch.fd.get(), watch.cookie.get()) != nullptr, Outcome::discarded);
    return Activity::unknown;
  }
  if (phase == Phase::waiting) {
    // libcurl does not say that a transfer is queued, only that it has stopped being so.
    leases.flag(look.id, table::LeaseState::kEstimated);
    return Activity::unknown;
  }

  // A transfer that is paused or not driven is in the application's hands, whatever step it had reached.
  const Activity activity = activity_of(driver, watch, look);
  const bool under_way = phase == Phase::connecting || phase == Phase::handshake || phase == Phase::sending;
  if (activity == Activity::idle && under_way) {
    look.parked_in = phase;
    leases.shift(look.id, phase, Phase::granted);
  } else if (activity != Activity::idle && look.parked_in != Phase::free) {
    leases.shift(look.id, Phase::granted, std::exchange(look.parked_in, Phase::free));
  }
  return activity;
}

}  // namespace leasewatch::curl
