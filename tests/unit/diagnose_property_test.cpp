#include <gtest/gtest.h>

#include <random>
#include <set>

#include "agent/model/verdicts.h"
#include "agent/render/json.h"
#include "tests/unit/snapshots.h"

namespace leasewatch::test {
namespace {

Process random_process(uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](uint32_t bound) { return static_cast<uint32_t>(random() % bound); };
  const auto span = [&] { return Millis{below(3)} * below(kThreshold); };
  Scene scene;
  scene.pool().limit = 2 + below(8);
  scene.process.exited = below(8) == 0;
  for (uint32_t routes = 1 + below(3); routes > 0; --routes) {
    scene.add_route("http://host:" + std::to_string(routes)).route().limit = 1 + below(5);
    for (uint32_t holders = below(6); holders > 0; --holders) {
      scene.hold(1, {.phase = static_cast<Phase>(2 + below(6)),
                     .activity = static_cast<Activity>(below(4)),
                     .leaked = below(8) == 0,
                     .orphaned = below(16) == 0,
                     .ended_idle = below(16) == 0,
                     .held_ms = span(),
                     .silent_ms = span(),
                     .idle_ms = span(),
                     .stack = at_line(10 + below(3)),
                     .thread = below(4),
                     .timeouts = {{0, 0, below(2) == 0 ? kTimeoutUnlimited : 1000}}});
    }
    scene.wait(below(4), {.held_ms = span(), .stack = at_line(10 + below(4)), .thread = below(3)});
    scene.seconds(below(9), 0, {.peak_leased = below(8), .peak_demand = below(20)},
                  {{Outcome::reused, below(40)},
                   {Count::queued, below(9)},
                   {Count::queued_on_total, below(9)},
                   {Count::wait_timeouts, below(2)},
                   {Count::responses, 3},
                   {Count::slow_responses, below(4)},
                   {Outcome::connect_timeout, below(2)},
                   {Outcome::io_error, below(2) * below(60)}});
  }
  return scene.process;
}

constexpr uint32_t kSeeds = 5000;

TEST(AnySnapshot, HasEachLeaseInOneFindingAtMostAndLeaksOnlyWithProof) {
  std::set<Kind> kinds;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const Process process = random_process(seed);
    std::set<uint64_t> proven;
    for (const Route& route : process.pools[0].routes) {
      for (const Lease& lease : route.holders) {
        if (lease.leaked) proven.insert(lease.id);
      }
    }
    std::set<uint64_t> counted;
    std::set<uint64_t> called_leaked;
    for (const Finding& finding : diagnose(process, {})) {
      kinds.insert(finding.kind);
      for (const uint64_t lease : finding.grounds.leases) {
        ASSERT_TRUE(counted.insert(lease).second) << "seed " << seed << ", " << kKindNames[finding.kind];
        if (finding.kind == Kind::leaked) called_leaked.insert(lease);
      }
    }
    ASSERT_EQ(called_leaked, proven) << "seed " << seed;
  }
  EXPECT_EQ(kinds.size(), 9) << "the snapshots no longer reach every kind that counts leases";
}

TEST(AnyReport, ComesBackWholeFromJson) {
  for (uint32_t seed = 0; seed < kSeeds / 20; ++seed) {
    const Process process = random_process(seed);
    Report report{.findings = diagnose(process, {}), .routes = describe_routes(process)};
    make_verdicts(report);
    const std::string json = to_json(report);
    ASSERT_EQ(to_json(report_from_json(json)), json) << "seed " << seed;
  }
}

}  // namespace
}  // namespace leasewatch::test
