#pragma once

#include "shim/recorder/pool_book.h"
#include "shim/recorder/stack_store.h"

namespace leasewatch::shim {

// The table's pools, routes and sites. These calls are off the hot path: an adapter keeps the ids that they return.
// Every id, 0 included, is safe to pass on: what is recorded under 0 is never read. Quiet records are reused, so a
// RouteId can go stale. A PoolId is good until forget_pool().
class Catalog {
 public:
  Catalog(TableView& table, StackStore& stacks);

  table::PoolId open_pool(std::string_view client, table::AdapterId adapter, table::StackId made_at,
                          bool seen_from_start = true);
  void close_pool(table::PoolId pool, table::StackId closed_at);
  // The pool's object no longer exists. Orphan its leases first.
  void forget_pool(table::PoolId pool);
  // As if it had never been opened, for a pool that lives on and may be counted afresh. End its leases first.
  void erase_pool(table::PoolId pool);

  // `address` and `label` may be raw: only what safe_route_name() keeps of them is stored. `key` tells apart routes
  // that the client keeps apart but that read the same.
  table::RouteId route(table::PoolId pool, std::string_view address, uint32_t key = 0, std::string_view label = {});
  // False once the route's record has gone to another. Ask for the route again then, and set its limits.
  bool is_current(table::RouteId route) const { return table_.is_current(route); }
  // Runs `change` on the record if it is still the route's, and keeps it so meanwhile.
  void if_current(table::RouteId route, auto change) {
    const std::lock_guard lock(mutex_);
    if (is_current(route)) change(table_.routes[route]);
  }
  void set_limits(table::RouteId route, uint32_t route_limit, uint32_t pool_limit, bool default_limit = false);

  table::SiteId site(table::RouteId route, table::StackId stack);

  void add_unseen(std::string_view client, std::string_view reason);
  void remove_unseen(std::string_view client);

 private:
  TableView& table_;
  StackStore& stacks_;
  Mutex mutex_;
  RouteBook routes_;
  PoolBook pools_;
};

}  // namespace leasewatch::shim
