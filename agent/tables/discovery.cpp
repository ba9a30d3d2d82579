#include "agent/tables/discovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "agent/tables/pod_labels.h"
#include "agent/tables/process_identity.h"
#include "agent/tables/table_search.h"
#include "agent/util/limits.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kFewestDescriptors = kSpareDescriptors + 32;
constexpr Millis kLongestPauseMs = 15'000;
constexpr Millis kWaitForPodNameMs = 10'000;
// A process with so many descriptors that a search is slow gets half a percent of the agent's time.
constexpr size_t kLinksPerPauseMs = 3;

void add_cgroup_processes(const fs::path& cgroup, std::vector<int>& pids) {
  std::ifstream members(cgroup / "cgroup.procs");
  for (int pid = 0; members >> pid;) pids.push_back(pid);
  std::error_code error;
  for (fs::directory_iterator child(cgroup, error); child != fs::directory_iterator(); child.increment(error)) {
    if (child->is_directory(error)) add_cgroup_processes(child->path(), pids);
  }
}

}  // namespace

Discovery::Discovery(Scope scope) : cgroup_(std::move(scope.cgroup)), container_logs_(std::move(scope.container_logs)) {
  if (!open_pidfd(getpid()))
    throw system_error("following processes takes Linux 5.3, and a seccomp profile that allows pidfd_open");
  allow_many_descriptors();
  if (descriptor_limit() < kFewestDescriptors) {
    throw Error(
        fmt::format("the hard limit on open files is {}, and watching takes at least {}; raise it with `ulimit -Hn` or "
                    "LimitNOFILE=",
                    descriptor_limit(), kFewestDescriptors));
  }
  for (const int pid : scope.pids) {
    if (!open_pidfd(pid)) throw system_error(fmt::format("cannot watch process {}", pid));
    if (!may_search(pid)) throw unreadable_process(pid);
    named_[pid] = start_time_of(pid);
  }
  if (!cgroup_.empty() && !std::ifstream(cgroup_ + "/cgroup.procs")) {
    throw system_error(fmt::format("{} is not a cgroup directory", printable(cgroup_)), kExitUsage);
  }
  if (container_logs_ != kContainerLogs && !open_directory(container_logs_)) {
    throw system_error("cannot list the container logs in " + printable(container_logs_), kExitUsage);
  }
}

std::vector<int> Discovery::candidates(const std::set<int>& known) const {
  if (!is_scoped()) return all_processes();
  std::vector<int> pids;
  for (const auto& [pid, start_time] : named_) {
    if (!known.contains(pid) && start_time_of(pid) == start_time) pids.push_back(pid);
  }
  if (!cgroup_.empty()) add_cgroup_processes(cgroup_, pids);
  return pids;
}

// The kubelet makes a container's link after starting it, and a series keeps its first labels. False means not yet.
bool Discovery::label(FoundTable& table, bool may_wait) const {
  const std::optional<PodContainer> container = pod_container_of(table.pid);
  if (!container || has_exited(table.pidfd) || !open_directory(container_logs_)) return true;
  table.labels = pod_labels(*container, container_logs_);
  return !table.labels.empty() || !may_wait;
}

std::optional<FoundTable> Discovery::without_table(int pid, bool has_sockets, Searched& searched,
                                                   const Wanted& wanted) const {
  FoundTable found{.pid = pid, .pidfd = open_pidfd(pid), .kernel_only = true};
  if (!is_scoped()) {
    // The mappings cost more to read, and are needed only where the environment was overwritten or had no part in it.
    const std::string environment = read_proc(pid, "environ");
    if (is_disabled(environment)) return std::nullopt;
    if (!is_preloaded(environment)) {
      if (has_sockets && !searched.maps_shim) searched.maps_shim = maps_shim(read_proc(pid, "maps"));
      if (!searched.maps_shim.value_or(false)) return std::nullopt;
    }
  }
  if (has_exited(found.pidfd) || !wanted.for_its_sockets(found, has_sockets)) return std::nullopt;
  return found;
}

void Discovery::search(Millis now, const Wanted& wanted) {
  if (!first_search_ms_) first_search_ms_ = now;
  std::map<int, Searched> still_there;
  for (const int pid : candidates(wanted.known)) {
    if (pid == getpid() || wanted.known.contains(pid) || still_there.contains(pid)) continue;
    const auto earlier = searched_.find(pid);
    Searched& searched = still_there[pid] = earlier != searched_.end() ? earlier->second : Searched{now, now};
    if (now < searched.next_ms && !wanted.urgent.contains(pid)) continue;

    auto [table, links, has_sockets] = search_for_table(pid);
    if (!table && wanted.for_its_sockets) table = without_table(pid, has_sockets, searched, wanted);
    const bool is_new = searched.first_ms != first_search_ms_ && now - searched.first_ms < kWaitForPodNameMs;
    if (table && label(*table, is_new)) wanted.take(std::move(*table));
    const Millis pause = named_.contains(pid) ? 0 : std::min((now - searched.first_ms) / 8, kLongestPauseMs);
    searched.next_ms = now + std::max(pause, static_cast<Millis>(links / kLinksPerPauseMs));
  }
  searched_ = std::move(still_there);
}

}  // namespace leasewatch
