#pragma once

#include "agent/diagnose/case.h"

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
};

// The detectors that explain it.
void find_blocked_holders(const Case& at_hand, const Contention& contention, std::vector<Finding>& findings);
void find_slow_upstream(const Case& at_hand, const Contention& contention, std::vector<Finding>& findings);
void find_small_pool(const Case& at_hand, const Contention& contention, std::vector<Finding>& findings);

}  // namespace leasewatch
