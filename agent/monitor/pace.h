#pragma once

#include "shim/table/vocabulary.h"

namespace leasewatch {

// When to read a table next. One that is costly to read, as only a forged one should be, gets a tenth of the agent's
// time.
class Pace {
 public:
  static constexpr Millis kCostlyMs = 100;

  bool is_due(Millis now) const { return now >= due_ms_; }

  // `cost_ms` is the CPU time of the read and diagnosis that began at `now`.
  void charge(Millis now, Millis cost_ms) {
    if (cost_ms > kCostlyMs) due_ms_ = now + cost_ms * kTurnPerCost;
  }

 private:
  static constexpr Millis kTurnPerCost = 10;
  Millis due_ms_ = 0;
};

}  // namespace leasewatch
