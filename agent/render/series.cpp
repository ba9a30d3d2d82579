#include "agent/render/series.h"

#include <algorithm>

namespace leasewatch {
namespace {

// Long enough for a service to restart and continue its series, and short enough that old pods make room.
constexpr Millis kKeepUnfedMs = 3'600'000;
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
  if (!pool.open) return;
  gauges.leased += route.leased;
  gauges.idle += route.idle;
  gauges.waiters += route.waiters.size();
  gauges.limit += route.limit;
  gauges.pool_limit += pool.limit;
  gauges.saturation = std::max(gauges.saturation, saturation_of(pool, route));
  gauges.starved = gauges.starved || status_of(process, pool, route) == Status::starved;
  for (const Lease& lease : route.holders) {
    if (!lease.socket || lease.socket->closed) continue;
    ++gauges.sockets[{lease.socket->state, true}];
    gauges.unread_bytes += lease.socket->unread_bytes;
  }
  for (const IdleSocket& idle : route.idle_sockets) {
    if (idle.socket && !idle.socket->closed) ++gauges.sockets[{idle.socket->state, false}];
  }
}

}  // namespace

void SeriesBook::clear_gauges(Millis now) {
  for (auto& [key, book] : members_) {
    for (auto& [id, member] : book.routes) member.series->fed_ms = now;
  }
  std::erase_if(series_, [now](const auto& entry) { return now - entry.second.fed_ms > kKeepUnfedMs; });
  for (auto& [labels, series] : series_) series.gauges = {};
}

SeriesBook::Series& SeriesBook::series_for(const Process& process, const Pool& pool, const Route& route) {
  Labels labels = process.labels;
  labels.insert({{"service", process.service}, {"pool", pool.name}, {"route", route.name}});
  if (series_.size() >= most_routes_ && !series_.contains(labels)) {
    ++dropped_["series"];
    labels["pool"] = labels["route"] = "other";
    if (series_.size() >= most_routes_ + kSpareSeries && !series_.contains(labels)) {
      labels = {{"service", "other"}, {"pool", "other"}, {"route", "other"}};
    }
  }
  return series_[labels];
}

void SeriesBook::add_finding(Gauges& gauges, const Finding& finding) {
  std::pair key{finding.kind, finding.site ? to_string(*finding.site) : "unknown"};
  if (gauges.findings.size() >= kSitesPerRoute && !gauges.findings.contains(key)) {
    key.second = "other";
    ++dropped_["series"];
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
    for (const Route& route : pool.routes) {
      Member& member = book.routes[route.id];
      if (member.series == nullptr) member.series = &series_for(process, pool, route);
      member.series->fed_ms = now;
      advance_route(member.series->counters, member.last, route);
      add_gauges(member.series->gauges, process, pool, route);
      by_name[{pool.name, route.name}] = member.series;
    }
  }
  for (const Finding& finding : findings) {
    const auto found = by_name.find({finding.pool, finding.route});
    if (finding.active && found != by_name.end()) add_finding(found->second->gauges, finding);
  }
  for (const auto& [what, count] : process.dropped) advance(dropped_[std::string(what)], book.dropped[what], count);
}

}  // namespace leasewatch
