#pragma once

#include <algorithm>
#include <optional>

#include "shim/recorder/table_view.h"

namespace leasewatch::shim {

// What each step of a lease adds to its route's counters. A locked instruction is most of a step's cost, so the usual
// steps take as few as they can.
class RouteCounts {
 public:
  RouteCounts(TableView& table, table::RouteId id) : table_(table), id_(id), route_(table.routes[id]) {}

  table::Route& route() const { return route_; }

  // Counts a waiter in, which keeps the record from being reused. Nothing if it has been already.
  std::optional<table::Occupancy> join() {
    if (!table::is_generation_of(id_, route_.occupancy.get())) return std::nullopt;
    const uint64_t word = route_.occupancy.add(table::kOneWaiting);
    if (table::is_generation_of(id_, word)) return table::occupancy_in(word);
    leave();
    return std::nullopt;
  }
  void leave() { route_.occupancy.let_go(table::kOneWaiting); }

  // True if the caller finds no free slot.
  bool start_wait(table::Occupancy occupancy, uint32_t pool_demand) {
    const uint32_t demand = occupancy.leased + occupancy.waiting;
    route_.peak_demand.raise(demand);
    const uint32_t limit = route_.limit.get();
    const table::Pool& own_pool = pool();
    const uint32_t pool_limit = own_pool.limit.get();
    const bool total_full =
        pool_limit != 0 && (pool_demand > pool_limit || leased_from(own_pool, occupancy.leased) >= pool_limit);
    const bool queued = total_full || (limit != 0 && demand > limit);
    // Waiters that are yet to be granted fill the route too.
    const uint32_t taken = pool_demand != 0 ? std::min(demand - 1, pool_limit) : occupancy.leased;
    if (queued) count_queued(total_full && (limit == 0 || taken < limit));
    return queued;
  }

  bool route_is_full() { return route_.limit.get() != 0 && table::occupancy_of(route_).leased >= route_.limit.get(); }
  bool pool_is_full() {
    const uint32_t limit = pool().limit.get();
    return limit != 0 && leased_from(pool(), table::occupancy_of(route_).leased) >= limit;
  }

  void count_queued(bool on_total) {
    route_.counts[Count::queued].add(1);
    if (on_total) route_.counts[Count::queued_on_total].add(1);
  }

  void give_up(uint32_t waited_ms, bool queued, bool timed_out) {
    add_to_histogram(route_.waits, waited_ms);
    add_waited(waited_ms, queued);
    route_.counts[timed_out ? Count::wait_timeouts : Count::wait_failures].add(1);
    leave();
  }

  void grant(uint32_t waited_ms, bool queued) {
    const auto occupancy = route_.occupancy.add(table::kOneLeased - table::kOneWaiting);
    route_.peak_leased.raise(table::occupancy_in(occupancy).leased);
    if (pool().first_route.get() != id_) pool().leased_on_later_routes.add(1);
    if (waited_ms <= kBucketBounds.front()) {
      route_.quick_grants.add(1);
    } else {
      add_to_histogram(route_.waits, waited_ms);
      route_.counts[Count::grants].add(1);
    }
    add_waited(waited_ms, queued);
  }

  void response(uint32_t response_ms) {
    route_.counts[Count::responses].add(1);
    add_ms(Count::response_ms, response_ms);
    const uint32_t slow_after = route_.slow_after_ms.get();
    if (slow_after != 0 && response_ms >= slow_after) route_.counts[Count::slow_responses].add(1);
  }

  // The record may be reused from here on, so this comes after all else that a lease writes to it.
  void end_hold(Outcome outcome, uint32_t held_ms, bool stack_skipped) {
    if (pool().first_route.get() != id_) pool().leased_on_later_routes.subtract(1);
    add_ms(Count::hold_ms, held_ms);
    if (stack_skipped && outcome == Outcome::reused && held_ms <= kBucketBounds.front()) {
      route_.quick_reuses.add(1);
    } else {
      route_.counts[outcome].add(1);
      add_to_histogram(route_.holds, held_ms);
      if (stack_skipped) route_.stacks_skipped.add(1);
    }
    route_.occupancy.let_go(table::kOneLeased);
  }

  void returned_with(uint16_t marks) {
    for (size_t mark = 0; mark < kMarkSlots; ++mark) {
      if ((marks >> mark & 1) != 0) route_.returned_with[mark].add(1);
    }
  }

  void discard_status(uint32_t status) {
    for (table::StatusCount& entry : route_.discard_statuses) {
      uint32_t seen = 0;
      if (entry.status.replace(seen, status) || seen == status) {
        entry.count.add(1);
        return;
      }
    }
  }

 private:
  table::Pool& pool() { return table_.pools[route_.pool.get()]; }

  uint32_t leased_from(const table::Pool& own_pool, uint32_t leased_here) const {
    const table::RouteId first = own_pool.first_route.get();
    const uint32_t on_first = first == id_ ? leased_here : table::occupancy_of(table_.routes[first]).leased;
    return on_first + own_pool.leased_on_later_routes.get();
  }

  void add_ms(Count total, uint32_t ms) {
    if (ms != 0) route_.counts[total].add(ms);
  }

  void add_waited(uint32_t ms, bool queued) {
    add_ms(Count::wait_ms, ms);
    if (queued) add_ms(Count::queued_ms, ms);
  }

  static void add_to_histogram(std::array<table::Cell<uint64_t>, kBuckets>& buckets, uint32_t ms) {
    size_t bucket = 0;
    while (bucket < kBucketBounds.size() && ms > kBucketBounds[bucket]) ++bucket;
    buckets[bucket].add(1);
  }

  TableView& table_;
  const table::RouteId id_;
  table::Route& route_;
};

}  // namespace leasewatch::shim
