#include "agent/monitor/throttle_watch.h"

#include <algorithm>

#include "agent/util/proc.h"

namespace leasewatch {
namespace {

constexpr Millis kWindowMs = 5000;
// A process can be moved, and a limit can be set while it runs.
constexpr Millis kLookAgainAfterMs = 5000;
constexpr Millis kKeepUnusedMs = 60'000;

// An agent in a container has only its own cgroup mounted, and sees the host's through the host's first process.
const std::vector<std::filesystem::path>& mounts() {
  static const std::vector<std::filesystem::path> places{"/sys/fs/cgroup", "/proc/1/root/sys/fs/cgroup"};
  return places;
}

}  // namespace

double ThrottleWatch::share_under(const CpuLimit& limit, Millis now) {
  std::deque<Sample>& samples = samples_[limit.directory];
  if (samples.empty() || now - samples.back().at_ms >= kSampleEveryMs) {
    if (const std::optional<Throttling> totals = throttling_of(limit)) samples.push_back({now, *totals});
  }
  while (!samples.empty() && now - samples.front().at_ms > kWindowMs) samples.pop_front();
  if (samples.size() < 2) return 0;
  const auto wall_us = static_cast<double>(samples.back().at_ms - samples.front().at_ms) * 1000;
  return std::min(throttled_wall_us(limit, samples.front().totals, samples.back().totals) / wall_us, 1.0);
}

double ThrottleWatch::share_of(const Process& process, Millis now) {
  if (now >= next_sweep_ms_) {
    next_sweep_ms_ = now + kKeepUnusedMs;
    std::erase_if(samples_, [now](const auto& entry) {
      return entry.second.empty() || now - entry.second.back().at_ms > kKeepUnusedMs;
    });
  }
  Member& member = members_[process.key];
  if (!process.exited && now >= member.look_again_ms) {
    member.look_again_ms = now + kLookAgainAfterMs;
    if (std::string cgroups = read_proc(process.pid, "cgroup"); cgroups != member.cgroups) {
      member.directory = cpu_cgroup_of(process.pid, cgroups, mounts());
      member.cgroups = std::move(cgroups);
    }
    member.limits = cpu_limits_over(member.directory);
  }
  double share = 0;
  for (const CpuLimit& limit : member.limits) share = std::max(share, share_under(limit, now));
  return share;
}

bool ThrottleWatch::any_ever_throttled() const {
  return std::ranges::any_of(
      samples_, [](const auto& entry) { return !entry.second.empty() && entry.second.back().totals.periods != 0; });
}

}  // namespace leasewatch
