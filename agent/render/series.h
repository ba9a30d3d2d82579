#pragma once

#include <set>

#include "agent/diagnose/diagnose.h"
#include "agent/model/summed_limit.h"

namespace leasewatch {

// The numbers behind the metrics, by label set. Counters here outlive the routes and processes that fed them.
class SeriesBook {
 public:
  using Labels = std::map<std::string, std::string>;
  using Findings = std::map<std::pair<Kind, std::string>, uint64_t>;  // leases, by kind and site

  struct Counters {
    Counts counts{};
    Histogram waits{};
    Histogram holds{};
    SocketCounts sockets;
  };

  struct BusyHolders {
    Kind kind = Kind::leaked;
    std::string site;
    std::string busy_at;
    std::string_view doing;
    std::string caused_by;
    auto operator<=>(const BusyHolders&) const = default;
  };

  struct Holder {
    uint64_t count = 0;
    Millis oldest_ms = 0;
    std::string site;
  };

  struct Gauges {
    uint64_t leased = 0;
    uint64_t idle = 0;
    uint64_t waiters = 0;
    SummedLimit limit;
    SummedLimit pool_limit;
    double saturation = 0;
    RouteHealth health = RouteHealth::closed;
    uint64_t unread_bytes = 0;
    std::optional<Millis> empty_in_ms;
    std::optional<Millis> hold_norm_ms;
    std::optional<Holder> largest_holder;
    std::map<std::pair<std::string_view, bool>, uint64_t> sockets;  // by state, and whether leased
    Findings findings;
    std::set<BusyHolders> busy;
    std::map<std::string, Tally> looks;  // by site
    uint64_t folded_sites = 0;
  };

  struct Series {
    Counters counters;
    Gauges gauges;
    Millis fed_ms = 0;
    uint64_t most_folded_sites = 0;
  };

  static constexpr size_t kSitesPerRoute = 20;
  static constexpr size_t kHoldTimesPerRoute = 5;

  // This many routes of a service get their series unasked. Any other earns its own by its leases, or by trouble.
  static constexpr size_t kFreeRoutes = 25;
  static constexpr uint64_t kLeasesToEarn = 100;

  // The second half of the room is for services with fewer routes than this, so that a crawler cannot take it all.
  static constexpr size_t kFewRoutes = 100;

  explicit SeriesBook(size_t most_routes);

  // Call it before adding the live processes for a scrape.
  void clear_gauges(Millis now);
  // `report` is on that process alone, with its verdicts made. With an empty one, only the counters mean anything.
  void add(const Process& process, const Report& report, Millis now);
  void forget_process(uint64_t key) { members_.erase(key); }

  const std::map<Labels, Series>& series() const { return series_; }
  const std::map<Labels, Findings>& findings_without_route() const { return findings_without_route_; }
  const std::map<Labels, bool>& all_clear() const { return all_clear_; }  // by service
  const std::map<std::string, uint64_t, std::less<>>& dropped() const { return dropped_; }
  size_t routes_remembered() const;

 private:
  // On what ground a route has the series that it feeds.
  enum class Claim : uint8_t { none, trouble, lasting };

  struct Member {
    Series* series = nullptr;
    // Its counters at the last reading, by position. Most routes of a crawler have only a few that are not zero.
    std::vector<std::pair<uint16_t, uint64_t>> last;
    Millis troubled_ms = 0;
    uint64_t reading = 0;  // the last one that had it
    Claim claim = Claim::none;
  };

  struct ProcessBook {
    std::map<decltype(Route::id), Member> routes;
    std::map<std::string_view, uint64_t> dropped;
    Forgotten counted;  // as much of the table's forgotten routes as has gone into some series
    uint64_t readings = 0;
  };

  Millis keep_ms() const;
  Claim claim_of(const Labels& labels, const Route& route, RouteHealth health) const;
  Series& series_named(Labels labels);
  Series& shared_series(Labels labels);
  static bool may_move(const Member& member, const Route& route, RouteHealth health);
  void place(Member& member, Labels labels, const Route& route, RouteHealth health, Millis now);
  void add_forgotten(ProcessBook& book, const Process& process, Millis now);
  void add_finding(Series& series, const Finding& finding);

  size_t most_routes_;
  std::map<Labels, Series> series_;
  std::map<Labels, Findings> findings_without_route_;
  std::map<Labels, bool> all_clear_;
  std::map<Labels, size_t> routes_per_service_;
  std::map<uint64_t, ProcessBook> members_;
  std::map<std::string, uint64_t, std::less<>> dropped_;
};

}  // namespace leasewatch
