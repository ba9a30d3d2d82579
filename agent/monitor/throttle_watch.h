#pragma once

#include <deque>
#include <map>

#include "agent/snapshot/snapshot.h"
#include "agent/util/cpu_limits.h"

namespace leasewatch {

// How much of the last few seconds a CPU limit has kept each process from running. A limit's counters are read at most
// twice a second, however many processes share it, and no descriptor is kept.
class ThrottleWatch {
 public:
  static constexpr Millis kSampleEveryMs = 500;

  // From 0 to 1. It is 0 where no limit is known, and until there are two samples.
  double share_of(const Process& process, Millis now);
  // Whether one of the limits that share_of() has met has ever been reached.
  bool any_ever_throttled() const;

  void forget(uint64_t key) { members_.erase(key); }

 private:
  struct Sample {
    Millis at_ms;
    Throttling totals;
  };

  struct Member {
    std::string cgroups;
    std::filesystem::path directory;
    std::vector<CpuLimit> limits;
    Millis look_again_ms = 0;
  };

  double share_under(const CpuLimit& limit, Millis now);

  std::map<uint64_t, Member> members_;
  std::map<std::filesystem::path, std::deque<Sample>> samples_;  // oldest first
  Millis next_sweep_ms_ = 0;
};

}  // namespace leasewatch
