#include "shim/recorder/leases.h"

#include <sys/socket.h>

#include <utility>

namespace leasewatch::shim {
namespace {

using table::Lease;
using table::LeaseState;
using table::Route;

constexpr uint32_t kGenerationMask = 0x7fff'ffff;
constexpr uint32_t kLongestReceiptResponseMs = (1U << 17) - 1;
constexpr uint32_t kMostKept = 64;
// A connection that the peer had already closed fails within a round trip.
constexpr uint32_t kStaleFailsWithinMs = 1000;

uint32_t age_ms(const Lease& lease) { return clamp_ms(now_ms() - lease.since_ms.get()); }
uint32_t since_step(const Lease& lease) { return clamp_ms(Millis{age_ms(lease)} - lease.step_ms.get()); }

Outcome discard_outcome(const Lease& lease, LeaseState state, Outcome reason) {
  if (reason == kNoReason) reason = lease.discard_reason.get();
  if (reason != kNoReason) return reason;
  return state.phase == Phase::responded ? Outcome::closed_unread : Outcome::discarded;
}

}  // namespace

uint64_t socket_cookie(int fd) {
  constexpr int kSoCookie = 57;  // the headers of glibc 2.17 lack it
  const KeepErrno keep_errno;
  uint64_t cookie = 0;
  socklen_t length = sizeof cookie;
  return getsockopt(fd, SOL_SOCKET, kSoCookie, &cookie, &length) == 0 ? cookie : 0;
}

Leases::Leases(TableView& table, StackBudget& budget) : table_(table), budget_(budget) { table.header.leases.set(1); }

inline uint32_t Leases::claim_slot() {
  for (uint64_t top = free_.acquire(); static_cast<uint32_t>(top) != 0;) {
    const auto slot = static_cast<uint32_t>(top);
    if (free_.replace(top, top - slot + table_.leases[slot].next_free.get())) return slot;
  }
  for (uint32_t used = table_.header.leases.get(); table_.leases.reach(used);) {
    if (table_.header.leases.replace(used, used + 1)) return used;
  }
  return 0;
}

inline void Leases::free_slot(uint32_t slot) {
  uint64_t top = free_.get();
  do {
    table_.leases[slot].next_free.set(static_cast<uint32_t>(top));
  } while (!free_.replace(top, (((top >> 32) + 1) << 32) | slot));
}

// A release can come from any thread at any time, so every change of state first checks that the lease is still open.
template <class Change>
inline bool Leases::update(LeaseId id, LeaseState& before, Change change) {
  table::Cell<uint64_t>& word = table_.leases[id.slot].state;
  for (uint64_t seen = word.acquire();;) {
    before = std::bit_cast<LeaseState>(seen);
    LeaseState after = before;
    if (before.generation != id.generation || before.phase == Phase::free || !change(after)) return false;
    if (word.replace(seen, std::bit_cast<uint64_t>(after))) return true;
  }
}

inline bool Leases::enter(LeaseId id, Phase phase, LeaseState& before) {
  return update(id, before, [phase](LeaseState& state) {
    if (state.phase == Phase::waiting) return false;
    state.phase = phase;
    return true;
  });
}

inline bool Leases::finish(LeaseId id, LeaseState& before) { return enter(id, Phase::free, before); }

inline bool Leases::wants_stack(Lease& lease, LeaseState state, StackNeed need) {
  if (state.has(LeaseState::kHasStack)) return false;
  const std::optional<StackNeed> account = budget_.payer(need, route_of(lease).flooded.get() != 0);
  if (account) lease.stack_account.set(static_cast<uint8_t>(*account));
  return account.has_value();
}

inline void Leases::set_timeout(Lease& lease, Timeout which, uint32_t timeout_ms) {
  lease.timeouts[which].set(timeout_ms);
  if (timeout_ms == kTimeoutUnknown) return;
  table::TimeoutRange& range = route_of(lease).timeouts[which];
  range.shortest.lower_nonzero(timeout_ms);
  range.longest.raise(timeout_ms);
}

void Leases::count_unrecorded(table::RouteId route) {
  table_.header.dropped(Dropped::leases).add(1);
  table_.pools[table_.routes[route].pool.get()].incomplete.set(true);
}

// The steps of every lease are flattened, since calls between their small parts would be a fifth of their cost.
[[gnu::flatten]] LeaseId Leases::wait(table::RouteId route_id, uint32_t timeout_ms, uint64_t thread,
                                      uint32_t pool_demand) {
  RouteCounts counts(table_, route_id);
  const Route& route = counts.route();
  const std::optional<table::Occupancy> occupancy = route_id != 0 ? counts.join() : std::nullopt;
  if (!occupancy && route_id != 0) return {};
  const uint32_t slot = occupancy ? claim_slot() : 0;
  if (!occupancy || slot == 0) {
    count_unrecorded(route_id);
    if (occupancy) counts.leave();
    return {};
  }

  const bool queued = counts.start_wait(*occupancy, pool_demand);
  Lease& lease = table_.leases[slot];
  lease.route.set(route_id);
  lease.since_ms.set(now_ms());
  lease.thread.set(thread);
  lease.cookie.set(0);
  lease.timeouts[Timeout::connect].set(kTimeoutUnknown);
  lease.timeouts[Timeout::read].set(kTimeoutUnknown);
  set_timeout(lease, Timeout::lease, timeout_ms);
  lease.step_ms.set(0);
  lease.discard_reason.set(kNoReason);
  lease.marks.set(0);
  const LeaseState state{.generation = table::state_of(lease).generation % kGenerationMask + 1,
                         .status = 0,
                         .phase = Phase::waiting,
                         .flags = queued ? uint8_t{LeaseState::kQueued} : uint8_t{0}};
  lease.state.publish(std::bit_cast<uint64_t>(state));

  const StackNeed usual_need = queued ? StackNeed::notable : StackNeed::routine;
  const bool capture = wants_stack(lease, state, route.wants_stacks.get() ? StackNeed::suspect : usual_need);
  return {slot, state.generation & kGenerationMask, capture};
}

void Leases::check_queued(LeaseId id) {
  RouteCounts counts = counts_of(table_.leases[id.slot]);
  const bool on_route = counts.route_is_full();
  if (!on_route && !counts.pool_is_full()) return;
  const auto queue = [](LeaseState& state) {
    const bool news = state.phase == Phase::waiting && !state.has(LeaseState::kQueued);
    state.flags |= LeaseState::kQueued;
    return news;
  };
  if (LeaseState before{}; update(id, before, queue)) counts.count_queued(!on_route);
}

void Leases::give_up(LeaseId id, bool timed_out) {
  LeaseState before{};
  if (!update(id, before,
              [](LeaseState& state) { return std::exchange(state.phase, Phase::free) == Phase::waiting; })) {
    return;
  }
  const Lease& lease = table_.leases[id.slot];
  counts_of(lease).give_up(age_ms(lease), before.has(LeaseState::kQueued), timed_out);
  free_slot(id.slot);
}

[[gnu::flatten]] void Leases::grant(LeaseId id, uint64_t cookie, Receipt previous) {
  Lease& lease = table_.leases[id.slot];
  LeaseState before{};
  if (!update(id, before,
              [](LeaseState& state) { return std::exchange(state.phase, Phase::granted) == Phase::waiting; })) {
    return;
  }
  const Millis now = now_ms();
  counts_of(lease).grant(clamp_ms(now - lease.since_ms.get()), before.has(LeaseState::kQueued));
  lease.since_ms.set(now);
  lease.cookie.set(cookie);
  const bool reused = previous.released_ms != 0 && previous.outcome == static_cast<uint64_t>(Outcome::reused);
  lease.was_idle_ms.set(reused ? clamp_ms(now - static_cast<Millis>(previous.released_ms)) + 1 : 0);
}

bool Leases::connecting(LeaseId id, uint32_t timeout_ms) {
  LeaseState before{};
  if (!enter(id, Phase::connecting, before)) return false;
  Lease& lease = table_.leases[id.slot];
  set_timeout(lease, Timeout::connect, timeout_ms);
  lease.was_idle_ms.set(0);
  lease.cookie.set(0);
  lease.discard_reason.set(kNoReason);
  return wants_stack(lease, before, StackNeed::notable);
}

void Leases::bind(LeaseId id, uint64_t cookie) {
  Lease& lease = table_.leases[id.slot];
  LeaseState before{};
  if (cookie == 0 || lease.cookie.get() == cookie || !update(id, before, [](LeaseState&) { return true; })) return;
  lease.cookie.set(cookie);
  const uint64_t position = table_.header.sockets_bound.add(1) - 1;
  table_.recent_sockets[position % table::kRecentSockets].set(table::routed_socket(cookie, lease.route.get()));
}

void Leases::shift(LeaseId id, Phase from, Phase to) {
  LeaseState before{};
  update(id, before, [from, to](LeaseState& state) { return std::exchange(state.phase, to) == from; });
}

void Leases::handshaking(LeaseId id) { shift(id, Phase::connecting, Phase::handshake); }

void Leases::connected(LeaseId id) {
  LeaseState before{};
  enter(id, Phase::granted, before);
}

[[gnu::flatten]] void Leases::sending(LeaseId id, uint32_t read_timeout_ms) {
  LeaseState before{};
  if (!enter(id, Phase::sending, before)) return;
  Lease& lease = table_.leases[id.slot];
  set_timeout(lease, Timeout::read, read_timeout_ms);
  lease.step_ms.set(age_ms(lease));
}

[[gnu::flatten]] bool Leases::responded(LeaseId id, uint32_t status) {
  LeaseState before{};
  const auto respond = [status](LeaseState& state) {
    state.status = static_cast<uint16_t>(status);
    return std::exchange(state.phase, Phase::responded) != Phase::waiting;
  };
  if (!update(id, before, respond)) return false;
  Lease& lease = table_.leases[id.slot];
  if (before.phase != Phase::responded) {
    lease.step_ms.set(since_step(lease));
    counts_of(lease).response(lease.step_ms.get());
    route_of(lease).longest_good_idle_ms.raise(lease.was_idle_ms.get());
  }
  return status != 0 && (status < 200 || status > 299) && wants_stack(lease, before, StackNeed::suspect);
}

void Leases::failed(LeaseId id, bool timed_out) {
  LeaseState before{};
  if (!enter(id, Phase::failed, before)) return;
  Lease& lease = table_.leases[id.slot];
  if (before.phase == Phase::connecting || before.phase == Phase::handshake) {
    blame(id, timed_out ? Outcome::connect_timeout : Outcome::connect_failed);
    return;
  }
  const bool unanswered = before.phase == Phase::sending;
  // A read timeout is the slowest of responses. Leaving it out would make a struggling upstream look quick.
  if (unanswered && timed_out) counts_of(lease).response(since_step(lease));
  const bool stale =
      unanswered && !timed_out && lease.was_idle_ms.get() != 0 && since_step(lease) < kStaleFailsWithinMs;
  blame(id, stale ? Outcome::stale : Outcome::io_error);
}

void Leases::blame(LeaseId id, Outcome reason) {
  Lease& lease = table_.leases[id.slot];
  Outcome none = kNoReason;
  if (table::state_of(lease).generation == id.generation) lease.discard_reason.replace(none, reason);
}

inline void Leases::vacate(const Lease& lease, Outcome outcome, Millis now, bool stack_skipped) {
  counts_of(lease).end_hold(outcome, clamp_ms(now - lease.since_ms.get()), stack_skipped);
}

void Leases::end_orphan(LeaseId id, LeaseState state) {
  Route& route = route_of(table_.leases[id.slot]);
  if (state.has(LeaseState::kTakenBack)) route.taken_back.subtract(1);
  route.orphans.let_go(1);
  free_slot(id.slot);
}

[[gnu::flatten]] Receipt Leases::release(LeaseId id, bool reusable, Outcome reason) {
  LeaseState before{};
  if (!finish(id, before)) return {};
  Lease& lease = table_.leases[id.slot];
  if (before.has(LeaseState::kOrphaned)) {
    end_orphan(id, before);
    return {};
  }

  Route& route = route_of(lease);
  const Outcome outcome = reusable ? Outcome::reused : discard_outcome(lease, before, reason);
  const Millis now = now_ms();
  const bool answered = before.phase == Phase::responded;
  if (!reusable && before.status != 0) counts_of(lease).discard_status(before.status);
  if (const uint16_t marks = lease.marks.get(); marks != 0) counts_of(lease).returned_with(marks);
  if (outcome == Outcome::stale) route.shortest_stale_idle_ms.lower_nonzero(lease.was_idle_ms.get());

  const uint32_t response_ms = answered ? lease.step_ms.get() : kLongestReceiptResponseMs;
  Receipt receipt{.released_ms = static_cast<uint64_t>(now) & ((uint64_t{1} << 40) - 1),
                  .response_ms = std::min(response_ms, kLongestReceiptResponseMs) & kLongestReceiptResponseMs,
                  .queued = before.has(LeaseState::kQueued),
                  .outcome = static_cast<uint8_t>(outcome) & 0x1fU};
  const table::SiteId site = lease.seen.generation.get() == id.generation ? lease.seen.site.get() : 0;
  if (site != 0) {
    sample(site, receipt);
    if (reusable || outcome == Outcome::server_close)
      table_.sites[site].longest_silence_ms.raise(lease.seen.silent_ms.get());
  } else if (before.has(LeaseState::kHasStack)) {
    receipt.sample = !reusable || (route.wants_sample.get() && route.wants_sample.exchange(false));
  }
  vacate(lease, outcome, now, !before.has(LeaseState::kHasStack));
  free_slot(id.slot);
  return receipt;
}

void Leases::sample(table::SiteId id, Receipt receipt) {
  constexpr uint32_t kQuickWithoutNormMs = 100;
  table::Site& site = table_.sites[id];
  site.outcomes[receipt.outcome].add(1);
  site.queued.add(receipt.queued);
  if (receipt.response_ms < std::max(table_.routes[site.route.get()].slow_after_ms.get(), kQuickWithoutNormMs)) {
    site.quick_responses.add(1);
  }
}

void Leases::flag(LeaseId id, LeaseState::Flag flag) {
  LeaseState before{};
  update(id, before, [flag](LeaseState& state) {
    state.flags |= flag;
    return true;
  });
}

void Leases::mark(LeaseId id, uint16_t marks) {
  table::Cell<uint16_t>& known = table_.leases[id.slot].marks;
  if (phase(id) != Phase::free) known.set(known.get() | marks);
}

void Leases::hand_to(LeaseId id, uint64_t thread) {
  if (phase(id) != Phase::free) table_.leases[id.slot].thread.set(thread);
}

void Leases::stack_captured(LeaseId id, int64_t spent_ns) {
  budget_.charge(StackNeed{table_.leases[id.slot].stack_account.get()}, spent_ns);
  flag(id, LeaseState::kHasStack);
}

bool Leases::prove_leaked(LeaseId id) {
  LeaseState before{};
  const auto prove = [](LeaseState& state) {
    const bool news = state.phase != Phase::waiting && !state.has(LeaseState::kLeaked);
    state.flags |= LeaseState::kLeaked;
    return news;
  };
  if (!update(id, before, prove)) return false;
  route_of(table_.leases[id.slot]).counts[Count::leaked].add(1);
  return true;
}

bool Leases::orphan(LeaseId id, Activity activity) {
  const Lease& lease = table_.leases[id.slot];
  const bool in_use = activity == Activity::reading || activity == Activity::writing;
  bool stays = false;
  LeaseState before{};
  const auto detach = [&](LeaseState& state) {
    stays = state.has(LeaseState::kLeaked) || state.has(LeaseState::kOrphaned) || (state.in_callers_hands() && !in_use);
    if (state.phase == Phase::waiting || state.has(LeaseState::kOrphaned)) return false;
    state.flags |= LeaseState::kOrphaned;
    if (!stays) state.phase = Phase::free;
    return true;
  };
  // Once it is flagged, a late release may free the slot for reuse, so work on a copy.
  const Lease copy = lease;
  if (!update(id, before, detach)) return stays;
  if (stays) route_of(copy).orphans.add(1);
  vacate(copy, Outcome::pool_closed, now_ms());
  if (!stays) free_slot(id.slot);
  return stays;
}

void Leases::take_back(LeaseId id, Outcome how) {
  Lease& lease = table_.leases[id.slot];
  const Lease copy = lease;
  // What a command reclaims is bounded by the pool's size. A collector may give slots back all day.
  const bool stays = how == Outcome::reclaimed || route_of(copy).taken_back.get() < kMostKept;
  const auto detach = [stays](LeaseState& state) {
    if (state.phase == Phase::waiting || state.has(LeaseState::kOrphaned)) return false;
    state.flags |= LeaseState::kOrphaned | LeaseState::kTakenBack;
    if (!stays) state.phase = Phase::free;
    return true;
  };
  if (phase(id) != Phase::free) lease.discard_reason.set(how);
  if (LeaseState before{}; !update(id, before, detach)) return;
  if (stays) {
    route_of(copy).taken_back.add(1);
    route_of(copy).orphans.add(1);
  }
  vacate(copy, how, now_ms());
  if (!stays) free_slot(id.slot);
}

void Leases::write_off(LeaseId id) {
  LeaseState before{};
  if (!finish(id, before)) return;
  if (before.has(LeaseState::kOrphaned)) return end_orphan(id, before);
  vacate(table_.leases[id.slot], Outcome::discarded, now_ms());
  free_slot(id.slot);
}

}  // namespace leasewatch::shim
