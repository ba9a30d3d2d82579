#pragma once

#include "shim/recorder/inspector.h"
#include "shim/recorder/norm.h"

namespace leasewatch::shim {

// Keeps each route's recent history and its norms for responses and holds, so that one read of the table can tell what
// changed and when. Only the ticker calls it.
class Historian {
 public:
  Historian(TableView& table, Catalog& catalog, Inspector& inspector, const StackBudget& budget);

  // `paused`: the process stood still since the last call. Returns the leases a second of the busiest route.
  int64_t record(Millis now, Millis ran_ms, bool paused);

 private:
  using Counts = Counters<uint64_t>;

  struct Memory {
    table::RouteId route;
    Counts recorded;
    Norm responses;
    Norm holds;
    uint32_t sampled_in;
    int64_t leases_per_second;  // over about the last second
  };

  struct Tick {
    Millis now;
    Millis ran_ms;
    uint32_t interval;
    bool paused;
  };

  table::Interval& open_interval(table::RouteId id, uint32_t number);
  void add_to_minute(table::RouteId id, uint32_t number, const Counts& news);
  void record_route(table::RouteId id, const Counts& news, const Tick& tick);
  void update_pace(table::RouteId id, uint64_t grants, Millis ran_ms);
  void update_norms(table::RouteId id, const Counts& news, const Tick& tick);

  TableView& table_;
  Catalog& catalog_;
  Inspector& inspector_;
  const StackBudget& budget_;
  Millis ran_ms_ = 0;
  GrowingArray<Memory, table::kMaxRoutes> memories_;
};

}  // namespace leasewatch::shim
