#include "agent/model/verdicts.h"

#include <gmock/gmock.h>

#include <random>

#include "agent/render/json.h"
#include "agent/render/metrics.h"
#include "agent/render/text.h"
#include "tests/unit/snapshots.h"

namespace leasewatch::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kAllClear = "No leak, and no cause of starvation.";

std::string text_of(const Report& report) { return to_text(report_lines(report, {}), {}); }

Report judged(Report report) {
  make_verdicts(report);
  return report;
}

struct Outputs {
  std::string text;
  std::string json;
  std::string metrics;
};

Outputs outputs_of(const Process& process) {
  Report report = describe_process(process);
  report.findings = diagnose(process, {});
  make_verdicts(report);
  SeriesBook book(100);
  book.add(process, report, 0);
  return {text_of(report), to_json(report_from_json(to_json(report))), to_metrics(book, {})};
}

enum class Flaw : uint8_t { waiter, timeout, leak, earlier_leak, abandoned, dropped, unseen, size };

// A calm service, with any limits or none, and then one flaw.
Process random_process(uint32_t seed, std::optional<Flaw> flaw) {
  std::mt19937 random(seed);
  const auto below = [&](uint32_t bound) { return static_cast<uint32_t>(random() % bound); };
  Scene scene;
  scene.pool().limit = below(2) * 20;
  for (uint32_t routes = 1 + below(3); routes > 0; --routes) {
    scene.add_route("http://host:" + std::to_string(routes)).route().limit = below(3) * 4;
    scene.hold(below(5), awaiting_for(below(100), 1000)).route().counts[Count::grants] = 1000;
  }
  scene.process.dropped["stacks_over_budget"] = below(100);
  const uint32_t ago = below(59);
  if (flaw == Flaw::waiter) scene.wait(1 + below(30), {.held_ms = below(100'000)});
  if (flaw == Flaw::timeout) scene.seconds(ago, ago, {}, {{Count::wait_timeouts, 1 + below(3)}});
  if (flaw == Flaw::leak) scene.hold(1, leaked());
  if (flaw == Flaw::earlier_leak) scene.route().counts[Count::leaked] = 1;
  if (flaw == Flaw::abandoned) scene.hold(2, idle_for(kThreshold + below(1000)));
  if (flaw == Flaw::dropped) scene.process.dropped[kDroppedNames[below(kDroppedNames.size())]] = 1;
  if (flaw == Flaw::unseen) scene.process.unseen.push_back({"some pool", "it is not covered"});
  return scene.process;
}

// The page shows the JSON's verdict, and the alerts follow the metrics.
TEST(AllClear, IsGivenToACalmServiceAndToNoneWithAFlaw) {
  for (uint32_t seed = 0; seed < 350; ++seed) {
    const Outputs calm = outputs_of(random_process(seed, std::nullopt));
    ASSERT_THAT(calm.text, HasSubstr(kAllClear)) << "seed " << seed;
    ASSERT_THAT(calm.json, HasSubstr(R"("all_clear":true)")) << "seed " << seed;
    ASSERT_THAT(calm.metrics, HasSubstr("leasewatch_all_clear{service=\"\"} 1")) << "seed " << seed;

    const auto flaw = static_cast<Flaw>(seed % static_cast<uint32_t>(Flaw::size));
    const Outputs flawed = outputs_of(random_process(seed, flaw));
    ASSERT_THAT(flawed.text + flawed.json, Not(HasSubstr(kAllClear))) << "seed " << seed;
    ASSERT_THAT(flawed.json, Not(ContainsRegex(R"("all_clear":true|"tone":"good","summary")"))) << "seed " << seed;
    ASSERT_THAT(flawed.metrics, HasSubstr("leasewatch_all_clear{service=\"\"} 0")) << "seed " << seed;
    if (flaw >= Flaw::dropped) continue;
    ASSERT_THAT(flawed.text, Not(ContainsRegex("(ok|saturated)   -> http://host:1 "))) << "seed " << seed;
    ASSERT_THAT(flawed.metrics, Not(ContainsRegex(R"(host:1",service="",health="(ok|saturated))"))) << "seed " << seed;
  }
}

TEST(AllClear, SaysWhatItCovers) {
  Scene scene;
  scene.hold(2, idle_for(1500)).route().counts[Count::grants] = 40;
  EXPECT_EQ(judged(describe_process(scene.process)).verdict.summary,
            std::string(kAllClear) +
                " This covers 40 leases on 1 route in 1 process. 2 are still out, the oldest for 1.5 s.");
}

TEST(AllClear, IsWithheldFromWhatCannotBeJudgedOrIsSeenOnlyByTheKernel) {
  const Report unjudged = judged({.processes = 1, .routes = {{.unjudged = 3}}});
  EXPECT_THAT(unjudged.verdict.summary, HasSubstr("Cannot tell"));
  EXPECT_EQ(unjudged.routes[0].health, RouteHealth::unknown);
  EXPECT_TRUE(unjudged.verdict.blind_spots.at(0).hides_leases);
  EXPECT_THAT(judged({.processes = 1, .unpooled = {{.kernel_only = true}}}).verdict.summary, HasSubstr("Cannot tell"));
  EXPECT_TRUE(judged({.processes = 1, .routes = {{}}, .unpooled = {{}}}).verdict.all_clear);
}

TEST(Health, LeakCountsUntilAllOfItIsReclaimed) {
  EXPECT_EQ(judged({.routes = {{.leaked = 3, .reclaimed = 2}}}).routes[0].health, RouteHealth::has_leaked);
  EXPECT_EQ(judged({.routes = {{.leaked = 3, .reclaimed = 3}}}).routes[0].health, RouteHealth::ok);
}

TEST(BlindSpots, OnlyKnownDetailIsHarmless) {
  const auto spots =
      blind_spots_of({.dropped = {{"leases", 0}, {"stacks", 9}, {"stacks_over_budget", 5}, {"yet_to_come", 1}}});
  ASSERT_EQ(spots.size(), 2U);
  EXPECT_EQ(std::pair(spots[0].what, spots[0].hides_leases), std::pair(std::string("yet_to_come"), true));
  EXPECT_EQ(std::pair(spots[1].what, spots[1].hides_leases), std::pair(std::string("stacks"), false));
}

TEST(BlindSpots, ProcessesThatAreUnseenForOneReasonAreOneSpot) {
  Report report;
  for (int pid = 1; pid <= 100; ++pid) report.unseen.push_back({pid, "job", std::string(kEveryPool), "why"});
  const auto spots = blind_spots_of(report);
  ASSERT_EQ(spots.size(), 1U);
  EXPECT_EQ(spots[0].kind, Blindness::unseen_process);
  EXPECT_EQ(spots[0].text, "every pool in job (pid 1), job (pid 2), job (pid 3) and 97 more processes: why.");
}

TEST(SavedReport, RouteThatAnEarlierReleaseCalledOkIsJudgedAfresh) {
  const Report report = report_from_json(R"({"schema":1,"processes":1,"routes":[{"status":"ok","waiting":28,"holders":[
      {"count":4,"oldest_ms":180000,"site":{"function":"Shop.fetch","file":"Shop.java","line":9}}]}]})");
  EXPECT_EQ(report.routes.at(0).health, RouteHealth::waiting);
  EXPECT_THAT(report.verdict.summary, HasSubstr("4 leases taken at Shop.fetch(Shop.java:9), for up to 3 min."));
}

