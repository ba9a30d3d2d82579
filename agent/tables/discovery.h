#pragma once

#include <functional>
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

// What one search is for.
struct Wanted {
  std::set<int> known;   // need no search
  std::set<int> urgent;  // are searched even if their turn has not come
  // Is shown each process with no table that was named, is in the cgroup or is preloaded, and says whether to take it.
  // It may be empty. The flag is false if the process has no socket of any kind.
  std::function<bool(const FoundTable&, bool has_sockets)> for_its_sockets;
  std::function<void(FoundTable)> take;
};

// Decides which processes to search for a table, and when.
class Discovery {
 public:
  // Throws Error if the kernel is too old, or if something named is missing or cannot be read.
  explicit Discovery(Scope scope);

  // A process that has gone a long time without a table is searched less often.
  void search(Millis now, const Wanted& wanted);

 private:
  struct Searched {
    Millis first_ms;
    Millis next_ms;
    std::optional<bool> maps_shim;
  };

  bool is_scoped() const { return !named_.empty() || !cgroup_.empty(); }
  std::vector<int> candidates(const std::set<int>& known) const;
  std::optional<FoundTable> without_table(int pid, bool has_sockets, Searched& searched, const Wanted& wanted) const;
  bool label(FoundTable& table, bool may_wait) const;

  std::map<int, std::string> named_;  // with start times, so that a reused pid is not taken for the named process
  std::string cgroup_;
  std::string container_logs_;
  std::optional<Millis> first_search_ms_;
  std::map<int, Searched> searched_;
};

}  // namespace leasewatch
