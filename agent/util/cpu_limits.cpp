#include "agent/util/cpu_limits.h"

#include <algorithm>
#include <deque>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>

namespace leasewatch {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostDirectoriesSearched = 2000;

struct Membership {
  std::string hierarchy;  // its folder under the mount; empty for v2
  std::string path;
};

// A line reads "ID:CONTROLLERS:PATH". Where both versions are mounted, v1 has the CPU controller if it lists it.
std::optional<Membership> cpu_membership(const std::string& cgroups) {
  std::optional<Membership> unified;
  std::istringstream lines(cgroups);
  for (std::string id, controllers, path;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    if (("," + controllers + ",").find(",cpu,") != std::string::npos) return Membership{"cpu", path};
    if (controllers.empty()) unified = Membership{"", path};
  }
  return unified;
}

bool holds(const fs::path& cgroup, int pid) {
  std::ifstream members(cgroup / "cgroup.procs");
  return std::find(std::istream_iterator<int>(members), {}, pid) != std::istream_iterator<int>();
}

// Seen from another cgroup namespace, a path starts with ".." and does not name the ancestor that those lead to.
fs::path below_some_ancestor(const fs::path& root, const fs::path& rest, int pid) {
  std::deque<fs::path> ancestors{root};
  for (size_t searched = 0; !ancestors.empty() && searched < kMostDirectoriesSearched; ++searched) {
    if (fs::path candidate = ancestors.front() / rest; holds(candidate, pid)) return candidate;
    std::error_code error;
    for (fs::directory_iterator child(ancestors.front(), error); child != fs::directory_iterator();
         child.increment(error)) {
      if (child->is_directory(error)) ancestors.push_back(child->path());
    }
    ancestors.pop_front();
  }
  return {};
}

std::optional<CpuLimit> limit_of(const fs::path& cgroup) {
  // No limit is "max" in v2 and -1 in v1.
  int64_t quota = 0;
  int64_t period = 0;
  if (std::ifstream both(cgroup / "cpu.max"); both) {
    both >> quota >> period;
  } else {
    std::ifstream(cgroup / "cpu.cfs_quota_us") >> quota;
    if (quota > 0) std::ifstream(cgroup / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return CpuLimit{cgroup, static_cast<uint64_t>(quota), static_cast<uint64_t>(period)};
}

}  // namespace

fs::path cpu_cgroup_of(int pid, const std::string& cgroups, const std::vector<fs::path>& mounts) {
  const std::optional<Membership> member = cpu_membership(cgroups);
  if (!member) return {};
  fs::path rest;
  bool outside = false;
  for (const fs::path& step : fs::path(member->path).relative_path()) {
    if (step == "..") {
      outside = true;
    } else {
      rest /= step;
    }
  }
  for (const fs::path& mount : mounts) {
    const fs::path root = mount / member->hierarchy;
    // A container with no cgroup namespace has its own cgroup mounted as the root.
    for (const fs::path& candidate : {outside ? below_some_ancestor(root, rest, pid) : root / rest, root}) {
      if (!candidate.empty() && holds(candidate, pid))
        return candidate.has_filename() ? candidate : candidate.parent_path();
    }
  }
  return {};
}

std::vector<CpuLimit> cpu_limits_over(fs::path cgroup) {
  std::vector<CpuLimit> limits;
  for (std::error_code error; cgroup.has_relative_path() && fs::exists(cgroup / "cgroup.procs", error);
       cgroup = cgroup.parent_path()) {
    if (std::optional<CpuLimit> limit = limit_of(cgroup)) limits.push_back(std::move(*limit));
  }
  return limits;
}

std::optional<Throttling> throttling_of(const CpuLimit& limit) {
  std::ifstream lines(limit.directory / "cpu.stat");
  std::map<std::string, uint64_t> stat;
  for (std::string name; lines >> name;) lines >> stat[name];
  if (!stat.contains("nr_throttled")) return std::nullopt;
  return Throttling{stat["nr_throttled"], stat["throttled_usec"] + stat["throttled_time"] / 1000};
}

// In a throttled period each busy CPU either runs or is held, so the quota and the time held tell how many were busy.
double throttled_wall_us(const CpuLimit& limit, const Throttling& before, const Throttling& after) {
  if (after.periods <= before.periods || after.cpu_us <= before.cpu_us) return 0;
  const auto held = static_cast<double>(after.cpu_us - before.cpu_us);
  const double held_per_period = held / static_cast<double>(after.periods - before.periods);
  const double busy_cpus =
      (held_per_period + static_cast<double>(limit.quota_us)) / static_cast<double>(limit.period_us);
  return held / std::max(busy_cpus, 1.0);
}

}  // namespace leasewatch
