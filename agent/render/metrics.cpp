#include "agent/render/metrics.h"

#include <functional>
#include <sstream>

#include "agent/render/metric_family.h"

namespace leasewatch {
namespace {

using prometheus::MetricType;
using Series = SeriesBook::Series;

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

double seconds(Millis span) { return static_cast<double>(span) / 1000; }

void add_findings(Family& family, const SeriesBook::Findings& findings) {
  for (const auto& [key, count] : findings)
    family.add(1, {{"kind", std::string(kKindNames[key.first])}, {"site", key.second}});
}

void add_busy_holders(Family& family, const Series& series) {
  for (const SeriesBook::BusyHolders& busy : series.gauges.busy) {
    family.add(1, {{"kind", std::string(kKindNames[busy.kind])},
                   {"site", busy.site},
                   {"busy_at", busy.busy_at},
                   {"doing", std::string(busy.doing)},
                   {"caused_by", busy.caused_by}});
  }
}

void add_hold_shares(Family& family, const Series& series) {
  for (const auto& [site, looks] : series.gauges.looks) {
    double all = 0;
    for (const auto& [doing, count] : looks) all += static_cast<double>(count);
    for (const auto& [doing, count] : looks) {
      if (count > 0) family.add(static_cast<double>(count) / all, {{"site", site}, {"doing", doing}});
    }
  }
}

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
    RouteMetric{"route_starved", kGauge, "1 while callers queue or time out for want of a connection.",
                [](Family& f, const Series& s) { f.add(s.gauges.health == RouteHealth::starved); }},
    RouteMetric{"route_health", kGauge, "1, with the route's health as a label.",
                [](Family& f, const Series& s) { f.add(1, {{"health", std::string(kHealthNames[s.gauges.health])}}); }},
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
    RouteMetric{"leases_reclaimed_total", kCounter, "Lost leases whose slots `leasewatch reclaim` gave back.",
                [](Family& f, const Series& s) { f.add(s.counters.counts[Outcome::reclaimed]); }},
    RouteMetric{"leaked_leases", kGauge, "Leases proven to be leaked that are still out.",
                [](Family& f, const Series& s) { add_leases_by_site(f, s, Kind::leaked); }},
    RouteMetric{"abandoned_leases", kGauge, "Leases suspected of being lost.",
                [](Family& f, const Series& s) { add_leases_by_site(f, s, Kind::abandoned); }},
    RouteMetric{"pool_empty_in_seconds", kGauge,
                "Time until lost leases fill the pool, at the rate so far; 0 once they have.",
                [](Family& f, const Series& s) {
                  if (s.gauges.empty_in_ms) f.add(seconds(*s.gauges.empty_in_ms));
                }},
    RouteMetric{"holders_busy", kGauge, "1 while a finding stands that knows what its holders are doing.",
                add_busy_holders},
    RouteMetric{"largest_holder_seconds", kGauge,
                "The oldest lease of the site that holds most slots, on a route in trouble.",
                [](Family& f, const Series& s) {
                  if (const auto& holder = s.gauges.largest_holder)
                    f.add(seconds(holder->oldest_ms), {{"site", holder->site}});
                }},
    RouteMetric{"hold_time_ratio", kGauge, "The share of a site's hold time that goes on one thing.", add_hold_shares},
    RouteMetric{"hold_norm_seconds", kGauge, "How long a lease is held when nobody queues.",
                [](Family& f, const Series& s) {
                  if (s.gauges.hold_norm_ms) f.add(seconds(*s.gauges.hold_norm_ms));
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

void write_verdicts(std::ostream& out, const SeriesBook& book) {
  Family findings("finding", kGauge, "1 while the finding stands.");
  for (const auto& [labels, series] : book.series()) {
    findings.for_labels(labels);
    add_findings(findings, series.gauges.findings);
  }
  for (const auto& [labels, found] : book.findings_without_route()) {
    findings.for_labels(labels);
    add_findings(findings, found);
  }
  findings.write(out);

  Family all_clear("all_clear", kGauge,
                   "1 while nothing is wrong in the service, and nothing of it is unseen or unrecorded.");
  for (const auto& [labels, clear] : book.all_clear()) {
    all_clear.for_labels(labels);
    all_clear.add(clear);
  }
  all_clear.write(out);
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
  write_verdicts(out, book);
  write_health(out, book, health);
  return std::move(out).str();
}

}  // namespace leasewatch
