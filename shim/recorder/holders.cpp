#include "shim/recorder/holders.h"

#include <algorithm>

namespace leasewatch::shim {
namespace {

using table::LeaseState;

// Looks may take 0.5% of a core, or ten times that where every stack was asked for.
constexpr int64_t kNsPerMs = 5'000;
constexpr int64_t kGenerousFactor = 10;
constexpr Millis kSavingsMs = 10'000;
constexpr uint32_t kMostLooksPerTick = 12;
// On a route with no queue, a lease is looked at once it is this old and several times the norm, and then ever less
// often.
constexpr uint32_t kOldAfterMs = 500;
constexpr uint32_t kOldFactor = 4;
constexpr uint32_t kLongestGapMs = 5000;

bool is_in_use(const table::Lease& lease, LeaseState state) {
  if (!state.in_callers_hands()) return true;
  const Activity activity = lease.seen.activity.get();
  return lease.seen.generation.get() == state.generation &&
         (activity == Activity::reading || activity == Activity::writing);
}

}  // namespace

Holders::Holders(TableView& table, bool generous)
    : table_(table),
      ns_per_ms_(generous ? kNsPerMs * kGenerousFactor : kNsPerMs),
      credit_ns_(ns_per_ms_ * kSavingsMs) {}

bool Holders::wants_look(LeaseId id, bool last) const {
  if (!last && (credit_ns_ <= 0 || looks_this_tick_ >= kMostLooksPerTick)) return false;
  const table::Lease& lease = table_.leases[id.slot];
  const LeaseState state = table::state_of(lease);
  if (state.generation != id.generation || lease.seen.generation.get() != id.generation) return false;
  if (state.phase == Phase::free || state.phase == Phase::waiting || state.has(LeaseState::kLeaked)) return false;
  if (last || table_.is_contended(lease.route.get())) return true;

  const uint32_t held_ms = lease.seen.held_ms.get();
  const uint32_t looked_at_ms = std::min(lease.seen.looked_at_ms.get(), held_ms);
  const uint32_t norm_ms = table_.routes[lease.route.get()].hold_norm_us.get() / 1000;
  return held_ms >= std::clamp(norm_ms * kOldFactor, kOldAfterMs, kLongestGapMs) &&
         held_ms - looked_at_ms >= std::min(looked_at_ms / 2, kLongestGapMs);
}

// A thread can wait or work on one lease at a time, and that is its newest.
table::RouteId Holders::route_awaited_by(uint64_t thread, uint32_t own_slot) const {
  const table::Lease* newest = nullptr;
  for (uint32_t slot = 1, used = table_.header.leases.get(); slot < used && thread != 0; ++slot) {
    const table::Lease& other = table_.leases[slot];
    if (slot == own_slot || other.thread.get() != thread) continue;
    const LeaseState state = table::state_of(other);
    if (state.phase == Phase::free || state.has(LeaseState::kOrphaned) || !is_in_use(other, state)) continue;
    if (newest == nullptr || other.since_ms.get() >= newest->since_ms.get()) newest = &other;
  }
  return newest != nullptr ? newest->route.get() : 0;
}

void Holders::record(LeaseId id, const Sighting& sighting, int64_t spent_ns) {
  credit_ns_ -= std::min(spent_ns, ns_per_ms_ * kSavingsMs);
  ++looks_this_tick_;
  table::Lease& lease = table_.leases[id.slot];
  const LeaseState state = table::state_of(lease);
  if (state.generation != id.generation || state.phase == Phase::free) return;

  Doing doing = state.in_callers_hands() || sighting.threadless ? sighting.doing : Doing::own_connection;
  const bool may_await = doing != Doing::own_connection && doing != Doing::gone;
  const uint64_t thread = sighting.thread != 0 ? sighting.thread : lease.thread.get();
  const table::RouteId waits_on = may_await ? route_awaited_by(thread, id.slot) : 0;
  if (waits_on != 0) doing = Doing::other_pool;

  table::Busy& busy = lease.seen.busy;
  busy.stack.set(sighting.stack);
  busy.waits_on.set(waits_on);
  busy.doing.set(doing);
  busy.socket_seen.set(sighting.socket_seen);
  busy.moved.set(thread != lease.thread.get());
  busy.unread.set(sighting.unread);
  busy.threadless.set(sighting.threadless);
  lease.seen.looked_at_ms.set(lease.seen.held_ms.get());
  lease.seen.looks.publish(lease.seen.looks.get() + 1);

  const uint64_t position = table_.header.looks.get();
  table::Look& look = table_.looks[position % table::kRecentLooks];
  look.interval.publish(0);
  look.route.set(lease.route.get());
  look.taken_at.set(lease.seen.stack.get());
  look.contended.set(table_.is_contended(lease.route.get()));
  look.busy = busy;
  look.interval.publish(table_.header.interval.get());
  table_.header.looks.publish(position + 1);
}

void Holders::refill(Millis ran_ms) {
  credit_ns_ = std::min(credit_ns_ + ran_ms * ns_per_ms_, ns_per_ms_ * kSavingsMs);
  looks_this_tick_ = 0;
}

}  // namespace leasewatch::shim
