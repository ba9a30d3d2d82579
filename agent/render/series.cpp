#include "agent/render/series.h"

#include <algorithm>
#include <set>

namespace leasewatch {
namespace {

// Long enough for a service to restart and continue its series, and short enough that old pods make room.
constexpr Millis kKeepUnfedMs = 3'600'000;
// Where room is short, the series of a process that has gone stay just long enough for their last values to be scraped.
constexpr Millis kKeepUnfedWhenCrowdedMs = 300'000;
// Past the cap, each service gets one more series; past this many of those, all share one.
constexpr size_t kSpareSeries = 256;

// A forged counter can fall. The total does not.
void advance(uint64_t& total, uint64_t& last, uint64_t now) {
  if (now > last) total += now - last;
  last = now;
}

template <class Array>
void advance_all(Array& total, Array& last, const Array& now) {
  for (size_t index = 0; index < now.size(); ++index) advance(total[index], last[index], now[index]);
}

void advance_route(SeriesBook::Counters& total, SeriesBook::Counters& last, const Route& route) {
  advance_all(total.counts, last.counts, route.counts);
  advance_all(total.waits, last.waits, route.waits);
  advance_all(total.holds, last.holds, route.holds);
  if (!route.socket_counts) return;
  const SocketCounts& sockets = *route.socket_counts;
  advance_all(total.sockets.connects, last.sockets.connects, sockets.connects);
  advance_all(total.sockets.closes, last.sockets.closes, sockets.closes);
  advance_all(total.sockets.connect_times, last.sockets.connect_times, sockets.connect_times);
  advance(total.sockets.connect_us, last.sockets.connect_us, sockets.connect_us);
  advance(total.sockets.retransmits, last.sockets.retransmits, sockets.retransmits);
}

void add_gauges(SeriesBook::Gauges& gauges, const Process& process, const Pool& pool, const Route& route) {
  gauges.leased += route.leased;
  gauges.idle += route.idle;
  gauges.waiters += route.waiters.size();
  gauges.limit.add(route.limit);
  gauges.saturation = std::max(gauges.saturation, saturation_of(pool, route));
  gauges.starved = gauges.starved || status_of(process, pool, route) == Status::starved;
  each_open_socket(route, [&](const SocketFacts& socket, bool leased) {
    ++gauges.sockets[{socket.state, leased}];
    if (leased) gauges.unread_bytes += socket.unread_bytes;
  });
}

SeriesBook::Labels service_of(SeriesBook::Labels labels) {
  labels.erase("pool");
  labels.erase("route");
  return labels;
}

}  // namespace

// A counter that first appears above zero hides its first rise from Prometheus.
SeriesBook::SeriesBook(size_t most_routes) : most_routes_(most_routes), dropped_{{"series", 0}} {
  for (const std::string_view what : kDroppedNames) dropped_.emplace(what, 0);
}

void SeriesBook::clear_gauges(Millis now) {
  for (auto& [key, book] : members_) {
    for (auto& [id, member] : book.routes) member.series->fed_ms = now;
  }
  const Millis keep_ms = series_.size() * 2 >= most_routes_ ? kKeepUnfedWhenCrowdedMs : kKeepUnfedMs;
  std::erase_if(series_, [&](const auto& entry) {
    if (now - entry.second.fed_ms <= keep_ms) return false;
    const auto service = routes_per_service_.find(service_of(entry.first));
    if (--service->second == 0) routes_per_service_.erase(service);
    return true;
  });
  for (auto& [labels, series] : series_) series.gauges = {};
}

bool SeriesBook::has_room(const Labels& labels) const {
  if (series_.size() * 2 < most_routes_ || series_.contains(labels)) return true;
  const auto service = routes_per_service_.find(service_of(labels));
  return series_.size() < most_routes_ && (service == routes_per_service_.end() || service->second < kFewRoutes);
}

SeriesBook::Series& SeriesBook::series_for(const Process& process, const Pool& pool, const Route& route) {
  Labels labels = process.labels;
  labels.insert({{"service", process.service}, {"pool", pool.name}, {"route", route.name}});
  if (!has_room(labels)) {
    ++dropped_["series"];
    labels["pool"] = labels["route"] = "other";
    if (series_.size() >= most_routes_ + kSpareSeries && !series_.contains(labels)) {
      labels = {{"service", "other"}, {"pool", "other"}, {"route", "other"}};
    }
  }
  const auto [entry, is_new] = series_.try_emplace(labels);
  if (is_new) ++routes_per_service_[service_of(std::move(labels))];
  return entry->second;
}

void SeriesBook::add_finding(Series& series, const Finding& finding) {
  Gauges& gauges = series.gauges;
  std::pair key{finding.kind, finding.site ? to_string(*finding.site) : "unknown"};
  if (gauges.findings.size() >= kSitesPerRoute && !gauges.findings.contains(key)) {
    key.second = "other";
    // Findings are added again for each scrape, and must not be counted again.
    if (++gauges.folded_sites > series.most_folded_sites) {
      series.most_folded_sites = gauges.folded_sites;
      ++dropped_["series"];
    }
  }
  gauges.findings[key] += finding.count;
  if (const auto left = finding.evidence.find("empty_in_ms"); left != finding.evidence.end()) {
    gauges.empty_in_ms = std::min(gauges.empty_in_ms.value_or(INT64_MAX), std::get<int64_t>(left->second));
  }
}

void SeriesBook::add(const Process& process, const std::vector<Finding>& findings, Millis now) {
  ProcessBook& book = members_[process.key];
  std::map<std::pair<std::string_view, std::string_view>, Series*> by_name;
  for (const Pool& pool : process.pools) {
    std::set<const Series*> have_pool_limit;  // routes that fold into one series share one total
    for (const Route& route : pool.routes) {
      Member& member = book.routes[route.id];
      if (member.series == nullptr) member.series = &series_for(process, pool, route);
      member.series->fed_ms = now;
      advance_route(member.series->counters, member.last, route);
      by_name[{pool.name, route.name}] = member.series;
      if (!pool.open) continue;
      add_gauges(member.series->gauges, process, pool, route);
      if (have_pool_limit.insert(member.series).second) member.series->gauges.pool_limit.add(pool.limit);
    }
  }
  for (const Finding& finding : findings) {
    const auto found = by_name.find({finding.pool, finding.route});
    if (finding.active && found != by_name.end()) add_finding(*found->second, finding);
  }
  for (const auto& [what, count] : process.dropped) advance(dropped_[std::string(what)], book.dropped[what], count);
}

}  // namespace leasewatch
