// What is concluded from looks at the holders of a pool that shows no requests, such as a database's.

#include <gmock/gmock.h>

#include "tests/unit/snapshots.h"

namespace leasewatch::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Stack later_in_site() { return at_line(12); }
Stack idle_worker() { return push_frame(nullptr, {"java.lang.Thread.run"}, Owner::plumbing); }

class Database : public Scene {
 public:
  Database() {
    pool().description = description = std::make_shared<Description>();
    description->add("peer", "database");
    route().hold_norm_us = 12'000;
  }

  // Each on a thread of its own.
  Database& holders(uint32_t count, Millis silent_ms, const Busy& busy) {
    const bool blocked = busy.doing == Doing::own_connection;
    hold(count, {.activity = blocked ? Activity::reading : Activity::unknown,
                 .held_ms = silent_ms,
                 .silent_ms = silent_ms,
                 .thread = 100 + route().holders.size(),
                 .busy = busy});
    for (uint32_t look = 0; look < 4 * count; ++look)
      route().looks.push_back({kNow - look % 4, true, at_line(10), busy});
    return *this;
  }

  // Twelve callers for six seconds, some of whom time out.
  Database& starve(uint32_t hold_ms) {
    const uint32_t returns = 4000 / hold_ms;
    wait(8).seconds(5, 0, {.peak_leased = 4, .peak_demand = 12},
                    {{Count::grants, returns},
                     {Outcome::reused, returns},
                     {Count::hold_ms, returns * hold_ms},
                     {Count::queued, 20},
                     {Count::wait_timeouts, 5}});
    return *this;
  }

  std::vector<std::string_view> kinds() const {
    std::vector<std::string_view> names;
    for (const Finding& finding : diagnose(process, {})) names.push_back(kKindNames[finding.kind]);
    return names;
  }

  Finding only() const {
    const std::vector<Finding> findings = diagnose(process, {});
    EXPECT_EQ(findings.size(), 1);
    return findings.at(0);
  }
};

TEST(HeldElsewhere, NamesTheLineAndTheRouteThatIsAwaited) {
  Database scene;
  scene.holders(4, 400, {.stack = later_in_site(), .doing = Doing::other_pool, .waits_on = 9}).starve(2000);
  scene.process.pools.push_back({.name = "Payments.<init>", .routes = {{.id = 9, .name = "https://payments:443"}}});
  const Finding finding = scene.only();
  EXPECT_EQ(finding.kind, Kind::held_elsewhere);
  EXPECT_EQ(finding.busy_at, site_location(later_in_site()));
  EXPECT_EQ(finding.caused_by, RouteName("Payments.<init>", "https://payments:443"));
  EXPECT_THAT(finding.summary, HasSubstr("Holds went from 12 ms to 2 s"));
  EXPECT_THAT(finding.advice, HasSubstr("only delays"));
}

TEST(HeldElsewhere, SaysThatABiggerPoolHelpsOnlyWhereTheTimeIsSteady) {
  Database scene;
  scene.route().hold_norm_us = 400'000;
  EXPECT_THAT(scene.holders(4, 200, {.stack = later_in_site(), .doing = Doing::sleep}).starve(400).only().advice,
              HasSubstr("a bigger pool helps too"));
}

TEST(HeldElsewhere, IsNotALeakThatHasYetToReachTheThreshold) {
  EXPECT_THAT(Database().holders(4, 3000, {.stack = idle_worker(), .doing = Doing::lock}).starve(5000).kinds(),
              IsEmpty());
}

TEST(OwnConnection, IsASlowUpstreamAboveTheNormAndASmallPoolAtIt) {
  const Busy blocked{.stack = later_in_site(), .doing = Doing::own_connection};
  EXPECT_THAT(Database().holders(4, 400, blocked).starve(2000).kinds(), ElementsAre("slow_upstream"));
  EXPECT_THAT(Database().holders(4, 5, blocked).starve(12).kinds(), ElementsAre("pool_too_small"));
}

