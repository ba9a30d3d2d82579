#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <thread>

#include "tests/unit/rig.h"

namespace leasewatch::test {
namespace {

using shim::LeaseId;

// What each call should do, written down a second time and as plainly as possible.
class Model {
 public:
  explicit Model(uint32_t seed) : random_(seed) {
    for (size_t index = 0; index < routes_.size(); ++index)
      routes_[index].id = rig_.route("route" + std::to_string(index), 1'000'000);
  }

  void step() {
    if (history_.empty() || below(5) == 0) return start_wait();
    // Mostly a recent lease; sometimes one that ended long ago and whose slot has a new tenant.
    Entry& entry = history_[history_.size() - 1 - below(std::min<size_t>(history_.size(), below(10) == 0 ? 1000 : 6))];
    switch (below(9)) {
      case 0: return give_up(entry, below(2) == 0);
      case 1:
      case 2: return grant(entry);
      case 3: return respond(entry);
      case 4:
      case 5: return release(entry, below(2) == 0);
      case 6: return prove(entry);
      case 7: return below(4) == 0 ? orphan(entry) : void();
      default: return rig_.tick();
    }
  }

  void check() {
    const Process process = rig_.read();
    for (size_t index = 0; index < routes_.size(); ++index) {
      const Route& route = process.pools.at(0).routes.at(index);
      const auto count = [&](auto test) {
        return std::ranges::count_if(history_, [&](const Entry& one) { return one.route == index && test(one); });
      };
      for (const Count what : {Count::grants, Count::wait_timeouts, Count::responses, Count::leaked}) {
        ASSERT_EQ(route.counts[what], routes_[index].counts[what]) << "count " << static_cast<int>(what);
      }
      for (const Outcome what : {Outcome::reused, Outcome::closed_unread, Outcome::discarded, Outcome::pool_closed}) {
        ASSERT_EQ(route.counts[what], routes_[index].counts[what]) << "count " << static_cast<int>(what);
      }
      ASSERT_EQ(route.leased, count([](const Entry& one) { return one.state == kHeld && !one.orphaned; }));
      ASSERT_EQ(std::ssize(route.holders), count([](const Entry& one) { return one.state == kHeld; }));
      ASSERT_EQ(std::ranges::count_if(route.holders, &Lease::leaked),
                count([](const Entry& one) { return one.state == kHeld && one.leaked; }));
      ASSERT_EQ(table::occupancy_of(rig_.table.routes[routes_[index].id]).waiting,
                count([](const Entry& one) { return one.state == kWaiting; }));
      ASSERT_EQ(std::accumulate(route.waits.begin(), route.waits.end(), uint64_t{0}),
                count([](const Entry& one) { return one.state != kWaiting; }));
      ASSERT_EQ(std::accumulate(route.holds.begin(), route.holds.end(), uint64_t{0}),
                route.counts[Count::grants] - route.leased);
    }
  }

 private:
  enum State : uint8_t { kWaiting, kHeld, kOver };
  struct Entry {
    LeaseId id;
    size_t route;
    State state = kWaiting;
    bool responded = false;
    bool leaked = false;
    bool orphaned = false;
  };
  struct Expected {
    table::RouteId id = 0;
    Counts counts{};
  };

  size_t below(size_t bound) { return random_() % bound; }
  shim::Leases& leases() { return rig_.recorder.leases; }
  void count(const Entry& entry, auto what) { ++routes_[entry.route].counts[what]; }

  void start_wait() {
    const size_t route = below(routes_.size());
    history_.push_back({leases().wait(routes_[route].id, 1000, 1), route});
  }

  void give_up(Entry& entry, bool timed_out) {
    leases().give_up(entry.id, timed_out);
    if (entry.state != kWaiting) return;
    entry.state = kOver;
    if (timed_out) count(entry, Count::wait_timeouts);
  }

  void grant(Entry& entry) {
    leases().grant(entry.id);
    if (entry.state != kWaiting) return;
    entry.state = kHeld;
    count(entry, Count::grants);
  }

  void respond(Entry& entry) {
    leases().responded(entry.id, 200);
    if (entry.state == kHeld && !std::exchange(entry.responded, true)) count(entry, Count::responses);
  }

  void release(Entry& entry, bool reusable) {
    leases().release(entry.id, reusable);
    if (entry.state != kHeld) return;
    entry.state = kOver;
    if (!entry.orphaned)
      count(entry, reusable ? Outcome::reused : entry.responded ? Outcome::closed_unread : Outcome::discarded);
  }

  void prove(Entry& entry) {
    leases().prove_leaked(entry.id);
    if (entry.state == kHeld && !std::exchange(entry.leaked, true)) count(entry, Count::leaked);
  }

  void orphan(Entry& entry) {
    const bool reading = below(2) == 0;
    leases().orphan(entry.id, reading ? Activity::reading : Activity::idle);
    if (entry.state != kHeld || std::exchange(entry.orphaned, true)) return;
    count(entry, Outcome::pool_closed);
    if (reading && !entry.leaked) entry.state = kOver;
  }

  std::mt19937 random_;
  Rig rig_;
  std::array<Expected, 3> routes_;
  std::vector<Entry> history_;
};

TEST(Recorder, AgreesWithAModelOnRandomHistories) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    Model model(seed);
    for (int step = 1; step <= 2000; ++step) {
      model.step();
      if (step % 100 == 0) {
        ASSERT_NO_FATAL_FAILURE(model.check()) << "seed " << seed << ", step " << step;
      }
    }
  }
}

