#pragma once

#include <algorithm>

#include "shim/table/vocabulary.h"

namespace leasewatch::shim {

// How long something usually takes on one route. It does not rise while callers queue, and follows a slowdown that
// starves nobody only once that has lasted. All zeros is a norm that has seen nothing.
class Norm {
 public:
  // `count` events took `total_ms` over the last `ran_ms`.
  void update(uint64_t count, uint64_t total_ms, bool callers_queue, Millis ran_ms) {
    if (count == 0) return;
    const double mean_ms = static_cast<double>(total_ms) / static_cast<double>(count);
    const bool slow = weight_ != 0 && mean_ms >= slow_after(ms_);
    if (is_known() && mean_ms > ms_) {
      if (callers_queue) return;
      slow_for_ms_ = slow ? slow_for_ms_ + ran_ms : 0;
    }
    if (slow && (is_known() ? slow_for_ms_ < kAcceptSlowAfterMs : callers_queue)) return;
    // A migration or a cold start is no norm.
    if (!is_known() && ms_ >= slow_after(mean_ms)) weight_ = 0;
    const auto weight = static_cast<uint32_t>(std::min<uint64_t>(count, kMostWeightPerTick));
    weight_ = std::min(weight_ + weight, kMemory);
    ms_ += (mean_ms - ms_) * weight / weight_;
  }

  bool is_known() const { return weight_ >= kEventsNeeded; }
  double ms() const { return ms_; }

 private:
  static constexpr uint32_t kEventsNeeded = 5;
  // It is a mean over about this many events, or a hundred ticks if those hold more.
  static constexpr uint32_t kMemory = 1000;
  static constexpr uint32_t kMostWeightPerTick = 10;
  static constexpr Millis kAcceptSlowAfterMs = 300'000;

  double ms_;
  uint32_t weight_;
  Millis slow_for_ms_;
};

}  // namespace leasewatch::shim
