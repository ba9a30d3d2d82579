#include "agent/render/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <functional>
#include <limits>
#include <sstream>

namespace leasewatch {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;
using Extra = std::vector<ClientMetric::Label>;
using Series = SeriesBook::Series;

// One metric's samples.
class Family {
 public:
  Family(std::string_view name, MetricType type, std::string_view help)
      : family_{{"leasewatch_" + std::string(name), std::string(help), type, {}}} {}

  void for_labels(const SeriesBook::Labels& labels) { labels_ = &labels; }

  template <class Number>
  void add(Number value, Extra extra = {}) {
    ClientMetric& metric = start(std::move(extra));
    metric.gauge.value = metric.counter.value = static_cast<double>(value);
  }

  template <class Enum>
  void add_each(const char* label, const Names<Enum>& names, const PerEnum<Enum, uint64_t>& counts) {
    for (size_t index = 0; index < names.size(); ++index) add(counts[index], {{label, std::string(names[index])}});
  }

  // Bounds and sum are in units of which there are `per_second` in a second.
  template <class Buckets, class Bounds>
  void add_histogram(const Buckets& buckets, const Bounds& bounds, uint64_t sum, double per_second) {
    ClientMetric::Histogram& histogram = start({}).histogram;
    histogram.sample_sum = static_cast<double>(sum) / per_second;
    for (size_t index = 0; index < buckets.size(); ++index) {
      histogram.sample_count += buckets[index];
      histogram.bucket.push_back({histogram.sample_count, index < bounds.size()
                                                              ? static_cast<double>(bounds[index]) / per_second
                                                              : std::numeric_limits<double>::infinity()});
    }
  }

  void write(std::ostream& out) const {
    if (!family_.front().metric.empty()) prometheus::TextSerializer().Serialize(out, family_);
  }

 private:
  ClientMetric& start(Extra extra) {
    ClientMetric& metric = family_.front().metric.emplace_back();
    if (labels_ != nullptr) {
      metric.label.reserve(labels_->size() + extra.size());
      for (const auto& [name, value] : *labels_) metric.label.push_back({name, value});
    }
    std::ranges::move(extra, std::back_inserter(metric.label));
    return metric;
  }

