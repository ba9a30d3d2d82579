#pragma once

#include "agent/diagnose/judged.h"

namespace leasewatch {

// Slots that callers compete for: one route's under its own limit, or a whole pool's under its total.
struct Contention {
  Routes routes;
  uint32_t limit = 0;
  bool total = false;
  bool starving = false;  // now, and not only earlier in the history

  // Fewer slots than this out of use cannot be why callers starve.
  bool is_large_share(double slots) const { return slots * 5 > limit; }
  // The route that holds the most slots, or held them lately.
  const JudgedRoute& busiest() const;
  const JudgedRoute& with_id(uint32_t route) const;
  // The looks at its holders from one interval to another.
  TimeSpent time_spent(const JudgedProcess& service, uint32_t first, uint32_t last) const;
};

// The detectors that explain it.
using Findings = std::vector<Finding>;
void find_blocked_holders(const JudgedProcess& service, const Contention& contention, Findings& findings);
void find_long_holders(const JudgedProcess& service, const Contention& contention, Findings& findings);
void find_throttling(const JudgedProcess& service, const Contention& contention, const TimeSpent& spent,
                     Findings& findings);
void find_slow_close(const JudgedProcess& service, const Contention& contention, const TimeSpent& spent,
                     Findings& findings);
void find_held_elsewhere(const JudgedProcess& service, const Contention& contention, const TimeSpent& spent,
                         Findings& findings);
void find_slow_responses(const JudgedProcess& service, const Contention& contention, Findings& findings);
void find_slow_holds(const JudgedProcess& service, const Contention& contention, const TimeSpent& spent,
                     Findings& findings);
void find_backlog(const JudgedProcess& service, const Contention& contention, Findings& findings);
void find_small_pool(const JudgedProcess& service, const Contention& contention, Findings& findings);

// A finding about the holders that one look stands for. Its headline ends with `doing`.
Finding finding_from(const JudgedProcess& service, const Contention& contention, Kind kind,
                     const TimeSpent::Sample& sample, std::string_view doing);

}  // namespace leasewatch
