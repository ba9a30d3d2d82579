#include "agent/diagnose/tracker.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "agent/model/verdicts.h"
#include "shim/table/layout.h"

namespace leasewatch {
namespace {

// A finding that opens this soon after another ended is about the same episode.
constexpr Millis kSameEpisodeMs = 5000;
// What comes back within this time is not news.
constexpr Millis kQuietBeforeNewsMs = 60'000;
// A caller that is through sooner did not starve.
constexpr Millis kStarvedAfterMs = 500;
// As many as a table has. A forged one can rename its routes at every read.
constexpr size_t kMostRouteNames = table::kMaxRoutes;

bool explains_starvation(Kind kind) { return kKinds[kind].nature <= Nature::starvation; }

// Whether `later` is the better account of the episode in which `earlier` has just ended.
bool replaces(const Finding& later, const Finding& earlier) {
  if (later.kind == earlier.kind) return later.route == earlier.route && !earlier.site;
  const bool lost = kKinds[later.kind].nature == Nature::loss;
  switch (earlier.kind) {
    case Kind::pool_too_small:
      return explains_starvation(later.kind) &&
             (later.count * 2 >= earlier.grounds.limit || !kKinds[later.kind].per_site);
    case Kind::hung_read:
      return later.route == earlier.route && (later.kind == Kind::long_holders || later.kind == Kind::slow_upstream);
    case Kind::abandoned: return later.site == earlier.site && later.kind == Kind::leaked;
    case Kind::held_elsewhere:
    case Kind::long_holders:
    case Kind::nested_lease:
      return later.site == earlier.site && (lost || later.kind == Kind::nested_lease || later.kind == Kind::hung_read);
    case Kind::slow_upstream:
      return later.kind == Kind::throttled || (later.site == earlier.site && later.kind == Kind::long_holders);
    default: return false;
  }
}

bool has_timed_out(const Process& process, const Finding& finding) {
  for (const Pool& pool : process.pools) {
    const auto route = std::ranges::find(pool.routes, finding.route, &Route::name);
    if (pool.name == finding.pool && route != pool.routes.end() && route->counts[Count::wait_timeouts] != 0)
      return true;
  }
  return false;
}

News describe(const Finding& finding) {
  return {finding.service, finding.pool, finding.route,
          title_of(finding) + (finding.site ? "; site " + to_string(*finding.site) : "")};
}

}  // namespace

void Tracker::count_withdrawn(const Process& process, const std::vector<Finding>& findings) {
  std::map<uint64_t, Names> suspects;
  for (const Finding& finding : findings) {
    if (finding.kind != Kind::abandoned && finding.kind != Kind::leaked) continue;
    for (const uint64_t lease : finding.grounds.leases) {
      if (finding.kind == Kind::abandoned) suspects.try_emplace(lease, finding.pool, finding.route);
      suspects_.erase(lease);
    }
  }
  for (const auto& [lease, names] : suspects_) {
    if (withdrawn_.size() < kMostRouteNames || withdrawn_.contains(names)) ++withdrawn_[names];
  }
  // The shim drops the leases of a closed pool after a while, which is not their coming back.
  for (const Pool& pool : process.pools) {
    for (const Route& route : pool.routes) {
      for (const Lease& lease : route.holders) {
        if (lease.orphaned) suspects.erase(lease.id);
      }
    }
  }
  suspects_ = std::move(suspects);
}

bool Tracker::is_replaced(const Tracked& ended, Millis now) const {
  if (now - ended.seen_ms > kSameEpisodeMs) return false;
  const std::string& pool = ended.finding.pool;
  for (auto at = tracked_.lower_bound({pool, Kind{}, {}, {}, {}});
       at != tracked_.end() && std::get<0>(at->first) == pool; ++at) {
    if (at->second.finding.active && replaces(at->second.finding, ended.finding)) return true;
  }
  return false;
}

void Tracker::note_starving(const Process& process, std::vector<News>& news) {
  std::erase_if(starved_ms_, [&](const auto& entry) { return process.now_ms - entry.second > kQuietBeforeNewsMs; });
  for (const Pool& pool : process.pools) {
    for (const Route& route : pool.routes) {
      if (status_of(process, pool, route) != Status::starved) continue;
      const auto waited = [](const Lease& waiter) { return waiter.held_ms >= kStarvedAfterMs; };
      if (!route.waiters.empty() && std::ranges::none_of(route.waiters, waited) && !route.history.empty() &&
          route.history.back().counts[Count::wait_timeouts] == 0) {
        continue;
      }
      const Names names{pool.name, route.name};
      if (starved_ms_.size() >= kMostRouteNames && !starved_ms_.contains(names)) continue;
      if (starved_ms_.insert_or_assign(names, process.now_ms).second) {
        news.push_back(
            {process.service, pool.name, route.name,
             fmt::format("starved {} -> {}: {} leased, {} waiting, {} timed out", process.service, route.name,
                         route.leased, route.waiters.size(), route.counts[Count::wait_timeouts])});
      }
    }
  }
}

std::vector<News> Tracker::update(const Process& process, std::vector<Finding> findings) {
  const Millis now = process.now_ms;
  count_withdrawn(process, findings);
  for (auto& [key, tracked] : tracked_) tracked.finding.active = false;

  std::vector<News> news;
  for (Finding& finding : findings) {
    Key key{finding.pool, finding.kind, finding.route, kKinds[finding.kind].per_site ? finding.site : std::nullopt,
            finding.client};
    const auto earlier = tracked_.find(key);
    const bool opened = earlier == tracked_.end() || now - earlier->second.seen_ms > kQuietBeforeNewsMs;
    if (opened && finding.kind != Kind::risky_config) news.push_back(describe(finding));
    std::shared_ptr<const Finding> while_waiting = opened ? nullptr : earlier->second.while_waiting;
    if (finding.kind == Kind::abandoned && finding.grounds.size_helps)
      while_waiting = std::make_shared<const Finding>(finding);
    tracked_.insert_or_assign(std::move(key), Tracked{std::move(finding), now, std::move(while_waiting)});
  }
  for (auto& [key, tracked] : tracked_) {
    if (tracked.finding.active || !tracked.while_waiting) continue;
    tracked.finding = *std::exchange(tracked.while_waiting, nullptr);
    tracked.finding.active = false;
  }

  std::erase_if(tracked_, [&](const auto& entry) {
    const Tracked& tracked = entry.second;
    if (tracked.finding.active) return false;
    // These end only by being proved wrong, or by becoming a leak.
    const Kind kind = tracked.finding.kind;
    // A thread that wanted more slots than there are was no false suspicion, if callers timed out.
    const bool suspicion =
        kind == Kind::abandoned && !(tracked.finding.grounds.size_helps && has_timed_out(process, tracked.finding));
    const bool withdrawn = suspicion || kind == Kind::risky_config || (kind == Kind::leaked && !tracked.finding.site);
    return withdrawn || now - tracked.seen_ms > keep_ended_ms_ || is_replaced(tracked, now);
  });
  // A table that keeps changing its story must not grow this without end.
  if (tracked_.size() > findings.size() + kMostFindings) {
    std::erase_if(tracked_, [](const auto& entry) { return !entry.second.finding.active; });
  }
  for (auto& [key, tracked] : tracked_) {
    if (!tracked.finding.active) tracked.finding.ended_ago_ms = now - tracked.seen_ms;
  }
  note_starving(process, news);
  return news;
}

void Tracker::add_findings(std::vector<Finding>& findings) const {
  for (const auto& [key, tracked] : tracked_) findings.push_back(tracked.finding);
}

uint64_t Tracker::withdrawn(const std::string& pool, const std::string& route) const {
  const auto found = withdrawn_.find({pool, route});
  return found != withdrawn_.end() ? found->second : 0;
}

}  // namespace leasewatch
