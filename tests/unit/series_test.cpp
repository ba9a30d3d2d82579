#include "agent/render/series.h"

#include <gtest/gtest.h>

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
  uint64_t leases = 0;
  for (const auto& [labels, series] : book.series()) leases += series.counters.counts[Count::grants];
  EXPECT_EQ(leases, 10'000U);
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
  std::vector<Finding> findings;
  for (uint32_t line = 1; line <= SeriesBook::kSitesPerRoute + 3; ++line) {
    Finding& finding = findings.emplace_back(Finding{.count = 2, .pool = "Client.<init>", .route = "http://host-1"});
    finding.site = Location{.function = "Client.fetch" + std::to_string(line)};
  }
  for (Millis now = 0; now < 3; ++now) {
    book.clear_gauges(now);
    book.add(service(1, "orders", 1), findings, now);
  }
  EXPECT_EQ(book.dropped().at("series"), 3U);
  EXPECT_EQ(book.series().at(first_route_of("orders")).gauges.findings.at({Kind::leaked, "other"}), 6U);
}

}  // namespace
}  // namespace leasewatch
