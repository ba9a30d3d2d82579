#pragma once

#include <map>
#include <set>
#include <vector>

#include "agent/tables/found_table.h"
#include "shim/table/vocabulary.h"

namespace leasewatch {

inline constexpr std::string_view kContainerLogs = "/var/log/containers";

// Which processes to watch. With no pid and no cgroup, all of them.
struct Scope {
  std::vector<int> pids;
  std::string cgroup;                          // a directory of the cgroup file system; those below it count too
  std::string container_logs{kContainerLogs};  // where the kubelet's links name the pods
};

// Decides which processes to search for a table, and when.
class Discovery {
 public:
  // Throws Error if the kernel is too old, or if something named is missing or cannot be read.
  explicit Discovery(Scope scope);

  // The tables of the processes in scope that are not `known`. A process that has gone a long time without a table
  // is searched less often.
  std::vector<FoundTable> search(Millis now, const std::set<int>& known);

 private:
  struct Searched {
    Millis first_ms;
    Millis next_ms;
  };

  std::vector<int> candidates() const;
  bool label(FoundTable& table, bool may_wait) const;

  std::map<int, Fd> named_;  // a pidfd each, so that a reused pid is not taken for the named process
  std::string cgroup_;
  std::string container_logs_;
  std::optional<Millis> first_search_ms_;
  std::map<int, Searched> searched_;
};

}  // namespace leasewatch
