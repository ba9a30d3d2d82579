#include "agent/render/series.h"

#include <algorithm>
#include <utility>

#include "agent/model/verdicts.h"
#include "agent/render/series_values.h"

namespace leasewatch {
namespace {

// Long enough for a service to restart and continue its series, and short enough that old pods make room.
constexpr Millis kKeepUnfedMs = 3'600'000;
// Where room is short, the series of a process that has gone stay just long enough for their last values to be scraped.
constexpr Millis kKeepUnfedWhenCrowdedMs = 300'000;
// Past the cap, each service gets one more series; past this many of those, all share one.
constexpr size_t kSpareSeries = 256;
// A route that changes while it is read can be missing from one snapshot, and must not be counted afresh in the next.
constexpr uint64_t kReadingsToForget = 2;

SeriesBook::Labels service_of(SeriesBook::Labels labels) {
  labels.erase("pool");
  labels.erase("route");
  return labels;
}

SeriesBook::Labels labels_of(const Process& process, const std::string& pool, const std::string& route) {
  SeriesBook::Labels labels = process.labels;
  labels.insert({{"service", process.service}, {"pool", pool}, {"route", route}});
  return labels;
}

}  // namespace

// A counter that first appears above zero hides its first rise from Prometheus.
SeriesBook::SeriesBook(size_t most_routes) : most_routes_(most_routes), dropped_{{"series", 0}, {"processes", 0}} {
  for (const std::string_view what : kDroppedNames) dropped_.emplace(what, 0);
}

Millis SeriesBook::keep_ms() const {
  return series_.size() * 2 >= most_routes_ ? kKeepUnfedWhenCrowdedMs : kKeepUnfedMs;
}

size_t SeriesBook::routes_remembered() const {
  size_t routes = 0;
  for (const auto& [key, book] : members_) routes += book.routes.size();
  return routes;
}

void SeriesBook::clear_gauges(Millis now) {
  for (auto& [key, book] : members_) {
    for (auto& [id, member] : book.routes) member.series->fed_ms = now;
  }
  std::erase_if(series_, [&, keep = keep_ms()](const auto& entry) {
    if (now - entry.second.fed_ms <= keep) return false;
    const auto service = routes_per_service_.find(service_of(entry.first));
    if (--service->second == 0) routes_per_service_.erase(service);
    return true;
  });
  for (auto& [labels, series] : series_) series.gauges = {};
  findings_without_route_.clear();
  all_clear_.clear();
}

SeriesBook::Claim SeriesBook::claim_of(const Labels& labels, const Route& route, RouteHealth health) const {
  const auto service = routes_per_service_.find(service_of(labels));
  const size_t has = service != routes_per_service_.end() ? service->second : 0;
  const bool room = series_.size() < most_routes_ && (has < kFewRoutes || series_.size() * 2 < most_routes_);
  if (room && (has < kFreeRoutes || route.counts[Count::grants] >= kLeasesToEarn)) return Claim::lasting;
  if (health == RouteHealth::starved) return Claim::trouble;
  return in_trouble(health) && series_.size() < most_routes_ ? Claim::trouble : Claim::none;
}

SeriesBook::Series& SeriesBook::series_named(Labels labels) {
  const auto [entry, is_new] = series_.try_emplace(labels);
  if (is_new) ++routes_per_service_[service_of(std::move(labels))];
  return entry->second;
}

SeriesBook::Series& SeriesBook::shared_series(Labels labels) {
  ++dropped_["series"];
  labels["pool"] = labels["route"] = "other";
  if (series_.size() >= most_routes_ + kSpareSeries && !series_.contains(labels))
    labels = {{"service", "other"}, {"pool", "other"}, {"route", "other"}};
  return series_named(std::move(labels));
}

// Nearly all of a crawler's routes stay where they are, and finding that out by their labels would cost most of a
// scrape.
bool SeriesBook::may_move(const Member& member, const Route& route, RouteHealth health) {
  if (member.claim != Claim::none) return member.claim == Claim::trouble;
  return member.series == nullptr || in_trouble(health) || route.counts[Count::grants] >= kLeasesToEarn;
}

// A route that moves to another series leaves its earlier counts behind, so that no counter falls and all add up.
void SeriesBook::place(Member& member, Labels labels, const Route& route, RouteHealth health, Millis now) {
  if (in_trouble(health)) member.troubled_ms = now;
  Claim claim = claim_of(labels, route, health);
  if (claim == Claim::none && member.series == nullptr && series_.contains(labels)) claim = Claim::lasting;
  if (claim == Claim::none && member.claim == Claim::trouble && now - member.troubled_ms <= keep_ms()) return;
  if (member.series != nullptr && claim == member.claim) return;
  member.claim = claim;
  member.series = claim == Claim::none ? &shared_series(std::move(labels)) : &series_named(std::move(labels));
}

// A route may come and go between two readings, and then only the table's sums have what it did.
void SeriesBook::add_forgotten(ProcessBook& book, const Process& process, Millis now) {
  Forgotten just_gone;
  std::erase_if(book.routes, [&](const auto& entry) {
    const uint64_t missed = book.readings - entry.second.reading;
    if (missed != 0) add_last_reading(missed >= kReadingsToForget ? book.counted : just_gone, entry.second.last);
    return missed >= kReadingsToForget;
  });
  Counters news;
  if (!take_uncounted(news, book.counted, just_gone, process.forgotten)) return;
  Series& series = shared_series(labels_of(process, {}, {}));
  series.fed_ms = now;
  add_counters(series.counters, news);
}

void SeriesBook::add_finding(Series& series, const Finding& finding) {
  Gauges& gauges = series.gauges;
  std::pair key{finding.kind, site_label(finding.site)};
  if (gauges.findings.size() >= kSitesPerRoute && !gauges.findings.contains(key)) {
    key.second = "other";
    // Findings are added again for each scrape, and must not be counted again.
    if (++gauges.folded_sites > series.most_folded_sites) {
      series.most_folded_sites = gauges.folded_sites;
      ++dropped_["series"];
    }
  } else if ((finding.busy_at || finding.caused_by) && gauges.busy.size() < kSitesPerRoute) {
    gauges.busy.insert({finding.kind, key.second, site_label(finding.busy_at),
                        finding.doing ? kDoingNames[*finding.doing] : "unknown",
                        finding.caused_by ? finding.caused_by->route : ""});
  }
  gauges.findings[key] += finding.count;
  if (const std::optional<Millis> left = finding.grounds.empty_in_ms)
    gauges.empty_in_ms = std::min(gauges.empty_in_ms.value_or(INT64_MAX), *left);
}

void SeriesBook::add(const Process& process, const Report& report, Millis now) {
  struct Judged {
    const RouteReport* report = nullptr;
    Series* series = nullptr;
  };
  std::map<RouteKey, Judged> judged;
  for (const RouteReport& route : report.routes) judged[key_of(route)].report = &route;

  ProcessBook& book = members_[process.key];
  ++book.readings;
  for (const Pool& pool : process.pools) {
    std::set<const Series*> have_pool_limit;  // routes that fold into one series share one total
    for (const Route& route : pool.routes) {
      Judged& named = judged[{process.pid, pool.name, pool.client, route.name}];
      Member& member = book.routes[route.id];
      const RouteHealth health = named.report != nullptr ? named.report->health : RouteHealth::closed;
      if (may_move(member, route, health)) place(member, labels_of(process, pool.name, route.name), route, health, now);
      member.reading = book.readings;
      member.series->fed_ms = now;
      advance_counters(member.series->counters, member.last, route);
      if (named.series == nullptr || member.claim != Claim::none) named.series = member.series;
      if (!pool.open) continue;
      add_gauges(member.series->gauges, pool, route);
      if (have_pool_limit.insert(member.series).second) member.series->gauges.pool_limit.add(pool.limit);
    }
  }
  add_forgotten(book, process, now);

  for (const auto& [key, named] : judged) {
    if (named.report != nullptr && named.series != nullptr) add_verdicts(named.series->gauges, *named.report);
  }
  for (const Finding& finding : report.findings) {
    if (!finding.active) continue;
    if (Series* series = judged[key_of(finding)].series) {
      add_finding(*series, finding);
      continue;
    }
    Labels labels = labels_of(process, finding.pool, finding.route);
    if (const auto named = series_.find(labels); named != series_.end()) {
      add_finding(named->second, finding);
    } else if (findings_without_route_.size() < most_routes_) {
      findings_without_route_[std::move(labels)][{finding.kind, site_label(finding.site)}] += finding.count;
    }
  }
  bool& clear = all_clear_.try_emplace(service_of(labels_of(process, {}, {})), true).first->second;
  clear = clear && report.verdict.all_clear;
  for (const auto& [what, count] : process.dropped) {
    uint64_t& last = book.dropped[what];
    dropped_[std::string(what)] += count - std::min(count, std::exchange(last, count));
  }
}

}  // namespace leasewatch
