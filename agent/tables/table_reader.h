#pragma once

#include <set>

#include "agent/snapshot/snapshot.h"
#include "agent/tables/stack_reader.h"

namespace leasewatch {

// Turns a table into snapshots. The table may change as it is read, or be forged: every index is checked, every value
// is read once, and the work is bounded by the table's fixed size.
class TableReader {
 public:
  explicit TableReader(const table::Table& table, const std::vector<std::string>& libraries = {},
                       std::optional<ProcessFiles> files = {});

  // A route that has never had trouble needs its history only for a timeline, and reading it is most of the work.
  enum class Histories : uint8_t { troubled, all };

  // Leaves the process's identity (key, pid, labels, exited) to the caller.
  Process read(Histories histories = Histories::all);

  StackReader& stacks() { return stacks_; }

 private:
  // By RouteId; null where there is no such route.
  using RouteIndex = std::vector<Route*>;

  RouteIndex read_pools_and_routes(Process& process, Histories histories);
  Route read_route(table::RouteId id, bool pool_complete, Histories histories) const;
  void read_leases(const RouteIndex& routes, Millis now);
  void read_observation(const table::Observation& seen, Lease& lease);
  Busy read_busy(const table::Busy& source);
  void read_looks(const RouteIndex& routes, uint32_t interval);
  void read_sites(const RouteIndex& routes);
  void read_sockets(const RouteIndex& routes);

  const table::Table& table_;
  StackReader stacks_;
  std::set<table::PoolId> troubled_pools_;
  std::optional<uint64_t> sockets_read_;
  bool sockets_were_new_ = false;
  uint64_t sockets_missed_ = 0;
};

}  // namespace leasewatch
