#include <gtest/gtest.h>

#include "tests/unit/rig.h"

namespace leasewatch::test {
namespace {

using shim::StackBudget;
using shim::StackNeed;

constexpr Millis kTickMs = 125;

struct Spending {
  uint64_t skipped = 0;
  double share_of_core = 0;
};

Spending spend(StackBudget& budget, uint64_t leases_per_second, int64_t capture_ns, int seconds) {
  Spending spending;
  for (int tick = 0; tick < seconds * 8; ++tick) {
    for (uint64_t lease = 0; lease < leases_per_second / 8; ++lease) {
      if (!budget.allows(StackNeed::routine)) {
        ++spending.skipped;
        continue;
      }
      budget.charge(StackNeed::routine, capture_ns);
      spending.share_of_core += static_cast<double>(capture_ns) / 1e9 / seconds;
    }
    budget.refill(kTickMs, leases_per_second);
  }
  return spending;
}

TEST(StackBudget, CoversEveryLeaseAt2000ASecondOnASlowCore) {
  StackBudget budget(false);
  EXPECT_EQ(spend(budget, 2000, 10'000, 600).skipped, 0);
}

TEST(StackBudget, LendsNoMoreThan2PercentOfACoreAndKeepsSavingsForErrors) {
  StackBudget budget(false);
  spend(budget, 2000, 40'000, 60);
  EXPECT_NEAR(spend(budget, 2000, 40'000, 60).share_of_core, 0.02, 0.0005);
  for (int error = 0; error < 7000; ++error) budget.charge(StackNeed::suspect, 40'000);
  EXPECT_TRUE(budget.allows(StackNeed::suspect));
}

TEST(StackBudget, SpendsLessOnceMostLeasesGoWithout) {
  StackBudget budget(false);
  spend(budget, 10'000, 1000, 10);
  EXPECT_NEAR(spend(budget, 10'000, 1000, 10).share_of_core, 0.005, 0.0001);
  EXPECT_NEAR(spend(budget, 100'000, 1000, 10).share_of_core, 0.001, 0.0001);
}

TEST(StackBudget, TheRecorderTellsItThePace) {
  Rig rig(false);
  const table::RouteId route = rig.route("route");
  const auto stacks_in_a_tick = [&](int leases) {
    int stacks = 0;
    for (int i = 0; i < leases; ++i) {
      const shim::LeaseId lease = rig.lease(route);
      if (lease.capture_stack != 0) rig.recorder.leases.stack_captured(lease, 10'000);
      stacks += static_cast<int>(lease.capture_stack);
      rig.recorder.leases.release(lease, true);
    }
    rig.tick();
    return stacks;
  };
  for (int tick = 0; tick < 100; ++tick) ASSERT_EQ(stacks_in_a_tick(250), 250);
}

}  // namespace
}  // namespace leasewatch::test
