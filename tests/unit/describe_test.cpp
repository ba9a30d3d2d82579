// What a report says of routes and findings, beyond their kinds.

#include <gmock/gmock.h>

#include "agent/diagnose/tracker.h"
#include "agent/model/verdicts.h"
#include "agent/render/json.h"
#include "agent/render/text.h"
#include "shim/table/layout.h"
#include "tests/unit/snapshots.h"

namespace leasewatch::test {
namespace {

using testing::HasSubstr;

Report report_on(const Scene& scene) {
  return {.processes = 1, .findings = diagnose(scene.process, {}), .routes = describe_routes(scene.process)};
}

std::string text_of(Report report) {
  make_verdicts(report);
  return to_text(report_lines(report, {}), {});
}

TEST(Describe, FindingCarriesItsPodsLabels) {
  Scene scene;
  scene.hold(1, leaked()).process.labels = {{"namespace", "shop"}, {"pod", "orders-1"}};
  const Report report = report_from_json(to_json(report_on(scene)));
  EXPECT_EQ(report.findings.at(0).labels, scene.process.labels);
  EXPECT_THAT(text_of(report), HasSubstr("pod orders-1, pid"));
}

TEST(Describe, TwoRoutesOfOnePoolThatReadTheSameShareItsTotal) {
  Scene scene;
  scene.hold(1, idle_for(10)).add_route("http://reviews:80").hold(2, idle_for(10));
  const RouteReport route = describe_routes(scene.process).at(0);
  EXPECT_EQ(route.open_pools, 1U);
  EXPECT_EQ(route.limit, 8U);
  EXPECT_EQ(route.pool_limit, 20U);
  EXPECT_EQ(route.pool_leased, 3U);
}

TEST(Describe, OnePoolWithNoLimitLeavesTheirSharedNameWithNone) {
  Scene scene;
  scene.process.pools.push_back(scene.process.pools.front());
  scene.process.pools.back().limit = 0;
  const RouteReport route = describe_routes(scene.process).at(0);
  EXPECT_EQ(route.limit, 8U);
  EXPECT_EQ(route.pool_limit, std::nullopt);
}

TEST(Describe, LeasesOfAClosedAndAnOpenPoolAreNoSignThatTheProcessEnded) {
  Lease orphan = idle_for(2000);
  orphan.orphaned = true;
  Scene scene;
  const Finding finding = report_on(scene.hold(1, orphan).hold(1, idle_for(kThreshold))).findings.at(0);
  EXPECT_FALSE(finding.evidence.contains("at"));
  EXPECT_THAT(finding.summary, HasSubstr("no progress for 2 s or more"));
}

TEST(Describe, SocketThatWasClosedIsNotIdleInThePool) {
  Lease lease = leaked();
  lease.socket = SocketFacts{"CLOSE_WAIT"};
  Scene scene;
  scene.hold(1, lease).route().idle_sockets = {{1, SocketFacts{"CLOSE_WAIT"}},
                                               {2, SocketFacts{.state = "CLOSE_WAIT", .closed = true}}};
  EXPECT_THAT(report_on(scene).findings.at(0).summary, HasSubstr("Another 1 in CLOSE_WAIT"));
}

TEST(Describe, DefaultLimitIsTheOneThatCallersQueuedOn) {
  Scene scene;
  scene.route().default_limit = true;
  scene.route().counts[Count::queued] = 5;
  EXPECT_THAT(text_of(report_on(scene)),
              AllOf(HasSubstr("limit of 4, which is equal to the default"), HasSubstr("setDefaultMaxPerRoute")));
  scene.route().counts[Count::queued_on_total] = 5;
  EXPECT_THAT(text_of(report_on(scene)),
              AllOf(HasSubstr("limit of 20, which is equal to the default"), HasSubstr("setMaxTotal")));
}

TEST(Forged, SlowResponsesWithNoResponsesAreNoFinding) {
  Scene scene;
  scene.hold(4, awaiting_for(1000)).wait(3).seconds(1, 0, {}, {{Count::slow_responses, 9}});
  EXPECT_THAT(report_on(scene).findings, testing::IsEmpty());
}

TEST(Forged, HugeCountsAndTimesStayPositive) {
  Scene scene;
  scene.process.now_ms = Millis{1} << 42;
  scene.pool().limit = 0;
  scene.route().limit = 1U << 30;
  for (const Millis age : {Millis{0}, Millis{1} << 40, Millis{1} << 41}) {
    Lease lease = leaked();
    lease.held_ms = age;
    scene.hold(1, lease);
  }
  EXPECT_GT(std::get<int64_t>(report_on(scene).findings.at(0).evidence.at("empty_in_ms")), 0);

  scene.route().counts[Outcome::reused] = INT64_MAX;
  scene.add_route("http://reviews:80").route().counts[Outcome::reused] = INT64_MAX;
  EXPECT_GT(describe_routes(scene.process).at(0).releases.at("reused"), 0);
}

TEST(Forged, RouteThatIsRenamedAtEveryReadIsNotRememberedWithoutEnd) {
  Tracker tracker(0);
  size_t starved = 0;
  for (uint32_t read = 0; read < table::kMaxRoutes + 10; ++read) {
    Scene scene;
    scene.hold(4, idle_for(kThreshold)).wait(1).route().name = std::to_string(read);
    for (Lease& lease : scene.route().holders) lease.id += uint64_t{read} * 10;
    for (const News& news : tracker.update(scene.process, diagnose(scene.process, {})))
      starved += news.text.starts_with("starved") ? 1 : 0;
  }
  EXPECT_EQ(starved, table::kMaxRoutes);
  EXPECT_EQ(tracker.withdrawn("Shop.<init>", "0"), 4U);
  EXPECT_EQ(tracker.withdrawn("Shop.<init>", std::to_string(table::kMaxRoutes)), 0U);
}

}  // namespace
}  // namespace leasewatch::test