TEST(OwnConnection, IsThrottlingWhereTheAnswersLieUnread) {
  Database scene;
  scene.holders(4, 400, {.stack = later_in_site(), .doing = Doing::own_connection, .unread = true}).starve(500);
  scene.process.throttled_share = 0.8;
  EXPECT_THAT(scene.kinds(), ElementsAre("throttled"));
}

TEST(OwnConnection, StaysTheDatabasesFaultInAThrottledProcessThatWaitsForSeconds) {
  Database scene;
  scene.holders(4, 5000, {.stack = later_in_site(), .doing = Doing::own_connection}).starve(5000);
  scene.process.throttled_share = 0.8;
  EXPECT_THAT(scene.kinds(), ElementsAre("slow_upstream"));
}

TEST(SilentConnection, IsAccusedOnlyWithASecondOrWithStarvingCallers) {
  const Busy left{.stack = idle_worker(), .doing = Doing::lock, .socket_seen = true};
  EXPECT_THAT(Database().holders(1, kThreshold, left).kinds(), IsEmpty());
  EXPECT_THAT(Database().holders(2, kThreshold - 1, left).kinds(), IsEmpty());
  EXPECT_THAT(Database().holders(2, kThreshold, left).kinds(), ElementsAre("abandoned"));
  Database starving;
  starving.holders(1, kThreshold, left).holders(3, 5, {.doing = Doing::own_connection}).wait(2);
  EXPECT_THAT(starving.kinds(), ElementsAre("abandoned"));
}

TEST(SilentConnection, IsNotAccusedWhileItsThreadIsInsideTheCodeThatTookIt) {
  const Busy inside{.stack = later_in_site(), .doing = Doing::sleep, .socket_seen = true};
  EXPECT_THAT(Database().holders(3, 9 * kThreshold, inside).kinds(), IsEmpty());
}

TEST(CannotConnect, GivesTheErrorAndNoSize) {
  Database scene;
  scene.route().default_limit = true;
  scene.route().connects = {.error = "PSQLException (SQLState 53300)", .failed_ms = scene.process.now_ms - 900};
  const Finding finding = scene.holders(2, 5, {.doing = Doing::own_connection}).starve(12).only();
  EXPECT_EQ(finding.kind, Kind::cannot_connect);
  EXPECT_THAT(finding.summary, HasSubstr("SQLState 53300"));

  scene.route().connects.succeeded_ms = scene.process.now_ms;
  EXPECT_THAT(scene.kinds(), Not(testing::Contains("cannot_connect")));
}

TEST(Status, IsNeverOkWithAWaiterOrAFreshTimeoutWhateverTheLimit) {
  for (const bool waiter : {true, false}) {
    Scene scene;
    scene.pool().limit = scene.route().limit = 0;
    waiter ? scene.wait(1) : scene.seconds(1, 1, {}, {{Count::wait_timeouts, 1}});
    EXPECT_EQ(status_of(scene.process, scene.pool(), scene.route()), Status::starved);
  }
}

TEST(Presence, FollowsTheApplicationsFrames) {
  const Stack taken = stack_of({{"Worker.run", 3}, {"Shop.order", 10}});
  EXPECT_EQ(presence_of(taken, stack_of({{"Worker.run", 3}, {"Shop.order", 14}})), Presence::inside);
  EXPECT_EQ(presence_of(taken, stack_of({{"Worker.run", 3}, {"Shop.order", 10}, {"Orders.place", 2}})),
            Presence::inside);
  EXPECT_EQ(presence_of(taken, stack_of({{"Worker.run", 3}, {"Shop.order", 8}})), Presence::returned);
  EXPECT_EQ(presence_of(taken, stack_of({{"Worker.run", 2}})), Presence::returned);
  EXPECT_EQ(presence_of(taken, stack_of({{"Api.other", 2}})), Presence::left);
  EXPECT_EQ(presence_of(taken, idle_worker()), Presence::left);
}

}  // namespace
}  // namespace leasewatch::test
