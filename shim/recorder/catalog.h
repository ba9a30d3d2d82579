#pragma once

#include "shim/recorder/descriptions.h"

namespace leasewatch::shim {

// The table's pools, routes and sites. These calls are off the hot path: an adapter keeps the ids that they return.
// Every id, 0 included, is safe to pass on: what is recorded under 0 is never read.
class Catalog {
 public:
  // More live pools than this from one stack share a record, so that a pool per request cannot fill the table.
  static constexpr uint32_t kPoolsPerStack = 256;
  // The routes past this are kept for each pool's "other".
  static constexpr uint32_t kNamedRoutes = table::kMaxRoutes - table::kMaxPools / 4;

  Catalog(table::Table& table, StackStore& stacks, Descriptions& descriptions);

  table::PoolId open_pool(std::string_view client, table::AdapterId adapter, table::StackId made_at,
                          bool seen_from_start = true);
  void close_pool(table::PoolId pool, table::StackId closed_at);
  // The pool's object no longer exists. Orphan its leases first.
  void forget_pool(table::PoolId pool);

  // `address` and `label` may be raw: only what safe_route_name() keeps of them is stored. `key` tells apart routes
  // that the client keeps apart but that read the same.
  table::RouteId route(table::PoolId pool, std::string_view address, uint32_t key = 0, std::string_view label = {});
  // False once the route's record has gone to another. Ask for the route again then, and set its limits.
  bool is_current(table::RouteId route) const { return route != 0; }
  void set_limits(table::RouteId route, uint32_t route_limit, uint32_t pool_limit, bool default_limit = false);

  table::SiteId site(table::RouteId route, table::StackId stack);

  void add_unseen(std::string_view client, std::string_view reason);
  void remove_unseen(std::string_view client);
  void add_library(std::string_view prefix) { descriptions_.add_library(prefix); }

 private:
  table::RouteId find_route(table::PoolId pool, table::TextId name, uint32_t key) const;
  table::RouteId add_route(table::PoolId pool, table::TextId name, uint32_t key);

  table::Table& table_;
  StackStore& stacks_;
  Descriptions& descriptions_;
  const table::TextId other_;
  Mutex mutex_;
  ZeroedArray<table::RouteId, table::kMaxPools> newest_route_;
  ZeroedArray<table::RouteId, table::kMaxRoutes> next_route_;
  ZeroedArray<table::SiteId, table::kMaxRoutes> first_site_;
  ZeroedArray<table::SiteId, table::kMaxSites> next_site_;
};

}  // namespace leasewatch::shim
