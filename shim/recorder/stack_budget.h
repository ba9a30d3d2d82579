#pragma once

#include <algorithm>
#include <optional>

#include "shim/table/layout.h"

namespace leasewatch::shim {

// Why a stack is wanted. Each reason has its own account, so that a busy one cannot starve a more telling one.
enum class StackNeed : uint8_t {
  sample,   // any lease of a flooded route
  routine,  // any lease of another route
  notable,  // it queued, or opened a connection
  suspect,  // it got an error status, or its route has lost a lease that had no stack
  size,
};

// Bounds the time that is spent capturing stacks.
class StackBudget {
 public:
  explicit StackBudget(bool unlimited) : unlimited_(unlimited) {
    for (size_t need = 0; need < credit_ns_.size(); ++need) credit_ns_[need].set(kAccounts[need].most_ns);
  }

  bool unlimited() const { return unlimited_; }

  // The account that can pay for a stack, if there is one.
  std::optional<StackNeed> payer(StackNeed need, bool flooded) const {
    const StackNeed own = flooded ? StackNeed::sample : StackNeed::routine;
    if (unlimited_ || credit_ns_[own].get() > 0) return own;
    for (const StackNeed account : {StackNeed::notable, StackNeed::suspect}) {
      if (account <= need && credit_ns_[account].get() > 0) return account;
    }
    return std::nullopt;
  }
  // For a call whose route is not known yet.
  std::optional<StackNeed> payer(StackNeed need) const { return payer(need, any_flooded_.get()); }

  // A capture that was descheduled did not use all the time that it took.
  void charge(StackNeed account, int64_t spent_ns) {
    constexpr int64_t kLongestCaptureNs = 50'000;
    if (unlimited_ || spent_ns == 0) return;
    spent_ns = std::min(spent_ns, kLongestCaptureNs);
    credit_ns_[account].subtract(spent_ns);
    usual_ns_.set(usual_ns_.get() + (spent_ns - usual_ns_.get()) / kCapturesAveraged);
  }

  // At this pace most of a route's leases would go without whatever is spent, so it gets only samples, and leaves the
  // routine account to the other routes.
  bool is_flood(int64_t leases_per_second) const {
    constexpr int64_t kRoutineNsPerSecond = kAccounts[static_cast<size_t>(StackNeed::routine)].ns_per_ms * 1000;
    if (leases_per_second > kFloodPace) return true;
    return leases_per_second > kCalmPace && leases_per_second * usual_ns_.get() > 2 * kRoutineNsPerSecond;
  }

  // On each tick, with the pace of the busiest route.
  void refill(Millis elapsed, int64_t leases_per_second) {
    any_flooded_.set(is_flood(leases_per_second));
    for (size_t need = 0; need < credit_ns_.size(); ++need) {
      const Account& account = kAccounts[need];
      credit_ns_[need].add(std::min(elapsed * account.ns_per_ms, account.most_ns - credit_ns_[need].get()));
    }
  }

 private:
  struct Account {
    int64_t ns_per_ms;
    int64_t most_ns;
  };
  // 0.1%, 2%, 0.5% and 1% of a core. Savings cover a burst. The last account's are deep, to catch the next of a rare
  // leak at any request rate.
  static constexpr std::array<Account, 4> kAccounts{
      {{1'000, 250'000}, {20'000, 300'000'000}, {5'000, 50'000'000}, {10'000, 600'000'000}}};
  // A cold or busy core takes several times longer over a capture, which must not make a flood of such a pace.
  static constexpr int64_t kCalmPace = 2'500;
  // Past this pace a lease is so short that its stack, however shallow, would be a large part of its cost.
  static constexpr int64_t kFloodPace = 8'000;
  static constexpr int64_t kCapturesAveraged = 32;

  const bool unlimited_;
  table::Cell<bool> any_flooded_;
  PerEnum<StackNeed, table::Cell<int64_t>> credit_ns_;
  table::Cell<int64_t> usual_ns_;
};

}  // namespace leasewatch::shim
