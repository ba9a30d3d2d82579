#include "agent/diagnose/case.h"

#include <algorithm>
#include <unordered_map>

#include "agent/diagnose/evidence.h"

namespace leasewatch {
namespace {

// Long enough for a reader to meet the closed socket and let go.
constexpr Millis kOrphanGraceMs = 1000;

bool same_callers(const Frame* a, const Frame* b) {
  for (; a != nullptr && b != nullptr && a != b; a = a->caller.get(), b = b->caller.get()) {
    if (a->location != b->location) return false;
  }
  return true;
}

// Whether the call that took the outer lease is still running, further down, in the waiter's stack.
bool nests(const Stack& outer, const Stack& waiter) {
  const Frame* site = site_of(outer);
  if (site == nullptr) return false;
  for (const Frame* frame = waiter.get(); frame != nullptr; frame = frame->caller.get()) {
    if (frame->location.function == site->location.function && frame->location.line > site->location.line &&
        same_callers(frame->caller.get(), site->caller.get())) {
      return true;
    }
  }
  return false;
}

class Judge {
 public:
  Judge(const Process& process, const Pool& pool, Millis threshold) : exited_(process.exited), threshold_(threshold) {
    for (const Route& route : pool.routes) {
      for (const Lease& waiter : route.waiters) {
        if (waiter.thread != 0) waits_[waiter.thread] = &waiter;
      }
    }
  }

  std::vector<Holder> judge(const Route& route) {
    silences_.clear();
    for (const SiteHistory& site : route.sites) {
      if (site.longest_silence_ms == 0) continue;
      Millis& longest = silences_[site_location(site.stack)];
      longest = std::max(longest, site.longest_silence_ms);
    }
    std::vector<Holder> holders;
    holders.reserve(route.holders.size());
    for (const Lease& lease : route.holders) {
      const auto wait = waits_.find(lease.thread);
      const Lease* own_wait = wait != waits_.end() ? wait->second : nullptr;
      holders.push_back({&lease, verdict(lease, own_wait), own_wait});
    }
    return holders;
  }

 private:
  bool is_abandoned(const Lease& lease) const {
    if (lease.ended_idle || (lease.orphaned && exited_)) return true;
    const Millis needed = lease.orphaned ? std::min(threshold_, kOrphanGraceMs) : threshold_;
    if (lease.idle_ms < needed) return false;
    return lease.idle_ms - lease.thread_waited_ms >= needed || !nests(lease.stack, lease.thread_waited_at);
  }

  // Whether this site's earlier leases came back after a silence like this one.
  bool is_usual_silence(const Lease& lease) const {
    const auto earlier = lease.stack ? silences_.find(site_location(lease.stack)) : silences_.end();
    return earlier != silences_.end() && earlier->second * 3 >= lease.silent_ms &&
           earlier->second * 5 >= threshold_ * 4;
  }

  std::optional<Kind> verdict(const Lease& lease, const Lease* own_wait) const {
    if (lease.leaked) return Kind::leaked;
    if (lease.in_callers_hands()) {
      if (!lease.orphaned && own_wait != nullptr && nests(lease.stack, own_wait->stack)) return Kind::nested_lease;
      if (is_abandoned(lease)) return Kind::abandoned;
    }
    if (lease.orphaned || lease.held_ms < threshold_) return std::nullopt;
    if (is_connecting(lease)) return Kind::connect_stall;

    const bool blocked = lease.activity == Activity::reading || lease.activity == Activity::writing;
    if (blocked && lease.silent_ms >= threshold_) {
      const bool endless = lease.activity == Activity::reading && lease.timeouts[Timeout::read] == kTimeoutUnlimited;
      return endless && !is_usual_silence(lease) ? Kind::hung_read : Kind::long_holders;
    }
    // Live means that it moved after it had already been out for the threshold.
    if (lease.held_ms - lease.silent_ms >= threshold_) return Kind::long_holders;
    return std::nullopt;
  }

  bool exited_;
  Millis threshold_;
  std::unordered_map<uint64_t, const Lease*> waits_;
  std::map<std::optional<Location>, Millis> silences_;
};

}  // namespace

Case::Case(const Process& snapshot, const Settings& chosen) : process(snapshot), settings(chosen) {
  std::map<RouteNames, Routes> by_name;
  for (const Pool& pool : process.pools) {
    Judge judge(process, pool, settings.abandoned_after_ms);
    std::vector<JudgedRoute>& routes = pools.emplace_back();
    for (const Route& route : pool.routes) routes.push_back({&pool, &route, judge.judge(route)});
    for (const JudgedRoute& judged : routes) by_name[names_of(pool, *judged.route)].push_back(&judged);
  }
  for (auto& [names, routes] : by_name) namesakes.push_back(std::move(routes));
}

bool Case::is_exempt(const Stack& stack) const {
  if (settings.exempt.empty()) return false;
  for (const Frame* frame = stack.get(); frame != nullptr; frame = frame->caller.get()) {
    const std::string& function = frame->location.function;
    const auto names_it = [&](const std::string& name) { return function == name || function.ends_with("." + name); };
    if (std::ranges::any_of(settings.exempt, names_it)) return true;
  }
  return false;
}

std::vector<Holders> Case::by_site(std::span<const JudgedRoute* const> routes, Kind verdict) const {
  std::map<const Frame*, Holders, BySiteLocation> groups;
  for (const JudgedRoute* route : routes) {
    for (const Holder& holder : route->holders) {
      if (holder.verdict != verdict || (verdict != Kind::leaked && is_exempt(holder.lease->stack))) continue;
      groups[site_of(holder.lease->stack)].push_back(&holder);
    }
  }
  std::vector<Holders> result;
  result.reserve(groups.size());
  for (auto& [site, holders] : groups) result.push_back(std::move(holders));
  std::ranges::stable_sort(result, std::greater{}, &Holders::size);
  result.resize(std::min(result.size(), groups_left_));
  groups_left_ -= result.size();
  return result;
}

Finding Case::finding(Kind kind, const JudgedRoute& where, const Stack& stack, uint64_t count) const {
  return {.kind = kind,
          .count = count,
          .pid = process.pid,
          .service = process.service,
          .labels = process.labels,
          .pool = where.pool->name,
          .client = where.pool->client,
          .route = where.route->name,
          .site = site_location(stack),
          .stack = stack,
          .grounds = {.description = where.pool->description, .made_at = where.pool->made_at}};
}

Finding Case::finding(Kind kind, const JudgedRoute& where, const Holders& holders) const {
  Finding found = finding(kind, where, holders.front()->lease->stack, holders.size());
  Millis oldest = 0;
  for (const Holder* holder : holders) {
    found.grounds.leases.push_back(holder->lease->id);
    oldest = std::max(oldest, holder->lease->age_ms);
  }
  found.evidence["oldest_ms"] = oldest;
  return found;
}

}  // namespace leasewatch
