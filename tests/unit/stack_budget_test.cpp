#include <gtest/gtest.h>

#include "tests/unit/rig.h"

namespace leasewatch::test {
namespace {

constexpr int kTicksPerSecond = 8;

struct Traffic {
  table::RouteId route;
  int leases_per_second;
  int64_t capture_ns;
  int stacks = 0;
  int skipped = 0;
};

void run(Rig& rig, int seconds, std::initializer_list<Traffic*> routes) {
  for (Traffic* traffic : routes) traffic->stacks = traffic->skipped = 0;
  for (int tick = 0; tick < seconds * kTicksPerSecond; ++tick) {
    for (Traffic* traffic : routes) {
      for (int i = 0; i < traffic->leases_per_second / kTicksPerSecond; ++i) {
        const shim::LeaseId lease = rig.lease(traffic->route);
        if (lease.capture_stack != 0) rig.recorder.leases.stack_captured(lease, traffic->capture_ns);
        ++(lease.capture_stack != 0 ? traffic->stacks : traffic->skipped);
        rig.recorder.leases.release(lease, true);
      }
    }
    rig.tick();
  }
}

double share_of_core(const Traffic& traffic, int seconds) {
  return static_cast<double>(traffic.stacks * traffic.capture_ns) / 1e9 / seconds;
}

TEST(StackBudget, CoversEveryLeaseWhileThatCosts2PercentOfACore) {
  for (const auto& [pace, capture_ns] : {std::pair(2000, 10'000), {4600, 4000}, {7200, 2500}}) {
    Rig rig(false);
    Traffic traffic{rig.route("route"), pace, capture_ns};
    run(rig, 60, {&traffic});
    EXPECT_EQ(traffic.skipped, 0) << pace;
  }
}

TEST(StackBudget, SpendsNoMoreThanThatAndKeepsSavingsForErrors) {
  Rig rig(false);
  Traffic traffic{rig.route("route"), 2000, 40'000};
  run(rig, 20, {&traffic});
  run(rig, 60, {&traffic});
  EXPECT_NEAR(share_of_core(traffic, 60), 0.02, 0.0005);
  for (int error = 0; error < 7000; ++error) rig.recorder.budget.charge(shim::StackNeed::suspect, 40'000);
  rig.recorder.budget.charge(shim::StackNeed::routine, 50'000);
  EXPECT_TRUE(rig.recorder.budget.payer(shim::StackNeed::suspect));
}

TEST(StackBudget, OnlySamplesAFloodedRouteAndStillCoversItsNeighbour) {
  Rig rig(false);
  Traffic cache{rig.route("cache"), 40'000, 2000};
  Traffic database{rig.route("database"), 800, 8000};
  run(rig, 2, {&cache, &database});
  run(rig, 10, {&cache, &database});
  EXPECT_NEAR(share_of_core(cache, 10), 0.001, 0.0001);
  EXPECT_EQ(database.skipped, 0);

  cache.leases_per_second = 800;
  run(rig, 3, {&cache});
  run(rig, 1, {&cache});
  EXPECT_EQ(cache.skipped, 0);
}

TEST(StackBudget, ASilentConnectionWithNoStackMakesItsRouteCaptureThem) {
  Rig rig(false);
  Traffic traffic{rig.route("database"), 8000, 10'000};
  run(rig, 3, {&traffic});
  shim::LeaseId kept = rig.lease(traffic.route);
  for (; kept.capture_stack != 0; kept = rig.lease(traffic.route)) {
    rig.recorder.leases.stack_captured(kept, traffic.capture_ns);
    rig.recorder.leases.release(kept, true);
  }
  for (int tick = 0; tick < kTicksPerSecond; ++tick) {
    rig.recorder.inspector.observe(kept, Activity::unknown, 0, Consumed::unknown);
    rig.tick();
  }
  run(rig, 1, {&traffic});
  EXPECT_EQ(traffic.skipped, 0);
}

}  // namespace
}  // namespace leasewatch::test
