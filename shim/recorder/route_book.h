#pragma once

#include "shim/recorder/slot_index.h"
#include "shim/recorder/worth.h"

namespace leasewatch::shim {

// The records of routes and of their sites. Call it under the catalog's lock. A pool here is a pool's record.
class RouteBook {
 public:
  // Up to this many routes, none is given up. Past it, those of least worth go first.
  static constexpr uint32_t kAlwaysKept = 1024;

  explicit RouteBook(TableView& table);

  // 0 if every record is in use.
  table::RouteId find_or_add(table::PoolRecordId pool, std::string_view name, uint32_t key);
  table::SiteId site(table::RouteId route, table::StackId stack);

  // That of its most valuable route.
  Standing standing_of_routes(table::PoolRecordId pool, Millis now) const;
  // False if one of them has just come into use.
  bool retire_routes(table::PoolRecordId pool);
  // What they counted is added to no sum.
  void erase_routes(table::PoolRecordId pool);

 private:
  struct Links {
    uint16_t newer;  // in its pool
    uint16_t older;
    uint16_t first_site;
  };

  uint32_t free_slot();
  bool retire_one(Worth most, table::RouteId except = 0);
  bool retire(uint32_t slot);
  void vacate(uint32_t slot);
  table::SiteId free_site(table::RouteId for_route);

  TableView& table_;
  SlotIndex<table::kMaxRoutes> index_;
  FreeSlots<table::kMaxRoutes> free_;
  FreeSlots<table::kMaxSites> free_sites_;
  Shortlist shortlist_;
  ZeroedArray<uint16_t, table::kMaxPools> newest_;
  ZeroedArray<Links, table::kMaxRoutes> links_;
  ZeroedArray<uint16_t, table::kMaxSites> next_site_;
};

}  // namespace leasewatch::shim
