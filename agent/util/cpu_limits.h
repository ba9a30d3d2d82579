#pragma once

// The CPU limits of a process's cgroup and of those above it, under cgroup v2 or v1.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace leasewatch {

struct CpuLimit {
  std::filesystem::path directory;
  uint64_t quota_us = 0;
  uint64_t period_us = 0;
};

// Totals since the cgroup was made.
struct Throttling {
  uint64_t periods = 0;  // in which the quota ran out
  uint64_t cpu_us = 0;   // summed over the CPUs that had work to do
};

// The directory of the process's CPU cgroup. `cgroups` is the text of /proc/PID/cgroup, and `mounts` are the places
// where cgroups may be mounted. Empty if it is not to be found.
std::filesystem::path cpu_cgroup_of(int pid, const std::string& cgroups,
                                    const std::vector<std::filesystem::path>& mounts);

std::vector<CpuLimit> cpu_limits_over(std::filesystem::path cgroup);
std::optional<Throttling> throttling_of(const CpuLimit& limit);

// For how long the cgroup could not run between the two readings.
double throttled_wall_us(const CpuLimit& limit, const Throttling& before, const Throttling& after);

}  // namespace leasewatch
