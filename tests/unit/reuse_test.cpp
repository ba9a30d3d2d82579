// The table's limits bound what is live at once, and not a process's life.

#include <gtest/gtest.h>

#include <numeric>
#include <thread>

#include "agent/diagnose/diagnose.h"
#include "tests/unit/rig.h"

namespace leasewatch::test {
namespace {

std::string host(uint32_t number) { return "http://host-" + std::to_string(number) + ":80"; }

const Route* find_route(const Process& process, std::string_view name) {
  for (const Pool& pool : process.pools) {
    const auto found = std::ranges::find(pool.routes, name, &Route::name);
    if (found != pool.routes.end()) return &*found;
  }
  return nullptr;
}

struct Service : Rig {
  shim::Catalog& catalog = recorder.catalog;
  shim::Leases& leases = recorder.leases;
  uint32_t hosts = 0;

  table::PoolId open(std::string_view maker) { return catalog.open_pool("client", 0, stack(maker)); }

  table::RouteId route_of(table::PoolId of, std::string_view name, uint32_t limit = 2) {
    const table::RouteId id = catalog.route(of, name);
    catalog.set_limits(id, limit, 0);
    return id;
  }

  void call(table::RouteId on) {
    const shim::LeaseId id = lease(on);
    ASSERT_TRUE(id);
    recorder.inspector.sample(on, leases.release(id, true), stack("Shop.call"));
  }

  void crawl(uint32_t count) {
    for (; count != 0; --count) call(route(host(++hosts), 2));
  }

