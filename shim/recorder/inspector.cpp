#include "shim/recorder/inspector.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "shim/recorder/safe_names.h"

namespace leasewatch::shim {
namespace {

using table::Lease;
using table::LeaseState;

// A lease that lost its pool is evidence for this long, and then makes room.
constexpr uint32_t kKeepOrphansMs = 600'000;
// Unused for this long with no stack, a lease makes its route capture more of them.
constexpr uint32_t kLooksLostAfterMs = 500;
// Naming a stack costs far more than capturing it, so ordinary leases are left to end unnamed.
constexpr uint32_t kDescribeAfterMs = 500;

void add_saturating(table::Cell<uint32_t>& total, uint32_t ms) { total.set(clamp_ms(Millis{total.get()} + ms)); }

LeaseId id_of(uint32_t slot, LeaseState state) { return {slot, state.generation & 0x7fff'ffff}; }

constexpr auto kByThreadAndPool = [](const auto& a, const auto& b) {
  return std::tie(a.thread, a.pool) < std::tie(b.thread, b.pool);
};

}  // namespace

Inspector::Inspector(TableView& table, Catalog& catalog, Leases& leases, bool keep_orphans)
    : table_(table), catalog_(catalog), leases_(leases), keep_orphans_(keep_orphans) {}

Inspector::Memory* Inspector::memory_of(LeaseId id) {
  Lease& lease = table_.leases[id.slot];
  const LeaseState state = table::state_of(lease);
  if (state.generation != id.generation || state.phase == Phase::free) return nullptr;
  if (lease.seen.generation.get() != id.generation) {
    lease.seen = {};
    lease.seen.generation.publish(id.generation);
    memories_[id.slot] = {};
  }
  return &memories_[id.slot];
}

Inspector::Tally& Inspector::tally_of(table::RouteId route) {
  Tally& tally = tallies_[route % table::kMaxRoutes];
  if (tally.route != route) (tally = {}).route = route;
  return tally;
}

Inspector::Request Inspector::observe(LeaseId id, Activity activity, uint64_t progress, Consumed consumed) {
  Memory* memory = memory_of(id);
  if (memory == nullptr) return Request::forget;
  Lease& lease = table_.leases[id.slot];
  const LeaseState state = table::state_of(lease);
  if (std::exchange(memory->progress, progress) != progress) memory->moved = true;
  memory->observed = true;
  lease.seen.activity.set(activity);
  if (consumed != Consumed::unknown) lease.seen.consumed.set(consumed);

  if (memory->described || !state.has(LeaseState::kHasStack)) return Request::nothing;
  const bool contended =
      table::occupancy_of(table_.routes[lease.route.get()]).waiting != 0 || table_.is_contended(lease.route.get());
  const bool telling =
      describes_all_ || contended || state.has(LeaseState::kLeaked) || state.has(LeaseState::kOrphaned);
  return telling || lease.seen.held_ms.get() >= kDescribeAfterMs ? Request::describe : Request::nothing;
}

void Inspector::describe(LeaseId id, table::StackId stack, std::string_view thread_name) {
  Memory* memory = memory_of(id);
  if (memory == nullptr) return;
  memory->described = true;
  Lease& lease = table_.leases[id.slot];
  const SafeName safe = safe_thread_name(thread_name);
  thread_name = safe.text();
  for (size_t i = 0; i < std::min(thread_name.size(), lease.seen.thread_name.size()); ++i) {
    lease.seen.thread_name[i].set(thread_name[i]);
  }
  lease.seen.site.set(catalog_.site(lease.route.get(), stack));
  lease.seen.stack.publish(stack);
}

void Inspector::sample(table::RouteId route, Receipt receipt, table::StackId stack) {
  leases_.sample(catalog_.site(route, stack), receipt);
}

void Inspector::idle_connection(table::RouteId route, uint64_t cookie) {
  if (!table_.is_current(route)) return;
  ++tally_of(route).next_idle;
  if (cookie != 0 && idle_sockets_ < table::kMaxIdleSockets) {
    table_.idle_sockets[idle_sockets_++].set(table::routed_socket(cookie, route));
  }
}

void Inspector::lost_by_library(table::RouteId route) {
  if (table_.is_current(route)) ++tally_of(route).next_lost_by_library;
}

uint32_t Inspector::collect_thread_waits() {
  uint32_t count = 0;
  for (uint32_t slot = 1, used = table_.header.leases.acquire(); slot < used; ++slot) {
    const Lease& lease = table_.leases[slot];
    const LeaseState state = table::state_of(lease);
    if (state.phase != Phase::waiting || lease.seen.generation.get() != state.generation) continue;
    if (lease.seen.stack.get() == 0 || lease.thread.get() == 0) continue;
    thread_waits_[count++] = {lease.thread.get(), table_.routes[lease.route.get()].pool.get(), lease.seen.stack.get()};
  }
  std::sort(&thread_waits_[0], &thread_waits_[count], kByThreadAndPool);
  return count;
}

void Inspector::age(uint32_t slot, LeaseState state, uint32_t ran_ms, uint32_t thread_waits) {
  Lease& lease = table_.leases[slot];
  table::Observation& seen = lease.seen;
  Memory& memory = memories_[slot];
  const Phase last_phase = std::exchange(memory.phase, state.phase);
  const bool moved = std::exchange(memory.moved, false) || last_phase != state.phase;
  // An adapter that could not look, for want of heap perhaps, has seen nothing stand still.
  if (!std::exchange(memory.observed, false)) ran_ms = 0;
  memory.still = !moved && seen.activity.get() == Activity::idle;
  if (last_phase == Phase::free || (last_phase == Phase::waiting && moved)) {
    seen.held_ms.set(0);
  } else {
    // A request that starts late is not a long call or a stalled connect for the time that it lay unused.
    const bool starts = last_phase == Phase::granted && state.phase != Phase::granted;
    seen.held_ms.set(clamp_ms(Millis{seen.held_ms.get()} + ran_ms - (starts ? seen.idle_ms.get() : 0)));
  }

  if (!moved) {
    add_saturating(seen.silent_ms, ran_ms);
  } else {
    const bool data_came = state.phase == Phase::responded && last_phase != Phase::waiting;
    if (data_came) table_.sites[seen.site.get()].longest_silence_ms.raise(seen.silent_ms.get());
    seen.silent_ms.set(0);
  }
  seen.phase.publish(state.phase);

  if (!memory.still || !state.in_callers_hands()) {
    seen.idle_ms.set(0);
    seen.thread_waited_ms.set(0);
    return;
  }
  const ThreadWait own{lease.thread.get(), table_.routes[lease.route.get()].pool.get(), 0};
  const ThreadWait* wait = std::lower_bound(&thread_waits_[0], &thread_waits_[thread_waits], own, kByThreadAndPool);
  if (wait != &thread_waits_[thread_waits] && !kByThreadAndPool(own, *wait)) {
    seen.thread_waited_at.set(wait->stack);
    add_saturating(seen.thread_waited_ms, ran_ms);
  }
  add_saturating(seen.idle_ms, ran_ms);
}

void Inspector::tally(const Lease& lease, LeaseState state) {
  Tally& route = tally_of(lease.route.get());
  for (size_t step = 0; step < kAgeSteps.size() && lease.seen.held_ms.get() >= kAgeSteps[step]; ++step) {
    ++route.older_than[step];
  }
  // A database connection is never known to be idle, only to be silent.
  const bool unknown = state.in_callers_hands() && lease.seen.activity.get() == Activity::unknown;
  const uint32_t unused_ms = unknown ? lease.seen.silent_ms.get() : lease.seen.idle_ms.get();
  const bool looks_lost = state.has(LeaseState::kLeaked) || unused_ms >= kLooksLostAfterMs;
  if (looks_lost && lease.since_ms.get() >= route.newest_lost_ms) {
    route.newest_lost_ms = lease.since_ms.get();
    route.newest_lost_lacks_stack = !state.has(LeaseState::kHasStack);
  }
}

void Inspector::note_contention(const Lease& waiter, LeaseState state, Millis now) {
  if (!state.has(LeaseState::kQueued) && waiter.seen.held_ms.get() < kWaitingAfterMs) return;
  table::Route& route = table_.routes[waiter.route.get()];
  route.contended_ms.set(now);
  if (RouteCounts(table_, waiter.route.get()).pool_is_full()) table_.pools[route.pool.get()].contended_ms.set(now);
}

void Inspector::sweep(Millis now, Millis ran_ms) {
  const uint32_t routes = table_.header.routes.acquire();
  for (uint32_t slot = 1; slot < routes; ++slot) {
    table::Route& route = table_.routes[slot];
    const Tally tally = std::exchange(tallies_[slot], {});
    const bool is_own = tally.route == route.id.get();
    route.idle.set(is_own ? tally.next_idle : 0);
    route.lost_by_library.set(is_own ? tally.next_lost_by_library : 0);
  }
  table_.header.idle_sockets.publish(std::exchange(idle_sockets_, 0));

  const uint32_t thread_waits = collect_thread_waits();
  for (uint32_t slot = 1, used = table_.header.leases.acquire(); slot < used; ++slot) {
    const LeaseState state = table::state_of(table_.leases[slot]);
    Memory* memory = memory_of(id_of(slot, state));
    if (memory == nullptr) continue;
    age(slot, state, clamp_ms(ran_ms), thread_waits);
    if (state.has(LeaseState::kOrphaned)) {
      memory->orphaned_ms += clamp_ms(ran_ms);
      if (!keep_orphans_ && memory->orphaned_ms > kKeepOrphansMs) leases_.write_off(id_of(slot, state));
    } else if (state.phase != Phase::waiting) {
      tally(table_.leases[slot], state);
    } else {
      if (!state.has(LeaseState::kQueued)) leases_.check_queued(id_of(slot, state));
      note_contention(table_.leases[slot], state, now);
    }
  }
  for (uint32_t slot = 1; slot < routes; ++slot) {
    table_.routes[slot].wants_stacks.set(tallies_[slot].newest_lost_lacks_stack);
  }
}

void Inspector::mark_ended_idle() {
  for (uint32_t slot = 1, used = table_.header.leases.acquire(); slot < used; ++slot) {
    const LeaseState state = table::state_of(table_.leases[slot]);
    const Memory* memory = memory_of(id_of(slot, state));
    if (memory != nullptr && memory->still && state.in_callers_hands()) {
      leases_.flag(id_of(slot, state), LeaseState::kEndedIdle);
    }
  }
}

}  // namespace leasewatch::shim
