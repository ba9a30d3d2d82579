#include "agent/tables/discovery.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "agent/tables/pod_labels.h"
#include "agent/util/error.h"
#include "agent/util/text.h"
#include "shim/table/layout.h"

namespace leasewatch {
namespace {

namespace fs = std::filesystem;

constexpr Millis kLongestPauseMs = 15'000;
constexpr Millis kWaitForPodNameMs = 10'000;
// A process with so many descriptors that a search is slow gets half a percent of the agent's time.
constexpr size_t kDescriptorsPerPauseMs = 3;
constexpr size_t kMostDescriptors = 1U << 18;

struct CloseDirectory {
  void operator()(DIR* directory) const { closedir(directory); }
};
using Directory = std::unique_ptr<DIR, CloseDirectory>;

bool links_to_table(int directory, const char* name) {
  static const std::string expected = fmt::format("/memfd:{} (deleted)", table::kMemfdName);
  std::array<char, 64> target{};
  const ssize_t length = readlinkat(directory, name, target.data(), target.size());
  return length > 0 && std::string_view(target.data(), static_cast<size_t>(length)) == expected;
}

bool on_memfd_device(const struct statx& file) {
  static const auto device = [] {
    struct stat sample{};
    fstat(Fd(memfd_create("sample", MFD_CLOEXEC)).get(), &sample);
    return sample.st_dev;
  }();
  return makedev(file.stx_dev_major, file.stx_dev_minor) == device;
}

// The process can swap the descriptor at any moment, for a device or for a file of the host's. So the link is first
// pinned without opening what it names, and checked again.
Fd open_table(int directory, const char* name) {
  const Fd pinned(openat(directory, name, O_PATH | O_CLOEXEC));
  const std::string path = fmt::format("/proc/self/fd/{}", pinned.get());
  struct statx status{};
  if (!pinned || !links_to_table(AT_FDCWD, path.c_str()) ||
      statx(pinned.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status) != 0 ||
      !S_ISREG(status.stx_mode) || !on_memfd_device(status)) {
    return {};
  }
  return Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

std::optional<FoundTable> find_table(int pid, size_t& seen) {
  Fd pidfd = open_pidfd(pid);
  const Directory descriptors(opendir(fmt::format("/proc/{}/fd", pid).c_str()));
  if (!pidfd || !descriptors) return std::nullopt;
  for (; seen < kMostDescriptors; ++seen) {
    const dirent* entry = readdir(descriptors.get());
    if (entry == nullptr) break;
    if (!links_to_table(dirfd(descriptors.get()), entry->d_name)) continue;
    Fd file = open_table(dirfd(descriptors.get()), entry->d_name);
    if (file && !has_exited(pidfd)) return FoundTable{pid, std::move(pidfd), std::move(file)};
  }
  return std::nullopt;
}

// Listing them is a matter of file permissions. Following them takes the right to trace, as any link in /proc does.
bool may_read_descriptors(int pid) {
  char first = 0;
  return Directory(opendir(fmt::format("/proc/{}/fd", pid).c_str())) &&
         (readlink(fmt::format("/proc/{}/exe", pid).c_str(), &first, 1) >= 0 || errno != EACCES);
}

void add_all_processes(std::vector<int>& pids) {
  const Directory proc(opendir("/proc"));
  while (const dirent* entry = proc ? readdir(proc.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    int pid = 0;
    if (std::from_chars(name.begin(), name.end(), pid).ec == std::errc{}) pids.push_back(pid);
  }
}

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
    if (!may_read_descriptors(pid)) {
      throw Error(fmt::format("cannot read process {}: {}; run as its user, or as root", pid, std::strerror(errno)));
    }
    named_[pid] = std::move(pidfd);
  }
  if (!cgroup_.empty() && !std::ifstream(cgroup_ + "/cgroup.procs")) {
    throw system_error(fmt::format("{} is not a cgroup directory", printable(cgroup_)), kExitUsage);
  }
  if (container_logs_ != kContainerLogs && !Directory(opendir(container_logs_.c_str()))) {
    throw system_error("cannot list the container logs in " + printable(container_logs_), kExitUsage);
  }
}

std::vector<int> Discovery::candidates() const {
  std::vector<int> pids;
  for (const auto& [pid, pidfd] : named_) {
    if (!has_exited(pidfd)) pids.push_back(pid);
  }
  if (!cgroup_.empty()) add_cgroup_processes(cgroup_, pids);
  if (named_.empty() && cgroup_.empty()) add_all_processes(pids);
  return pids;
}

// The kubelet makes a container's link after starting it, and a series keeps its first labels. False means not yet.
bool Discovery::label(FoundTable& table, bool may_wait) const {
  const std::optional<PodContainer> container = pod_container_of(table.pid);
  if (!container || has_exited(table.pidfd) || !Directory(opendir(container_logs_.c_str()))) return true;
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

    size_t descriptors = 0;
    const bool is_new = searched.first_ms != first_search_ms_ && now - searched.first_ms < kWaitForPodNameMs;
    if (auto table = find_table(pid, descriptors); table && label(*table, is_new)) found.push_back(std::move(*table));
    const Millis pause = named_.contains(pid) ? 0 : std::min((now - searched.first_ms) / 8, kLongestPauseMs);
    searched.next_ms = now + std::max(pause, static_cast<Millis>(descriptors / kDescriptorsPerPauseMs));
  }
  searched_ = std::move(still_there);
  return found;
}

}  // namespace leasewatch