  // Two leaked leases and 28 blocked callers, on a new pool. Gives what a reader is told of it.
  std::vector<std::string> incident() {
    const table::RouteId id = route_of(open("Reviews.<init>"), "http://reviews:80");
    std::vector<shim::LeaseId> open_leases{lease(id), lease(id)};
    for (const shim::LeaseId leaked : open_leases) {
      recorder.inspector.describe(leaked, stack("Reviews.fetch"), "");
      leases.prove_leaked(leaked);
    }
    while (open_leases.size() < 30) open_leases.push_back(leases.wait(id, 60'000, open_leases.size()));
    for (int ticks = 0; ticks < 16; ++ticks) {
      for (const shim::LeaseId open_lease : open_leases) recorder.inspector.observe(open_lease, Activity::idle, 0);
      tick(250);
    }
    Process process = read();
    const Route& starved = *find_route(process, "http://reviews:80");
    EXPECT_EQ(std::tuple(starved.limit, starved.leased, starved.waiters.size()), std::tuple(2, 2, 28));
    for (const char* what : {"leases", "routes", "pools", "sites", "stacks"})
      EXPECT_EQ(process.dropped[what], 0) << what;
    std::vector<std::string> told;
    for (const Finding& finding : diagnose(process, {})) {
      if (finding.route == starved.name)
        told.push_back(finding.pool + to_string(finding.site.value_or(Location{})) + finding.headline);
    }
    EXPECT_FALSE(told.empty());
    return told;
  }
};

TEST(Reuse, AfterManyHostsAndPoolsAnIncidentReadsAsInAFreshServiceAndMemoryIsFlat) {
  Service worn;
  const auto wear = [&](uint32_t rounds) {
    for (; rounds != 0; --rounds) {
      worn.crawl(2000);
      for (uint32_t number = 0; number < 500; ++number) {
        // Half are closed, half are just dropped, and no collection finds either.
        const table::PoolId pool = worn.open(number % 2 == 0 ? "Closed.make" : "Dropped.make");
        worn.call(worn.route_of(pool, host(number)));
        if (number % 2 == 0) worn.catalog.close_pool(pool, 0);
      }
      if (rounds % 10 == 0) worn.tick();
    }
  };
  wear(40);
  const size_t bytes = worn.bytes_in_use();
  wear(60);
  EXPECT_LE(worn.bytes_in_use(), bytes + bytes / 20);
  EXPECT_EQ(worn.incident(), Service().incident());
}

TEST(Reuse, WorksInABurstBetweenTwoTicks) {
  Service worn;
  worn.crawl(3 * table::kMaxRoutes);
  EXPECT_EQ(worn.incident(), Service().incident());
}

TEST(Reuse, ThePoolsOfOneLineAndTheirLeasesAreAllCounted) {
  for (const bool closed : {true, false}) {
    Service service;
    for (uint32_t number = 0; number < 9000; ++number) {
      const table::PoolId pool = service.open("Orders.open");
      service.call(service.route_of(pool, host(number)));
      if (closed) service.catalog.close_pool(pool, 0);
    }
    std::array<uint64_t, 3> made_ended_leases{};
    for (const Pool& pool : service.read().pools) {
      made_ended_leases[0] += pool.instances;
      made_ended_leases[1] += pool.ended_instances;
      made_ended_leases[2] += pool.forgotten_leases;
      for (const Route& route : pool.routes) made_ended_leases[2] += route.counts[Count::grants];
    }
    EXPECT_EQ(made_ended_leases, (std::array<uint64_t, 3>{9000, closed ? 9000U : 0U, 9000}));
  }
}

TEST(Reuse, TheCountsOfRoutesThatNoReadSawAreKept) {
  constexpr uint32_t kHosts = 10'000;
  Service service;
  service.crawl(kHosts);
  const Process process = service.read();
  const Forgotten& forgotten = process.forgotten;
  const uint64_t unlisted = kHosts - process.pools.at(0).routes.size();
  EXPECT_GT(unlisted, 0);
  EXPECT_EQ(std::pair(forgotten.counts[Count::grants], forgotten.counts[Outcome::reused]),
            std::pair(unlisted, unlisted));
  for (const Histogram& times : {forgotten.waits, forgotten.holds})
    EXPECT_EQ(std::reduce(times.begin(), times.end()), unlisted);
}

TEST(Reuse, AThousandLivePoolsFromOneLineKeepTheirOwnLimits) {
  Service service;
  for (uint32_t limit = 1; limit <= 1000; ++limit)
    service.call(service.route_of(service.open("Tenant.open"), "db", limit));
  uint32_t limit = 0;
  for (const Pool& pool : service.read().pools) EXPECT_EQ(pool.routes.at(0).limit, ++limit);
  EXPECT_EQ(limit, 1000);
}

TEST(Reuse, APoolThatLostItsRecordGetsOneAgainUnderItsOwnName) {
  Service service;
  const table::PoolId quiet = service.open("Quiet.<init>");
  const table::RouteId first = service.route_of(quiet, "db");
  service.call(first);
  for (uint32_t number = 0; service.catalog.is_current(first); ++number) {
    ASSERT_LT(number, 3 * table::kMaxPools);
    service.call(service.route_of(service.open("Dropped.make"), "other"));
  }
  EXPECT_FALSE(service.lease(first));
  EXPECT_TRUE(service.lease(service.route_of(quiet, "db", 7)));
  Process process = service.read();
  const Pool& pool = *std::ranges::find(process.pools, 1U, &Pool::leased);
  EXPECT_EQ(std::tuple(pool.name, pool.instances, pool.routes.at(0).limit), std::tuple("Quiet.<init>", 1, 7));
  EXPECT_EQ(process.dropped["leases"], 0);
}

TEST(Reuse, SparesLeasesEvidenceTroubleAndSteadyUse) {
  Service service;
  service.lease(service.route("held"));
  service.leases.wait(service.route("awaited"), 0, 1);
  service.leases.orphan(service.lease(service.route("orphaned")), Activity::idle);
  service.leases.take_back(service.lease(service.route("collected")), Outcome::collected);
  service.recorder.connects.begin(service.route("connecting"));
  service.leases.give_up(service.leases.wait(service.route("timed out"), 1, 1), true);
  for (int calls = 0; calls < 100; ++calls) service.call(service.route("steady"));
  service.call(service.route("quiet"));
  service.tick();
  service.crawl(3 * table::kMaxRoutes);
  const Process process = service.read();
  for (const char* name : {"held", "awaited", "orphaned", "collected", "connecting", "timed out", "steady"})
    EXPECT_NE(find_route(process, name), nullptr) << name;
  EXPECT_EQ(find_route(process, "quiet"), nullptr);
}

TEST(Reuse, ARecordStartsFromNothingAndIgnoresItsLastRoute) {
  Service service;
  const table::RouteId old = service.route("old", 9);
  const shim::LeaseId lease = service.lease(old);
  service.leases.bind(lease, 77);
  service.tick();
  service.recorder.holders.record(lease, {}, 0);
  service.leases.release(lease, true);
  for (int calls = 0; calls < 10; ++calls) service.call(old);
  service.recorder.inspector.idle_connection(old, 77);
  service.tick();
  table::RouteId heir = 0;
  while (heir % table::kMaxRoutes != old) heir = service.route(host(++service.hosts));
  EXPECT_FALSE(service.catalog.is_current(old));

  service.catalog.set_limits(old, 5, 5);
  service.leases.count(old, Count::retries);
  service.recorder.connects.begin(old);
  service.recorder.inspector.lost_by_library(old);
  service.recorder.inspector.sample(old, {}, service.stack("Shop.call"));
  Process process = service.read();
  const Route& fresh = *find_route(process, host(service.hosts));
  EXPECT_NE(fresh.id, old);
  EXPECT_EQ(fresh.counts, Counts{});
  EXPECT_EQ(fresh.limit + fresh.idle + fresh.hold_norm_us + fresh.connects.under_way, 0);
  EXPECT_EQ(fresh.history.size() + fresh.sites.size() + fresh.looks.size() + fresh.idle_sockets.size() +
                fresh.new_cookies.size(),
            0);

  service.call(heir);
  service.tick();
  process = service.read();
  const Route& used = *find_route(process, host(service.hosts));
  EXPECT_EQ(std::tuple(used.history.at(0).counts[Count::grants], used.last_ten_minutes[Count::grants]),
            std::tuple(1, 1));
  EXPECT_EQ(used.hold_norm_us + used.lost_by_library, 0);
}

TEST(Reuse, ASlowCrawlerNeedsFewRecords) {
  Service service;
  for (int minute = 0; minute < 60; ++minute) {
    service.crawl(60);
    service.tick(60'000);
  }
  EXPECT_EQ(service.read().pools.at(0).routes.size(), shim::RouteBook::kAlwaysKept);
}

TEST(Reuse, SitesOfQuietRoutesMakeRoom) {
  Service service;
  for (uint32_t site = 0; site < 2 * table::kMaxSites; ++site)
    service.recorder.inspector.sample(service.route(host(site / 8)), {}, service.stack("Shop.call", site % 8));
  EXPECT_EQ(service.read().dropped["sites"], 0);
}

TEST(Reuse, NoLeaseIsLostOrPutOnAnotherRouteWhileRecordsChangeHands) {
  constexpr uint32_t kCallers = 3;
  constexpr uint32_t kCalls = 20'000;
  Service service;
  // With nearly all records held, the few that are left change hands all the time.
  while (service.hosts < table::kMaxRoutes - 300) service.lease(service.route(host(++service.hosts)));
  std::atomic<uint32_t> working = kCallers;
  const auto work = [&](uint32_t caller) {
    std::array<table::RouteId, 120> routes{};
    for (uint32_t call = 0; call < kCalls; ++call) {
      const size_t index = call % routes.size();
      const std::string name = std::to_string(caller) + "-" + std::to_string(index);
      shim::LeaseId lease = routes[index] != 0 ? service.lease(routes[index]) : shim::LeaseId{};
      while (!lease) lease = service.lease(routes[index] = service.catalog.route(service.pool, name));
      ASSERT_EQ(service.catalog.route(service.pool, name), routes[index]);
      service.leases.release(lease, true);
    }
  };
  {
    std::vector<std::jthread> callers;
    callers.reserve(kCallers);
    for (uint32_t caller = 0; caller < kCallers; ++caller)
      callers.emplace_back([&, caller] { work(caller), --working; });
    for (; working != 0; std::this_thread::sleep_for(std::chrono::milliseconds(20))) service.tick();
  }
  const Pool pool = service.read().pools.at(0);
  uint64_t granted = pool.forgotten_leases;
  for (const Route& route : pool.routes) granted += route.counts[Count::grants];
  EXPECT_GT(pool.forgotten_leases, 0);
  EXPECT_EQ(std::pair(granted, pool.leased), std::pair(uint64_t{kCallers} * kCalls + service.hosts, service.hosts));
}

TEST(History, CountsTenMinutesOfABusyRoute) {
  Service service;
  const table::RouteId route = service.route("route");
  service.leases.release(service.lease(route), false, Outcome::stale);
  const auto stale_after = [&](int seconds) {
    for (int ticks = 0; ticks < seconds * 4; ++ticks) service.call(route), service.tick(250);
    return service.read().pools.at(0).routes.at(0).last_ten_minutes[Outcome::stale];
  };
  EXPECT_EQ(stale_after(600), 1);
  EXPECT_EQ(stale_after(61), 0);
}

}  // namespace
}  // namespace leasewatch::test
