#pragma once

#include <algorithm>

#include "shim/table/layout.h"

namespace leasewatch::shim {

// Why a stack is wanted. Each reason has its own account, so that a busy one cannot starve a more telling one.
enum class StackNeed : uint8_t {
  routine,  // any lease
  notable,  // it queued, or opened a connection
  suspect,  // it got an error status, or its route has lost a lease that had no stack
  size,
};

// Holds the time spent capturing stacks to 0.5%, 0.5% and 1% of one core.
class StackBudget {
 public:
  explicit StackBudget(bool unlimited) : unlimited_(unlimited) {
    for (size_t need = 0; need < credit_ns_.size(); ++need) credit_ns_[need].set(kAccounts[need].most_ns);
  }

  bool unlimited() const { return unlimited_; }
  bool allows(StackNeed need) const { return unlimited_ || credit_ns_[need].get() > 0; }

  // A capture that was descheduled did not use all the time that it took.
  void charge(StackNeed need, int64_t spent_ns) {
    constexpr int64_t kLongestCaptureNs = 50'000;
    if (!unlimited_) credit_ns_[need].subtract(std::min(spent_ns, kLongestCaptureNs));
  }

  // On each tick, with the pace at which the process took leases since the last.
  void refill(Millis elapsed, uint64_t leases_per_second) {
    table::Cell<int64_t>& routine = credit_ns_[StackNeed::routine];
    const int64_t spent = routine_after_refill_ns_ - routine.get();
    const int64_t income = elapsed * kAccounts.front().ns_per_ms;
    deposit(StackNeed::routine,
            leases_per_second < kFloodPace ? income : income / kFloodCut - std::max(routine.get(), int64_t{0}));
    int64_t shortfall = leases_per_second <= kCalmPace ? spent - income : 0;
    for (const StackNeed need : {StackNeed::notable, StackNeed::suspect}) {
      deposit(need, elapsed * kAccounts[static_cast<size_t>(need)].ns_per_ms);
      shortfall -= lend(need, shortfall);
    }
    routine_after_refill_ns_ = routine.get();
  }

 private:
  struct Account {
    int64_t ns_per_ms;
    int64_t most_ns;
  };
  // Savings cover a burst. The last account's are deep, to catch the next of a rare leak at any request rate.
  static constexpr std::array<Account, 3> kAccounts{{{5'000, 25'000'000}, {5'000, 50'000'000}, {10'000, 600'000'000}}};
  // Up to this pace every lease should have its stack, though a cold or busy core takes several times longer over each.
  static constexpr uint64_t kCalmPace = 4'000;
  // From this pace most leases go without whatever is spent, so savings are dropped, and a few stacks serve as samples.
  static constexpr uint64_t kFloodPace = 25'000;
  static constexpr int64_t kFloodCut = 5;

  void deposit(StackNeed need, int64_t ns) {
    credit_ns_[need].add(std::min(ns, kAccounts[static_cast<size_t>(need)].most_ns - credit_ns_[need].get()));
  }

  // To the routine account, from the upper half of this one's savings.
  int64_t lend(StackNeed from, int64_t wanted_ns) {
    const int64_t spare = credit_ns_[from].get() - kAccounts[static_cast<size_t>(from)].most_ns / 2;
    const int64_t loan = std::max(std::min(wanted_ns, spare), int64_t{0});
    credit_ns_[from].subtract(loan);
    deposit(StackNeed::routine, loan);
    return loan;
  }

  const bool unlimited_;
  PerEnum<StackNeed, table::Cell<int64_t>> credit_ns_;
  int64_t routine_after_refill_ns_ = kAccounts.front().most_ns;
};

}  // namespace leasewatch::shim
