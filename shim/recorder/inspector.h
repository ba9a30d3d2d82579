#pragma once

#include "shim/recorder/catalog.h"
#include "shim/recorder/leases.h"

namespace leasewatch::shim {

// Examines open leases from the side, so that reads and writes cost nothing. Only the ticker calls it: on each tick
// the adapters report what they see, and sweep() then works out for how long each lease has stood still.
class Inspector {
 public:
  // What observe() asks of the adapter.
  enum class Request : uint8_t {
    nothing,
    describe,  // name the lease's stack and thread now
    forget,    // the lease is over
  };

  Inspector(TableView& table, Catalog& catalog, Leases& leases, bool keep_orphans);

  // `progress` is any number that changes whenever the holder moves data.
  Request observe(LeaseId id, Activity activity, uint64_t progress, Consumed consumed = Consumed::unknown);
  void describe(LeaseId id, table::StackId stack, std::string_view thread_name);
  void sample(table::RouteId route, Receipt receipt, table::StackId stack);
  void idle_connection(table::RouteId route, uint64_t cookie);
  // A slot that the pool counts as leased and gave to nobody.
  void lost_by_library(table::RouteId route);

  void sweep(Millis now, Millis ran_ms);
  // The process is ending, so every lease that has a stack is worth describing.
  void describe_all() { describes_all_ = true; }
  // The process is ending: whatever stood still in its caller's hands over the last sweep is lost.
  void mark_ended_idle();

  using AgeCounts = std::array<uint16_t, kAgeSteps.size()>;
  const AgeCounts& holders_older_than(table::RouteId route) { return tally_of(route).older_than; }

 private:
  struct Memory {
    uint64_t progress;
    uint32_t orphaned_ms;
    Phase phase;
    bool observed;  // since the last sweep
    bool moved;
    bool still;  // over the last sweep
    bool described;
  };

  struct Tally {
    table::RouteId route;
    AgeCounts older_than;
    uint32_t next_idle;
    uint32_t next_lost_by_library;
    Millis newest_lost_ms;
    bool newest_lost_lacks_stack;
  };

  struct ThreadWait {
    uint64_t thread;
    table::PoolRecordId pool;
    table::StackId stack;
  };

  Tally& tally_of(table::RouteId route);
  Memory* memory_of(LeaseId id);
  uint32_t collect_thread_waits();
  void age(uint32_t slot, table::LeaseState state, uint32_t ran_ms, uint32_t thread_waits);
  void note_contention(const table::Lease& waiter, table::LeaseState state, Millis now);
  void tally(const table::Lease& lease, table::LeaseState state);

  TableView& table_;
  Catalog& catalog_;
  Leases& leases_;
  const bool keep_orphans_;
  bool describes_all_ = false;
  uint32_t idle_sockets_ = 0;
  ZeroedArray<Memory, table::kMaxLeases> memories_;
  ZeroedArray<Tally, table::kMaxRoutes> tallies_;
  ZeroedArray<ThreadWait, table::kMaxLeases> thread_waits_;
};

}  // namespace leasewatch::shim
