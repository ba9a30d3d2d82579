#pragma once

#include "agent/diagnose/diagnose.h"
#include "agent/model/summed_limit.h"

namespace leasewatch {

// The numbers behind the metrics, by label set. Counters here outlive the processes that fed them.
class SeriesBook {
 public:
  using Labels = std::map<std::string, std::string>;

  struct Counters {
    Counts counts{};
    Histogram waits{};
    Histogram holds{};
    SocketCounts sockets;
  };

  struct Gauges {
    uint64_t leased = 0;
    uint64_t idle = 0;
    uint64_t waiters = 0;
    SummedLimit limit;
    SummedLimit pool_limit;
    double saturation = 0;
    bool starved = false;
    uint64_t unread_bytes = 0;
    std::optional<Millis> empty_in_ms;
    std::map<std::pair<std::string_view, bool>, uint64_t> sockets;  // by state, and whether leased
    std::map<std::pair<Kind, std::string>, uint64_t> findings;      // leases, by kind and site
    uint64_t folded_sites = 0;
  };

  struct Series {
    Counters counters;
    Gauges gauges;
    Millis fed_ms = 0;
    uint64_t most_folded_sites = 0;
  };

  static constexpr size_t kSitesPerRoute = 20;

  // The second half of the room is for services with fewer routes than this, so that a crawler cannot take it all.
  static constexpr size_t kFewRoutes = 100;

  explicit SeriesBook(size_t most_routes);

  // Call it before adding the live processes for a scrape.
  void clear_gauges(Millis now);
  void add(const Process& process, const std::vector<Finding>& findings, Millis now);
  void forget_process(uint64_t key) { members_.erase(key); }

  const std::map<Labels, Series>& series() const { return series_; }
  const std::map<std::string, uint64_t, std::less<>>& dropped() const { return dropped_; }

 private:
  struct Member {
    Series* series = nullptr;
    Counters last;
  };

  struct ProcessBook {
    std::map<uint32_t, Member> routes;
    std::map<std::string_view, uint64_t> dropped;
  };

  bool has_room(const Labels& labels) const;
  Series& series_for(const Process& process, const Pool& pool, const Route& route);
  void add_finding(Series& series, const Finding& finding);

  size_t most_routes_;
  std::map<Labels, Series> series_;
  std::map<Labels, size_t> routes_per_service_;
  std::map<uint64_t, ProcessBook> members_;
  std::map<std::string, uint64_t, std::less<>> dropped_;
};

}  // namespace leasewatch
