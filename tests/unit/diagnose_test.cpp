#include <gmock/gmock.h>

#include <functional>

#include "tests/unit/snapshots.h"

namespace leasewatch::test {
namespace {

using testing::HasSubstr;

struct Example {
  std::string name;
  std::function<void(Scene&)> arrange;
  std::vector<Kind> expected;
};

template <class Value>
Lease with(Lease lease, Value Lease::* member, std::type_identity_t<Value> value) {
  lease.*member = std::move(value);
  return lease;
}

// Twelve callers on four slots, each lease taking 20 ms.
Scene& overload(Scene& scene, uint32_t from, uint32_t to, Interval shape = {}) {
  shape.peak_leased = 4;
  shape.peak_demand = 12;
  return scene.seconds(from, to, shape,
                       {{Count::grants, 200},
                        {Outcome::reused, 200},
                        {Count::hold_ms, 4000},
                        {Count::responses, 200},
                        {Count::queued, 200},
                        {Count::queued_ms, 8000}});
}

Scene& slow_responses(Scene& scene) {
  scene.route().norm_us = 20'000;
  scene.route().slow_after_ms = 220;
  return scene.seconds(5, 0, {.peak_leased = 4, .peak_demand = 12},
                       {{Outcome::reused, 2},
                        {Count::responses, 2},
                        {Count::slow_responses, 2},
                        {Count::response_ms, 4000},
                        {Count::queued, 8},
                        {Count::wait_timeouts, 6}});
}

Lease on_thread(Lease lease) { return with(std::move(lease), &Lease::thread, 100); }

std::vector<Example> lost_leases() {
  return {
      {"ProofNeedsNoStarvation", [](Scene& s) { s.hold(1, leaked()); }, {Kind::leaked}},
      {"IdleForTheThreshold", [](Scene& s) { s.hold(1, idle_for(kThreshold)); }, {Kind::abandoned}},
      {"IdleJustShortOfIt", [](Scene& s) { s.hold(4, idle_for(kThreshold - 1)).wait(3); }, {}},
      {"OldButOnlyJustIdle", [](Scene& s) { s.hold(1, with(idle_for(9 * kThreshold), &Lease::idle_ms, 100)); }, {}},
      {"HeldAtExit", [](Scene& s) { s.hold(1, with(idle_for(10), &Lease::ended_idle, true)); }, {Kind::abandoned}},
      {"PoolOnlyJustClosed", [](Scene& s) { s.hold(1, with(idle_for(100), &Lease::orphaned, true)); }, {}},
      {"PoolClosedUnderIt",
       [](Scene& s) { s.hold(1, with(idle_for(1000), &Lease::orphaned, true)); },
       {Kind::abandoned}},
      {"TwoSites",
       [](Scene& s) { s.hold(1, leaked()).hold(1, with(leaked(), &Lease::stack, at_line(11))); },
       {Kind::leaked, Kind::leaked}},
      {"TwoPathsToOneSite",
       [](Scene& s) {
         s.hold(1, leaked()).hold(1, with(leaked(), &Lease::stack, stack_of({{"Job.run", 7}, {"Shop.fetch", 10}})));
       },
       {Kind::leaked}},
      {"NestedAtALaterLine",
       [](Scene& s) { s.hold(4, on_thread(idle_for(2 * kThreshold))).wait(4, {.stack = at_line(12), .thread = 100}); },
       {Kind::nested_lease}},
      {"ProofComesBeforeNesting",
       [](Scene& s) { s.hold(4, on_thread(leaked())).wait(4, {.stack = at_line(12), .thread = 100}); },
       {Kind::leaked}},
      {"SameThreadAtTheSameLine",
       [](Scene& s) { s.hold(4, on_thread(idle_for(kThreshold))).wait(4, {.stack = at_line(10), .thread = 100}); },
       {Kind::abandoned}},
      {"SameThreadInAnotherTask",
       [](Scene& s) {
         s.hold(4, on_thread(idle_for(100)))
             .wait(4, {.stack = stack_of({{"Job.run", 7}, {"Shop.fetch", 12}}), .thread = 100});
       },
       {}},
      {"NestedWaitIsNotIdleTime",
       [](Scene& s) {
         s.hold(1, with(with(idle_for(kThreshold), &Lease::thread_waited_ms, kThreshold), &Lease::thread_waited_at,
                        at_line(12)));
       },
       {}},
      {"BriefNestingInABusyPool",
       [](Scene& s) {
         s.hold(1, on_thread(idle_for(10)))
             .hold(3, awaiting_for(10))
             .wait(1, {.held_ms = 10, .stack = at_line(12), .thread = 100});
       },
       {}},
  };
}

std::vector<Example> stuck_holders() {
  return {
      {"FullWithNobodyWaiting", [](Scene& s) { s.hold(4, awaiting_for(9 * kThreshold)); }, {}},
      {"SilentWithNoReadTimeout", [](Scene& s) { s.hold(4, awaiting_for(kThreshold)).wait(1); }, {Kind::hung_read}},
      {"SilentShortOfTheThreshold",
       [](Scene& s) { s.hold(4, with(awaiting_for(kThreshold), &Lease::silent_ms, kThreshold - 500)).wait(1); },
       {}},
      {"SilentWithAReadTimeout",
       [](Scene& s) { s.hold(4, awaiting_for(kThreshold, 60'000)).wait(1); },
       {Kind::long_holders}},
      {"SiteCameBackAfterSuchSilences",
       [](Scene& s) {
         s.hold(4, awaiting_for(kThreshold)).wait(1).site({.stack = at_line(10), .longest_silence_ms = 45'000});
       },
       {Kind::long_holders}},
      {"AnotherSiteDid",
       [](Scene& s) {
         s.hold(4, awaiting_for(kThreshold)).wait(1).site({.stack = at_line(11), .longest_silence_ms = 45'000});
       },
       {Kind::hung_read}},
      {"LiveStreams",
       [](Scene& s) { s.hold(4, with(awaiting_for(2 * kThreshold), &Lease::silent_ms, 50)).wait(1); },
       {Kind::long_holders}},
      {"StuckConnecting",
       [](Scene& s) { s.hold(4, {.phase = Phase::connecting, .held_ms = kThreshold}).wait(1); },
       {Kind::connect_stall}},
      {"ConnectsKeepTimingOut",
       [](Scene& s) {
         s.hold(4, {.phase = Phase::connecting, .held_ms = 500})
             .wait(1)
             .seconds(3, 0, {}, {{Outcome::connect_timeout, 4}});
       },
       {Kind::connect_stall}},
      {"OnePollAmongMany",
       [](Scene& s) { s.route().limit = 10, s.hold(1, awaiting_for(kThreshold)).hold(9, awaiting_for(5)).wait(1); },
       {}},
      {"LeakAndHangAtOnce",
       [](Scene& s) { s.hold(2, leaked()).hold(2, awaiting_for(kThreshold)).wait(1); },
       {Kind::leaked, Kind::hung_read}},
  };
}

std::vector<Example> pace() {
  return {
      {"OverloadAtTheUsualPace",
       [](Scene& s) { overload(s, 5, 0).hold(4, awaiting_for(5)).wait(8); },
       {Kind::pool_too_small}},
      {"BurstThatIsOver", [](Scene& s) { overload(s, 50, 49); }, {Kind::pool_too_small}},
      {"BurstLongAgo", [](Scene& s) { overload(s, 70, 69); }, {}},
      {"BurstInItsFirstSecond", [](Scene& s) { overload(s, 0, 0).hold(4, awaiting_for(5)).wait(8); }, {}},
      {"QueueBehindAPause", [](Scene& s) { overload(s, 5, 4, {.paused = true}); }, {}},
      {"QueueBehindOldHolders", [](Scene& s) { overload(s, 9, 2, {.holders_older_than = {3}}); }, {}},
      {"QueueBehindALeakNotYetProven",
       [](Scene& s) { overload(s, 1, 0).hold(3, idle_for(2000)).hold(1, awaiting_for(5)).wait(8); },
       {}},
      {"SmallLeakInAPoolThatIsFarTooSmall",
       [](Scene& s) {
         s.route().limit = 10;
         s.hold(1, leaked())
             .seconds(9, 2, {.peak_leased = 10, .peak_demand = 60, .holders_older_than = {1}},
                      {{Outcome::reused, 400}, {Count::queued, 400}, {Count::wait_timeouts, 9}});
       },
       {Kind::leaked, Kind::pool_too_small}},
      {"OverloadWithARoutineLongTail",
       [](Scene& s) { s.route().holds[6] = 100, overload(s, 9, 2, {.holders_older_than = {3}}); },
       {Kind::pool_too_small}},
      {"WorkerCaughtMidLeaseAtExit",
       [](Scene& s) { overload(s, 9, 0).hold(1, with(idle_for(100), &Lease::ended_idle, true)); },
       {Kind::abandoned, Kind::pool_too_small}},
      {"QueueingTooSlightToMatter",
       [](Scene& s) {
         s.seconds(9, 2, {.peak_leased = 4, .peak_demand = 5},
                   {{Outcome::reused, 200}, {Count::hold_ms, 3000}, {Count::queued, 20}, {Count::queued_ms, 100}});
       },
       {}},
      {"SlowerThanTheNorm",
       [](Scene& s) { slow_responses(s).hold(4, awaiting_for(900)).wait(8); },
       {Kind::slow_upstream}},
      {"OneStallThatIsOver",
       [](Scene& s) {
         slow_responses(s).hold(4, awaiting_for(125)).wait(8);
         s.route().history.erase(s.route().history.begin(), s.route().history.end() - 1);
       },
       {}},
      {"SlowSecondAfterSecond",
       [](Scene& s) { slow_responses(s).hold(4, awaiting_for(125)).wait(8); },
       {Kind::slow_upstream}},
      {"SlowButNobodyStarves",
       [](Scene& s) {
         slow_responses(s).hold(2, awaiting_for(900));
         for (Interval& second : s.route().history)
           second.counts[Count::queued] = second.counts[Count::wait_timeouts] = 0;
       },
       {}},
      {"SlotFreeForAMomentBetweenTimeouts",
       [](Scene& s) { slow_responses(s).hold(3, awaiting_for(900)); },
       {Kind::slow_upstream}},
      {"PollsThatHaveJustTurnedOver",
       [](Scene& s) {
         SiteHistory polls{.stack = at_line(10)};
         polls.outcomes[Outcome::reused] = 4;
         slow_responses(s)
             .hold(4, {.phase = Phase::sending})
             .wait(8)
             .site(polls)
             .site({.stack = at_line(11), .quick_responses = 9});
         for (Lease& lease : s.route().holders) lease.stack = nullptr;
       },
       {}},
      {"SlowSiteThatWasNeverQuick",
       [](Scene& s) {
         slow_responses(s).hold(4, awaiting_for(900)).wait(8).site({.stack = at_line(11), .quick_responses = 9});
       },
       {}},
  };
}

std::vector<Example> waste_and_faults() {
  return {
      {"HalfOfFiftyDiscarded",
       [](Scene& s) { s.seconds(0, 0, {}, {{Outcome::reused, 25}, {Outcome::closed_unread, 25}}); },
       {Kind::connection_churn}},
      {"JustUnderHalf",
       [](Scene& s) { s.seconds(0, 0, {}, {{Outcome::reused, 26}, {Outcome::closed_unread, 25}}); },
       {}},
      {"TooFewToTell", [](Scene& s) { s.seconds(0, 0, {}, {{Outcome::aborted, 49}}); }, {}},
      {"ChurnThatHasStopped",
       [](Scene& s) { s.seconds(20, 10, {}, {{Outcome::aborted, 500}}).seconds(9, 0, {}, {{Outcome::reused, 500}}); },
       {}},
      {"ReusedConnectionsFail",
       [](Scene& s) { s.seconds(90, 89, {}, {{Outcome::stale, 1}}); },
       {Kind::stale_connections}},
      {"OneFailsOnARestart", [](Scene& s) { s.seconds(9, 9, {}, {{Outcome::stale, 1}}); }, {}},
      {"NewOnesFailToo",
       [](Scene& s) { s.seconds(9, 8, {}, {{Outcome::stale, 2}, {Outcome::connect_failed, 2}}); },
       {}},
      {"APoolForEachLease",
       [](Scene& s) {
         s.pool().instances = s.route().counts[Count::grants] = 50, s.pool().last_made_ms = s.process.now_ms;
         s.pool().ended_instances = 50;
       },
       {Kind::pool_per_request}},
      {"APoolForEachTenant",
       [](Scene& s) {
         s.pool().instances = 50, s.route().counts[Count::grants] = 5000, s.pool().last_made_ms = s.process.now_ms;
       },
       {}},
      {"CallsToAClosedPool",
       [](Scene& s) { s.pool().closed_at = at_line(30), s.seconds(1, 0, {}, {{Count::closed_pool_calls, 1}}); },
       {Kind::pool_shut_down}},
      {"PoolCountsMoreThanItGave", [](Scene& s) { s.route().lost_by_library = 1; }, {Kind::lost_by_library}},
      {"OneCallWithNoTimeout",
       [](Scene& s) { s.route().timeouts[Timeout::read] = {500, kTimeoutUnlimited}; },
       {Kind::risky_config}},
      {"DefaultLimitsThatNeverQueued", [](Scene& s) { s.route().default_limit = true; }, {}},
  };
}

class Diagnosis : public testing::TestWithParam<Example> {};

TEST_P(Diagnosis, FindsExactly) {
  Scene scene;
  GetParam().arrange(scene);
  std::vector<std::string_view> found;
  std::vector<std::string_view> expected;
  for (const Finding& finding : diagnose(scene.process, {})) found.push_back(kKindNames[finding.kind]);
  for (const Kind kind : GetParam().expected) expected.push_back(kKindNames[kind]);
  EXPECT_EQ(found, expected);
}

std::string name_of(const testing::TestParamInfo<Example>& example) { return example.param.name; }

// NOLINTBEGIN(bugprone-throwing-static-initialization): GoogleTest's own registration
INSTANTIATE_TEST_SUITE_P(LostLeases, Diagnosis, testing::ValuesIn(lost_leases()), name_of);
INSTANTIATE_TEST_SUITE_P(StuckHolders, Diagnosis, testing::ValuesIn(stuck_holders()), name_of);
INSTANTIATE_TEST_SUITE_P(Pace, Diagnosis, testing::ValuesIn(pace()), name_of);
INSTANTIATE_TEST_SUITE_P(WasteAndFaults, Diagnosis, testing::ValuesIn(waste_and_faults()), name_of);
// NOLINTEND(bugprone-throwing-static-initialization)

TEST(Cause, IsReportedWhereTheSlotsAreHeld) {
  Scene scene;
  scene.pool().limit = 4;
  scene.hold(4, awaiting_for(kThreshold)).add_route("http://victim:80").wait(3);
  const std::vector<Finding> findings = diagnose(scene.process, {});
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].route, "http://reviews:80");
  EXPECT_EQ(findings[0].headline, "4 of 4 slots blocked in a read, 3 callers waiting");
  EXPECT_EQ(status_of(scene.process, scene.pool(), scene.route()), Status::starved);
}

TEST(TimeLeft, ComesFromASteadyRateAndNotFromABurst) {
  Scene steady;
  steady.route().limit = steady.pool().limit = 104;
  for (const Millis age : {31'000, 21'000, 11'000, 1000}) steady.hold(1, with(leaked(), &Lease::held_ms, age));
  EXPECT_EQ(diagnose(steady.process, {}).at(0).evidence.at("empty_in_ms"), Fact(int64_t{1'000'000}));

  Scene burst;
  burst.route().limit = burst.pool().limit = 104;
  EXPECT_FALSE(diagnose(burst.hold(4, leaked()).process, {}).at(0).evidence.contains("empty_in_ms"));
}

TEST(Site, IsNeverGuessed) {
  Scene scene;
  scene.hold(1, leaked()).site({.stack = at_line(10)}).route().holders[0].stack = nullptr;
  const Finding finding = diagnose(scene.process, {}).at(0);
  EXPECT_EQ(finding.site, std::nullopt);
  EXPECT_THAT(finding.summary, HasSubstr("no stack was captured"));
}

}  // namespace
}  // namespace leasewatch::test