// The holders of "db" wait on "payments".
Report chain(bool payments_is_slow) {
  Report report{.processes = 1,
                .findings = {{.kind = Kind::held_elsewhere,
                              .service = "shop",
                              .route = "db",
                              .site = Location{"Api.checkout", "Api.java", 16},
                              .site_note = "for the transaction of Orders.checkout",
                              .busy_at = Location{"Orders.checkout", "Orders.java", 14},
                              .busy_note = "awaiting payments",
                              .caused_by = RouteName{"", "payments"}}},
                .routes = {{.route = "db", .status = Status::starved, .waiting = 31}, {.route = "payments"}}};
  if (payments_is_slow)
    report.findings.push_back({.kind = Kind::slow_upstream, .service = "shop", .route = "payments"});
  return report;
}

TEST(Story, ChainIsToldOnceAndRootFirst) {
  const Report report = judged(chain(true));
  ASSERT_EQ(report.verdict.stories.size(), 1U);
  EXPECT_THAT(text_of(report),
              ContainsRegex("^The root cause is slow_upstream on payments. The holders of db wait on payments.\n\n"
                            "SLOW_UPSTREAM  shop -> payments.*HELD_ELSEWHERE  shop -> db *\n"
                            "  taken at Api.checkout.Api.java:16., for the transaction of Orders.checkout\n"
                            "  now at Orders.checkout.Orders.java:14., awaiting payments\n"));
}

TEST(Story, HealthyRootComesAfterItsVictim) {
  EXPECT_THAT(
      text_of(judged(chain(false))),
      ContainsRegex("^HELD_ELSEWHERE.*starved   -> db.*ok   -> payments.*The holders of db wait on calls to this"));
}

TEST(Story, WasteIsNoRootCause) {
  Report report = chain(true);
  report.findings.back().kind = Kind::pool_per_request;
  EXPECT_THAT(text_of(judged(report)), ContainsRegex("^HELD_ELSEWHERE.*POOL_PER_REQUEST"));
}

TEST(Story, TwoPoolsThatWaitOnEachOtherAreOneStory) {
  Report report = chain(true);
  report.findings[1].caused_by = RouteName{"", "db"};
  EXPECT_EQ(judged(report).verdict.stories.at(0).steps.size(), 2U);
}

TEST(Story, EndedFindingNeitherReadsAsCurrentNorGreysOutARouteThatStarvesAgain) {
  Report report = chain(false);
  report.findings[0].active = false;
  report.findings[0].ended_ago_ms = 180'000;
  make_verdicts(report);
  EXPECT_EQ(report.verdict.stories.at(0).tone, Tone::bad);
  EXPECT_THAT(text_of(report), ContainsRegex("^starved.*no cause is certain yet.*.ended 3 min ago.*then at Orders"));
}

TEST(Story, FindingAboutNoRouteIsTold) {
  const Report report =
      judged({.processes = 1, .findings = {{.kind = Kind::unclosed_sockets, .route = "10.0.0.7:443"}}});
  EXPECT_THAT(text_of(report), testing::StartsWith("UNCLOSED_SOCKETS"));
  SeriesBook book(10);
  book.add({}, report, 0);
  EXPECT_THAT(to_metrics(book, {}), HasSubstr(R"(route="10.0.0.7:443",service="",kind="unclosed_sockets")"));
}

}  // namespace
}  // namespace leasewatch::test
