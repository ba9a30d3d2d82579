#include "agent/tables/discovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "agent/tables/pod_labels.h"
#include "agent/tables/table_search.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

namespace fs = std::filesystem;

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
  for (const int pid : scope.pids) {
    Fd pidfd = open_pidfd(pid);
    if (!pidfd) throw system_error(fmt::format("cannot watch process {}", pid));
    if (!may_search(pid)) throw unreadable_process(pid);
    named_[pid] = std::move(pidfd);
  }
  if (!cgroup_.empty() && !std::ifstream(cgroup_ + "/cgroup.procs")) {
    throw system_error(fmt::format("{} is not a cgroup directory", printable(cgroup_)), kExitUsage);
  }
  if (container_logs_ != kContainerLogs && !open_directory(container_logs_)) {
    throw system_error("cannot list the container logs in " + printable(container_logs_), kExitUsage);
  }
}

std::vector<int> Discovery::candidates() const {
  if (named_.empty() && cgroup_.empty()) return all_processes();
  std::vector<int> pids;
  for (const auto& [pid, pidfd] : named_) {
    if (!has_exited(pidfd)) pids.push_back(pid);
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

std::vector<FoundTable> Discovery::search(Millis now, const std::set<int>& known) {
  if (!first_search_ms_) first_search_ms_ = now;
  std::vector<FoundTable> found;
  std::map<int, Searched> still_there;
  for (const int pid : candidates()) {
    if (pid == getpid() || known.contains(pid) || still_there.contains(pid)) continue;
    const auto earlier = searched_.find(pid);
    Searched& searched = still_there[pid] = earlier != searched_.end() ? earlier->second : Searched{now, now};
    if (now < searched.next_ms) continue;

    auto [table, links] = search_for_table(pid);
    const bool is_new = searched.first_ms != first_search_ms_ && now - searched.first_ms < kWaitForPodNameMs;
    if (table && label(*table, is_new)) found.push_back(std::move(*table));
    const Millis pause = named_.contains(pid) ? 0 : std::min((now - searched.first_ms) / 8, kLongestPauseMs);
    searched.next_ms = now + std::max(pause, static_cast<Millis>(links / kLinksPerPauseMs));
  }
  searched_ = std::move(still_there);
  return found;
}

}  // namespace leasewatch
