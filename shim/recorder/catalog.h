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

  // `name` is scheme, host and port, and whatever else the client keys routes by. It must hold no path or credential.
  table::RouteId route(table::PoolId pool, std::string_view name, uint32_t key = 0);
  void set_limits(table::RouteId route, uint32_t route_limit, uint32_t pool_limit, bool default_limit = false);

  table::SiteId site(table::RouteId route, table::StackId stack);

  void add_unseen(std::string_view client, std::string_view reason);
  void add_library(std::string_view prefix) { descriptions_.add_library(prefix); }

 private:
  table::RouteId find_route(table::PoolId pool, table::TextId name, uint32_t key) const;
  table::RouteId add_route(table::PoolId pool, table::TextId name, uint32_t key);

  table::Table& table_;
  StackStore& stacks_;
  Descriptions& descriptions_;
  const table::TextId other_;
  Mutex mutex_;
  Untouched<table::RouteId, table::kMaxPools> newest_route_;
  Untouched<table::RouteId, table::kMaxRoutes> next_route_;
  Untouched<table::SiteId, table::kMaxRoutes> first_site_;
  Untouched<table::SiteId, table::kMaxSites> next_site_;
};

}  // namespace leasewatch::shim
