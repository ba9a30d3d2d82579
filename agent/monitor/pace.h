#pragma once

#include <ctime>
#include <utility>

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

  // A turn may come in several steps. Each is timed, and the end of the turn charges for them all.
  void time(auto step) {
    const std::clock_t started = std::clock();
    step();
    spent_ += std::clock() - started;
  }
  void end_turn(Millis now) { charge(now, std::exchange(spent_, 0) * 1000 / CLOCKS_PER_SEC); }

 private:
  static constexpr Millis kTurnPerCost = 10;
  Millis due_ms_ = 0;
  std::clock_t spent_ = 0;
};

}  // namespace leasewatch
