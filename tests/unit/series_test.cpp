#include "agent/render/series.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "agent/model/verdicts.h"
#include "agent/render/metrics.h"

namespace leasewatch {
namespace {

constexpr Millis kMinuteMs = 60'000;

// One pool with a total of 20, and one lease ever granted on each route.
Process service(uint64_t key, const std::string& name, uint32_t routes) {
  Pool pool{.name = "Client.<init>", .limit = 20};
  for (uint32_t id = 1; id <= routes; ++id) {
    Route& route = pool.routes.emplace_back(Route{.id = id, .name = "http://host-" + std::to_string(id)});
    route.counts[Count::grants] = 1;
  }
  return {.key = key, .service = name, .pools = {pool}};
}

SeriesBook::Labels first_route_of(const std::string& name) {
  return {{"service", name}, {"pool", "Client.<init>"}, {"route", "http://host-1"}};
}

TEST(Series, FoldedRoutesAddUpAndShareTheirPoolsTotal) {
  SeriesBook book(4);
  book.add(service(1, "crawler", 10), {}, 0);
  const auto& other = book.series().at({{"service", "crawler"}, {"pool", "other"}, {"route", "other"}});
  EXPECT_EQ(other.counters.counts[Count::grants], 6U);
  EXPECT_EQ(other.gauges.pool_limit.value(), 20U);
  EXPECT_EQ(book.dropped().at("series"), 6U);
}

uint64_t all_leases(const SeriesBook& book) {
  uint64_t leases = 0;
  for (const auto& [labels, series] : book.series()) leases += series.counters.counts[Count::grants];
  return leases;
}

void scrape(SeriesBook& book, const Process& process, Millis now) {
  Report report = describe_process(process);
  make_verdicts(report);
  book.clear_gauges(now);
  book.add(process, report, now);
}

bool has_series(const SeriesBook& book, const Process& process, const Route& route) {
  return book.series().contains({{"service", process.service}, {"pool", "Client.<init>"}, {"route", route.name}});
}

void starve(Route& route) {
  route.limit = route.leased = 1;
  route.waiters.push_back({.phase = Phase::waiting, .age_ms = 2000, .held_ms = 2000});
}

TEST(Series, TenThousandHostsCalledOnceMakeASmallScrape) {
  SeriesBook book(4000);
  Process crawler = service(1, "crawler", 10'000);
  crawler.labels = {{"namespace", "search"}, {"pod", "crawler-7d9c5b7f6d-x2x9k"}, {"container", "crawler"}};
  scrape(book, crawler, 0);
  const std::string text = to_metrics(book, {.kernel_tracing = true});
  EXPECT_LT(std::ranges::count(text, '\n'), 5000);
  EXPECT_LT(text.size(), 500'000U);
  EXPECT_EQ(all_leases(book), 10'000U);
}

TEST(Series, RouteEarnsItsSeriesByTrafficAndLeavesItsEarlierCountsBehind) {
  SeriesBook book(4000);
  Process crawler = service(1, "crawler", 50);
  Route& last = crawler.pools[0].routes.back();
  scrape(book, crawler, 0);
  EXPECT_FALSE(has_series(book, crawler, last));
  last.counts[Count::grants] = SeriesBook::kLeasesToEarn;
  scrape(book, crawler, 1);
  EXPECT_TRUE(has_series(book, crawler, last));
  EXPECT_EQ(all_leases(book), 49 + SeriesBook::kLeasesToEarn);
}

TEST(Series, StarvedRouteHasItsSeriesEvenPastTheCapUntilItIsLongCalm) {
  SeriesBook book(4);
  Process crawler = service(1, "crawler", 50);
  Route& last = crawler.pools[0].routes.back();
  scrape(book, crawler, 0);
  starve(last);
  scrape(book, crawler, 1);
  const SeriesBook::Labels labels{{"service", "crawler"}, {"pool", "Client.<init>"}, {"route", last.name}};
  EXPECT_EQ(book.series().at(labels).gauges.health, RouteHealth::starved);
  last.waiters.clear();
  scrape(book, crawler, 4 * kMinuteMs);
  EXPECT_EQ(book.series().at(labels).gauges.leased, 1U);
  for (const Millis minutes : {6, 12}) scrape(book, crawler, minutes * kMinuteMs);
  EXPECT_FALSE(has_series(book, crawler, last));
}

TEST(Series, RoutesThatVanishAreForgottenAndTheirCountsStay) {
  SeriesBook book(4000);
  for (uint32_t round = 1; round <= 100; ++round) {
    Process crawler = service(1, "crawler", 100);
    for (Route& route : crawler.pools[0].routes) route.name += std::to_string(route.id += round * 1000);
    scrape(book, crawler, round);
    ASSERT_EQ(all_leases(book), round * 100);
  }
  EXPECT_EQ(book.routes_remembered(), 200U);
  EXPECT_EQ(book.series().size(), SeriesBook::kFreeRoutes + 1);
}

TEST(Series, RouteMissedByOneReadingIsNotCountedTwice) {
  SeriesBook book(4000);
  for (const uint32_t routes : {2U, 1U, 2U}) scrape(book, service(1, "orders", routes), 0);
  EXPECT_EQ(all_leases(book), 2U);
}

TEST(Series, OneMemberWithNoLimitLeavesTheWholeWithNone) {
  SeriesBook book(4);
  Process unlimited = service(2, "orders", 1);
  unlimited.pools[0].limit = 0;
  book.add(service(1, "orders", 1), {}, 0);
  book.add(unlimited, {}, 0);
  EXPECT_EQ(book.series().at(first_route_of("orders")).gauges.pool_limit.value(), std::nullopt);
}

TEST(Series, EndlessServiceNamesStayBounded) {
  SeriesBook book(10);
  for (uint64_t key = 1; key <= 10'000; ++key) {
    book.add(service(key, "job-" + std::to_string(key), 1), {}, 0);
    book.forget_process(key);
  }
  EXPECT_LT(book.series().size(), 300U);
  EXPECT_EQ(all_leases(book), 10'000U);
}

TEST(Series, GoneServiceIsKeptForAnHour) {
  SeriesBook book(100);
  book.add(service(1, "orders", 1), {}, 0);
  book.forget_process(1);
  book.clear_gauges(59 * kMinuteMs);
  EXPECT_TRUE(book.series().contains(first_route_of("orders")));
  book.clear_gauges(61 * kMinuteMs);
  EXPECT_TRUE(book.series().empty());
}

TEST(Series, GoneServiceMakesRoomSoonerWhenRoomIsShort) {
  SeriesBook book(4);
  book.add(service(1, "old", 3), {}, 0);
  book.add(service(2, "live", 1), {}, 0);
  book.forget_process(1);
  book.clear_gauges(6 * kMinuteMs);
  book.add(service(3, "new", 1), {}, 6 * kMinuteMs);
  EXPECT_TRUE(book.series().contains(first_route_of("live")));
  EXPECT_TRUE(book.series().contains(first_route_of("new")));
  EXPECT_EQ(book.series().size(), 2U);
}

TEST(Series, FoldedSiteIsCountedOnceHoweverOftenItIsScraped) {
  SeriesBook book(4);
  Report report;
  for (uint32_t line = 1; line <= SeriesBook::kSitesPerRoute + 3; ++line) {
    Finding& finding =
        report.findings.emplace_back(Finding{.count = 2, .pool = "Client.<init>", .route = "http://host-1"});
    finding.site = Location{.function = "Client.fetch" + std::to_string(line)};
  }
  for (Millis now = 0; now < 3; ++now) {
    book.clear_gauges(now);
    book.add(service(1, "orders", 1), report, now);
  }
  EXPECT_EQ(book.dropped().at("series"), 3U);
  EXPECT_EQ(book.series().at(first_route_of("orders")).gauges.findings.at({Kind::leaked, "other"}), 6U);
}

}  // namespace
}  // namespace leasewatch
