#pragma once

#include "shim/recorder/route_book.h"

namespace leasewatch::shim {

// The records of pools, and of the stacks that make them. Call it under the catalog's lock.
//
// A PoolId is its maker and a serial number, which is enough to give the pool a record again after it has lost one.
class PoolBook {
 public:
  // A new pool takes over the record of one from the same stack that is gone, counters and all. Closed pools may still
  // be called, so it takes one of theirs only when that stack has this many.
  static constexpr uint32_t kClosedKept = 32;

  PoolBook(TableView& table, RouteBook& routes);

  table::PoolId open(table::TextId client, table::AdapterId adapter, table::StackId made_at, bool seen_from_start);
  void close(table::PoolId pool, table::StackId closed_at);
  void forget(table::PoolId pool);
  void erase(table::PoolId pool);
  // 0 if it has none, and every record is in use.
  table::PoolRecordId record_of(table::PoolId pool);

 private:
  struct MakerMemory {
    table::PoolId last_id;
    uint32_t ended_records;
    bool incomplete;
  };

  table::MakerId maker_of(table::TextId client, table::AdapterId adapter, table::StackId made_at, bool seen_from_start);
  table::PoolId next_id(table::MakerId maker);
  uint32_t slot_to_inherit(table::MakerId maker) const;
  Standing standing(uint32_t slot, Millis now) const;
  uint32_t free_slot();
  uint32_t add_record(table::PoolId pool);
  void vacate(uint32_t slot);
  void assign(uint32_t slot, table::PoolId pool);
  void end(table::Pool& record, table::PoolState state);

  TableView& table_;
  RouteBook& routes_;
  SlotIndex<table::kMaxMakers> makers_;
  SlotIndex<table::kMaxPools> index_;
  Shortlist shortlist_;
  ZeroedArray<MakerMemory, table::kMaxMakers> memories_;
  ZeroedArray<table::PoolId, table::kMaxPools> owners_;
};

}  // namespace leasewatch::shim