  std::vector<prometheus::MetricFamily> family_;
  const SeriesBook::Labels* labels_ = nullptr;
};

struct RouteMetric {
  std::string_view name;
  MetricType type;
  std::string_view help;
  void (*fill)(Family& family, const Series& series);
};

void add_leases_by_site(Family& family, const Series& series, Kind kind) {
  for (const auto& [key, count] : series.gauges.findings) {
    if (key.first == kind) family.add(count, {{"site", key.second}});
  }
}

constexpr auto kGauge = MetricType::Gauge;
constexpr auto kCounter = MetricType::Counter;
constexpr auto kHistogram = MetricType::Histogram;

constexpr std::array kLeaseMetrics{
    RouteMetric{"leases_active", kGauge, "Slots that are leased.",
                [](Family& f, const Series& s) { f.add(s.gauges.leased); }},
    RouteMetric{"connections_idle", kGauge, "Open connections that wait in the pool.",
                [](Family& f, const Series& s) { f.add(s.gauges.idle); }},
    RouteMetric{"waiters", kGauge, "Callers that queue for a slot.",
                [](Family& f, const Series& s) { f.add(s.gauges.waiters); }},
    RouteMetric{"route_limit", kGauge, "Most leases that the route may have; 0 for no limit.",
                [](Family& f, const Series& s) { f.add(s.gauges.limit.value().value_or(0)); }},
    RouteMetric{"pool_limit", kGauge, "Most leases that the route's pool may have; 0 for no limit.",
                [](Family& f, const Series& s) { f.add(s.gauges.pool_limit.value().value_or(0)); }},
    RouteMetric{"route_saturation_ratio", kGauge, "The larger of the route's and its pool's leased share.",
                [](Family& f, const Series& s) { f.add(s.gauges.saturation); }},
    RouteMetric{"route_starved", kGauge, "1 while a limit is reached and callers queue or time out.",
                [](Family& f, const Series& s) { f.add(s.gauges.starved); }},
    RouteMetric{"leases_total", kCounter, "Leases granted.",
                [](Family& f, const Series& s) { f.add(s.counters.counts[Count::grants]); }},
    RouteMetric{"wait_timeouts_total", kCounter, "Waits for a slot that timed out.",
                [](Family& f, const Series& s) { f.add(s.counters.counts[Count::wait_timeouts]); }},
    RouteMetric{"releases_total", kCounter, "Leases ended, by what became of the connection.",
                [](Family& f, const Series& s) {
                  for (size_t index = 0; index < kOutcomeNames.size(); ++index) {
                    f.add(s.counters.counts[kFirstOutcome + index], {{"outcome", std::string(kOutcomeNames[index])}});
                  }
                }},
    RouteMetric{"retries_total", kCounter, "Requests that the client retried by itself.",
                [](Family& f, const Series& s) { f.add(s.counters.counts[Count::retries]); }},
    RouteMetric{"leases_leaked_total", kCounter, "Leases proven to be leaked.",
                [](Family& f, const Series& s) { f.add(s.counters.counts[Count::leaked]); }},
    RouteMetric{"leaked_leases", kGauge, "Leases proven to be leaked that are still out.",
                [](Family& f, const Series& s) { add_leases_by_site(f, s, Kind::leaked); }},
    RouteMetric{"abandoned_leases", kGauge, "Leases suspected of being lost.",
                [](Family& f, const Series& s) { add_leases_by_site(f, s, Kind::abandoned); }},
    RouteMetric{"pool_empty_in_seconds", kGauge,
                "Time until lost leases fill the pool, at the rate so far; 0 once they have.",
                [](Family& f, const Series& s) {
                  if (s.gauges.empty_in_ms) f.add(static_cast<double>(*s.gauges.empty_in_ms) / 1000);
                }},
    RouteMetric{"finding", kGauge, "1 while the finding stands.",
                [](Family& f, const Series& s) {
                  for (const auto& [key, count] : s.gauges.findings)
                    f.add(1, {{"kind", std::string(kKindNames[key.first])}, {"site", key.second}});
                }},
    RouteMetric{"wait_seconds", kHistogram, "Time from asking for a slot to the grant or to giving up.",
                [](Family& f, const Series& s) {
                  f.add_histogram(s.counters.waits, kBucketBounds, s.counters.counts[Count::wait_ms], 1e3);
                }},
    RouteMetric{"hold_seconds", kHistogram, "Time from the grant to the release.",
                [](Family& f, const Series& s) {
                  f.add_histogram(s.counters.holds, kBucketBounds, s.counters.counts[Count::hold_ms], 1e3);
                }},
};

constexpr std::array kSocketMetrics{
    RouteMetric{"socket_connect_seconds", kHistogram, "Time of the TCP handshake.",
                [](Family& f, const Series& s) {
                  f.add_histogram(s.counters.sockets.connect_times, kConnectBoundsUs, s.counters.sockets.connect_us,
                                  1e6);
                }},
    RouteMetric{
        "socket_connects_total", kCounter, "TCP connects, by result.",
        [](Family& f, const Series& s) { f.add_each("result", kConnectResultNames, s.counters.sockets.connects); }},
    RouteMetric{"socket_closes_total", kCounter, "TCP connections closed, by what closed them first.",
                [](Family& f, const Series& s) { f.add_each("by", kClosedByNames, s.counters.sockets.closes); }},
    RouteMetric{"socket_retransmits_total", kCounter, "TCP retransmits.",
                [](Family& f, const Series& s) { f.add(s.counters.sockets.retransmits); }},
    RouteMetric{"sockets", kGauge, "The route's sockets, by TCP state and whether they are leased.",
                [](Family& f, const Series& s) {
                  for (const auto& [key, count] : s.gauges.sockets)
                    f.add(count, {{"state", std::string(key.first)}, {"leased", key.second ? "true" : "false"}});
                }},
    RouteMetric{"socket_unread_bytes", kGauge, "Bytes that wait in the kernel on leased sockets.",
                [](Family& f, const Series& s) { f.add(s.gauges.unread_bytes); }},
};

void write_route_metric(std::ostream& out, const RouteMetric& metric, const SeriesBook& book) {
  Family family(metric.name, metric.type, metric.help);
  for (const auto& [labels, series] : book.series()) {
    family.for_labels(labels);
    metric.fill(family, series);
  }
  family.write(out);
}

void write_health(std::ostream& out, const SeriesBook& book, const Health& health) {
  const auto write = [&](std::string_view name, MetricType type, std::string_view help,
                         const std::function<void(Family&)>& fill) {
    Family family(name, type, help);
    fill(family);
    family.write(out);
  };
  write("kernel_tracing", kGauge, "1 when the BPF programs are loaded.",
        [&](Family& f) { f.add(health.kernel_tracing); });
  write("processes", kGauge, "Processes that are watched.", [&](Family& f) { f.add(health.processes); });
  write("unseen_clients", kGauge, "Processes with a pool library that leasewatch cannot see into.", [&](Family& f) {
    std::map<std::pair<std::string, std::string>, int> counts;
    for (const Unseen& unseen : health.unseen) ++counts[{unseen.service, unseen.client}];
    for (const auto& [key, count] : counts) f.add(count, {{"service", key.first}, {"client", key.second}});
    if (counts.empty()) f.add(0);
  });
  write("dropped_total", kCounter, "What went unrecorded, or was folded into \"other\".", [&](Family& f) {
    for (const auto& [what, count] : book.dropped()) f.add(count, {{"what", what}});
    f.add(health.lost_socket_events, {{"what", "socket_events"}});
  });
  write("build_info", kGauge, "Always 1.", [](Family& f) { f.add(1, {{"version", LEASEWATCH_VERSION}}); });
}

}  // namespace

std::string to_metrics(const SeriesBook& book, const Health& health) {
  std::ostringstream out;
  for (const RouteMetric& metric : kLeaseMetrics) write_route_metric(out, metric, book);
  if (health.kernel_tracing) {
    for (const RouteMetric& metric : kSocketMetrics) write_route_metric(out, metric, book);
  }
  write_health(out, book, health);
  return std::move(out).str();
}

}  // namespace leasewatch
