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

  void refill(Millis elapsed) {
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
  // Savings cover a burst. The last account's are deep, to catch the next of a rare leak at any request rate.
  static constexpr std::array<Account, 3> kAccounts{{{5'000, 25'000'000}, {5'000, 50'000'000}, {10'000, 600'000'000}}};

  const bool unlimited_;
  PerEnum<StackNeed, table::Cell<int64_t>> credit_ns_;
};

}  // namespace leasewatch::shim
