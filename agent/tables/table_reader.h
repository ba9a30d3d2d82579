#pragma once

#include <optional>
#include <set>

#include "agent/snapshot/snapshot.h"
#include "agent/tables/stack_reader.h"

namespace leasewatch {

// Turns a table into snapshots. The table may change as it is read, or be forged: every index is checked, every value
// is read once, and the work is bounded by the table's fixed size.
class TableReader {
 public:
  explicit TableReader(const table::Table& table, const std::vector<std::string>& libraries = {},
                       NativeNames* names = nullptr);

  // A route that has never had trouble needs its history only for a timeline, and reading it is most of the work.
  enum class Histories : uint8_t { troubled, all };

  // Leaves the process's identity (key, pid, labels, exited) to the caller. Nothing while native frames are still
  // being named.
  std::optional<Process> read(Histories histories = Histories::all);

 private:
  // By slot; null where there is no such route.
  using RouteIndex = std::vector<Route*>;

  struct PoolEntry {
    table::PoolRecordId id = 0;
    size_t position = 0;  // in the snapshot
    bool complete = false;
  };

  std::vector<PoolEntry> read_pools(Process& process);
  RouteIndex read_routes(Process& process, const std::vector<PoolEntry>& pools, Histories histories);
  Pool read_pool(const table::Pool& source, table::MakerId maker);
  Route read_route(table::RouteId id, bool pool_complete, bool with_history, uint32_t interval) const;
  void read_leases(const RouteIndex& routes, Millis now);
  void read_observation(const table::Observation& seen, Lease& lease);
  Busy read_busy(const table::Busy& source);
  void read_looks(const RouteIndex& routes, uint32_t interval);
  void read_sites(const RouteIndex& routes);
  void read_sockets(const RouteIndex& routes);

  const table::Table& table_;
  StackReader stacks_;
  std::set<table::PoolRecordId> troubled_pools_;
  std::optional<uint64_t> sockets_read_;
  bool sockets_were_new_ = false;
  uint64_t sockets_missed_ = 0;
};

}  // namespace leasewatch
