#include "shim/recorder/worth.h"

namespace leasewatch::shim {
namespace {

// No finding looks further back.
constexpr Millis kDormantAfterMs = 600'000;
constexpr uint64_t kSteadyCalls = 16;

bool has_had_trouble(const table::Route& route) {
  constexpr std::array kTroubles{Count::queued, Count::wait_timeouts, Count::leaked, Count::closed_pool_calls,
                                 Count::connect_errors};
  return std::ranges::any_of(kTroubles, [&](Count count) { return route.counts[count].get() != 0; });
}

bool has_discarded(const table::Route& route) {
  return std::any_of(&route.counts[Outcome::reused] + 1, route.counts.data() + route.counts.size(),
                     [](const table::Cell<uint64_t>& count) { return count.get() != 0; });
}

Worth worth_of(const TableView& table, const table::Route& route, uint64_t calls, Millis now) {
  const table::Occupancy occupancy = table::occupancy_of(route);
  const bool has_leases = occupancy.leased != 0 || occupancy.waiting != 0 || route.orphans.get() != 0;
  if (route.id.get() == 0 || has_leases || route.connects.under_way.get() != 0) return Worth::in_use;
  if (route.lost_by_library.get() != 0) return Worth::troubled;
  if (calls == route.calls_at_tick.get() && now - route.active_ms.get() >= kDormantAfterMs) return Worth::dormant;
  if (has_had_trouble(route)) return Worth::troubled;
  if (table.pools[route.pool.get()].state.get() != table::PoolState::open) return Worth::ended;
  if (calls >= kSteadyCalls) return Worth::steady;
  return has_discarded(route) ? Worth::wasteful : Worth::little_used;
}

}  // namespace

Standing standing_of(const TableView& table, const table::Route& route, Millis now) {
  const uint64_t calls = table::calls_of(route);
  // The id is there so that a slot's next route does not pass for this one.
  return {worth_of(table, route, calls, now), route.active_ms.get(), calls + (uint64_t{route.id.get()} << 32)};
}

void Shortlist::offer(const Entry& entry) {
  if (count_ == kLength && !(entry < entries_.front())) return;
  entries_[count_++] = entry;
  std::push_heap(entries_.begin(), entries_.begin() + count_);
  if (count_ > kLength) std::pop_heap(entries_.begin(), entries_.begin() + count_--);
}

void Shortlist::put_in_order() {
  std::sort_heap(entries_.begin(), entries_.begin() + count_);
  while (count_ > kFewest && entries_[count_ - 1].standing.worth > entries_[kFewest - 1].standing.worth) --count_;
  std::reverse(entries_.begin(), entries_.begin() + count_);
}

}  // namespace leasewatch::shim