TEST(Recorder, CountsEachLeaseOnceWhenThreadsRaceToReleaseIt) {
  constexpr uint64_t kThreads = 8;
  constexpr uint64_t kEach = 50'000;
  Rig rig;
  const table::RouteId route = rig.route("route");
  std::atomic<LeaseId> latest;
  std::atomic<uint64_t> running = kThreads;
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (uint64_t i = 0; i < kEach; ++i) {
        const LeaseId own = rig.lease(route);
        rig.recorder.leases.release(latest.exchange(own), true);
        rig.recorder.leases.responded(own, 200);
        rig.recorder.leases.release(own, true);
      }
      --running;
    });
  }
  while (running != 0) {
    rig.tick();
    ASSERT_LE(rig.read().pools.at(0).routes.at(0).leased, kThreads * 2);
  }
  const Route end = rig.read().pools.at(0).routes.at(0);
  EXPECT_EQ(end.counts[Count::grants], kThreads * kEach);
  EXPECT_EQ(end.counts[Outcome::reused], kThreads * kEach);
  EXPECT_EQ(end.leased + end.holders.size(), 0);
}

TEST(Recorder, CountsIdleTimeOnlyWhileTheProcessRunsAndNothingMoves) {
  Rig rig;
  const LeaseId lease = rig.lease(rig.route("route"));
  const auto idle_after = [&](Millis gap, Activity activity, uint64_t progress) {
    rig.recorder.inspector.observe(lease, activity, progress);
    rig.tick(gap);
    return rig.read().pools.at(0).routes.at(0).holders.at(0).idle_ms;
  };
  idle_after(250, Activity::idle, 0);
  EXPECT_EQ(idle_after(250, Activity::idle, 0), 250);
  EXPECT_EQ(idle_after(60'000, Activity::idle, 0), 500);
  rig.tick(250);
  EXPECT_EQ(idle_after(250, Activity::idle, 0), 750) << "a tick with no look adds nothing";
  EXPECT_EQ(idle_after(250, Activity::idle, 1), 0);
  EXPECT_EQ(idle_after(250, Activity::reading, 1), 0);
  EXPECT_EQ(idle_after(250, Activity::unknown, 1), 0);
}

TEST(Recorder, CountsCallersAsQueuedThatAllCameBeforeTheFirstGrant) {
  Rig rig;
  shim::Leases& leases = rig.recorder.leases;
  std::vector<LeaseId> waiters;
  for (const char* name : {"a", "b", "c", "c", "c"}) {
    const table::RouteId route = rig.route(name);
    rig.recorder.catalog.set_limits(route, 50, 2);
    waiters.push_back(leases.wait(route, 1000, 1));
  }
  const auto queued = [&](Count count) {
    rig.tick();
    uint64_t total = 0;
    for (const Process process = rig.read(); const Route& route : process.pools[0].routes) total += route.counts[count];
    return total;
  };
  leases.grant(waiters[0]);
  EXPECT_EQ(queued(Count::queued), 0) << "a slot is still free";
  leases.grant(waiters[1]);
  EXPECT_EQ(queued(Count::queued), 3);
  EXPECT_EQ(queued(Count::queued_on_total), 3) << "and each is counted once";
}

TEST(Recorder, LearnsNoNormFromHoldsThatCallersQueuedBehind) {
  Rig rig;
  shim::Leases& leases = rig.recorder.leases;
  const table::RouteId route = rig.route("route", 8);
  const auto norm_after_round = [&](bool with_waiter) {
    std::array<LeaseId, 8> holders;
    std::ranges::generate(holders, [&] { return rig.lease(route); });
    const LeaseId waiter = with_waiter ? leases.wait(route, 1000, 2) : LeaseId{};
    for (int tick = 0; tick < 10; ++tick) rig.tick();
    leases.give_up(waiter, true);
    for (int tick = 0; tick < 2; ++tick) rig.tick();
    for (const LeaseId holder : holders) {
      rig.table.leases[holder.slot].since_ms.set(shim::now_ms() - 1500);
      leases.release(holder, true);
    }
    for (int tick = 0; tick < 2; ++tick) rig.tick();
    return rig.read().pools.at(0).routes.at(0).hold_norm_us;
  };
  EXPECT_EQ(norm_after_round(true), 0);
  EXPECT_GE(norm_after_round(false), 1'500'000);
}

TEST(Recorder, KeepsStacksForErrorsOnceTheRoutineBudgetIsSpent) {
  Rig rig(false);
  shim::Leases& leases = rig.recorder.leases;
  const table::RouteId route = rig.route("route");
  LeaseId lease = rig.lease(route);
  for (; lease.capture_stack != 0; lease = rig.lease(route)) {
    leases.stack_captured(lease, 10'000);
    leases.release(lease, true);
  }
  EXPECT_FALSE(leases.responded(lease, 200));
  EXPECT_TRUE(leases.responded(lease, 503));
  leases.prove_leaked(lease);
  rig.tick(0);
  EXPECT_TRUE(rig.lease(route).capture_stack) << "a leak with no stack makes its route capture them";
}

}  // namespace
}  // namespace leasewatch::test
