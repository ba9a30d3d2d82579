#pragma once

#include "shim/recorder/route_counts.h"
#include "shim/recorder/stack_budget.h"
#include "shim/recorder/system.h"

namespace leasewatch::shim {

// One wait and the lease that follows it. The slot is 0 when the table had no room; every call then does nothing, as
// it does once the lease has ended.
struct LeaseId {
  uint32_t slot = 0;
  uint32_t generation : 31 = 0;
  uint32_t capture_stack : 1 = 0;  // from wait(): capture the stack now, and report it with stack_captured()

  explicit operator bool() const { return slot != 0; }
};

// How a lease ended. Keep it with the connection, for that connection's next grant.
struct Receipt {
  uint64_t released_ms : 40 = 0;
  uint64_t response_ms : 17 = 0;
  uint64_t queued : 1 = 0;
  uint64_t outcome : 5 = 0;
  uint64_t sample : 1 = 0;  // hand it and the lease's stack to Inspector::sample(), from the ticker
};

inline constexpr Outcome kNoReason = Outcome::reused;

// The life of a lease, for every client. These calls take no lock, allocate nothing and make no system call,
// except when more leases are open than ever before and the table grows.
// Those that return bool say whether to capture the stack now.
class Leases {
 public:
  Leases(TableView& table, StackBudget& budget);

  // `pool_demand` is for a pool that grants later: its leases and waiters, this one included. There is no slot
  // if the route is no longer current: ask the catalog for it again, and retry.
  LeaseId wait(table::RouteId route, uint32_t timeout_ms, uint64_t thread, uint32_t pool_demand = 0);
  // For a waiter that found a slot free, and has since lost it to a caller that came at the same time.
  void check_queued(LeaseId id);
  void give_up(LeaseId id, bool timed_out);
  void grant(LeaseId id, uint64_t cookie = 0, Receipt previous = {});

  bool connecting(LeaseId id, uint32_t timeout_ms);
  void bind(LeaseId id, uint64_t cookie);
  void handshaking(LeaseId id);  // only while connecting
  void connected(LeaseId id);
  void sending(LeaseId id, uint32_t read_timeout_ms);
  bool responded(LeaseId id, uint32_t status);  // 0 where the protocol has no status
  void failed(LeaseId id, bool timed_out);

  // Phase::free once the lease has ended.
  Phase phase(LeaseId id) const {
    const table::LeaseState state = table::state_of(table_.leases[id.slot]);
    return state.generation == id.generation ? state.phase : Phase::free;
  }
  // These may be another lease's, if this one has ended.
  table::RouteId route_id_of(LeaseId id) const { return table_.leases[id.slot].route.get(); }
  uint64_t thread_of(LeaseId id) const { return table_.leases[id.slot].thread.get(); }
  // Moves a holder to another phase if it is still in `from`, and counts nothing.
  void shift(LeaseId id, Phase from, Phase to);

  // Why the connection will be discarded, if it is. The first reason given stands.
  void blame(LeaseId id, Outcome reason);
  // Call it before the pool has the connection back, or the next grant may come first. A `reason` here
  // overrules any given before.
  Receipt release(LeaseId id, bool reusable, Outcome reason = kNoReason);

  void sample(table::SiteId id, Receipt receipt);
  void stack_captured(LeaseId id, int64_t spent_ns);
  void flag(LeaseId id, table::LeaseState::Flag flag);
  // A set of bit_of(Mark).
  void mark(LeaseId id, uint16_t marks);
  // A thread or task other than the one that waited now has the lease.
  void hand_to(LeaseId id, uint64_t thread);
  void count(table::RouteId route, Count what) {
    if (table_.is_current(route)) table_.routes[route].counts[what].add(1);
  }
  // A lease that the adapter has no room to follow.
  void count_unrecorded(table::RouteId route);

  // Nothing that could return the lease is left. False if it came back first.
  bool prove_leaked(LeaseId id);
  // The lease's pool is closed or gone. True if it stays on record, because its caller had it and was not using it.
  bool orphan(LeaseId id, Activity activity);
  // The slot goes back without its caller: `how` is collected, expired or reclaimed. A route's first few such leases
  // stay on record as evidence, until the inspector asks to forget them; release() must not be called for them.
  void take_back(LeaseId id, Outcome how);
  // Ends a lease whose release went unseen.
  void write_off(LeaseId id);

 private:
  template <class Change>
  bool update(LeaseId id, table::LeaseState& before, Change change);
  bool enter(LeaseId id, Phase phase, table::LeaseState& before);
  bool finish(LeaseId id, table::LeaseState& before);
  bool wants_stack(table::Lease& lease, table::LeaseState state, StackNeed need);
  void set_timeout(table::Lease& lease, Timeout which, uint32_t timeout_ms);
  void vacate(const table::Lease& lease, Outcome outcome, Millis now, bool stack_skipped = false);
  void end_orphan(LeaseId id, table::LeaseState state);
  uint32_t claim_slot();
  void free_slot(uint32_t slot);

  table::Route& route_of(const table::Lease& lease) { return table_.routes[lease.route.get()]; }
  RouteCounts counts_of(const table::Lease& lease) { return {table_, lease.route.get()}; }

  TableView& table_;
  StackBudget& budget_;
  // A stack of free slots: the top's index, and above it a count of pushes that defeats ABA.
  alignas(64) table::Cell<uint64_t> free_;
};

// The kernel's own name for a socket. Unlike a descriptor it is never reused. 0 if `fd` is no socket.
uint64_t socket_cookie(int fd);

}  // namespace leasewatch::shim
