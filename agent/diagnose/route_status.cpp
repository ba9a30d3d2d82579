#include "agent/diagnose/route_status.h"

#include <algorithm>
#include <ranges>

#include "agent/diagnose/evidence.h"

namespace leasewatch {
namespace {

constexpr uint32_t kHistorySeconds = 60;
constexpr uint32_t kJustNowSeconds = 3;
constexpr Millis kLongWaitMs = 500;

// Callers that give up quickly, or come seldom, are rarely seen waiting. They starve for as long as nothing comes back.
bool callers_time_out(const Process& process, const Route& route) {
  for (const Interval& interval : std::views::reverse(route.history)) {
    if (interval.number + kHistorySeconds <= process.interval) break;
    if (interval.counts[Count::wait_timeouts] != 0) return true;
    if (interval.number + kJustNowSeconds <= process.interval && releases_in(interval.counts) != 0) break;
  }
  return false;
}

}  // namespace

bool connects_fail(const Process& process, const Route& route) {
  const Connects& connects = route.connects;
  return connects.failed_ms > connects.succeeded_ms &&
         process.now_ms - connects.failed_ms < Millis{kHistorySeconds} * 1000;
}

bool callers_suffer(const Process& process, const Route& route) {
  const auto waited_long = [](const Lease& waiter) { return waiter.held_ms >= kLongWaitMs; };
  return std::ranges::any_of(route.waiters, waited_long) || callers_time_out(process, route);
}

bool callers_go_without(const Process& process, const Route& route) {
  for (const Interval& interval : std::views::reverse(route.history)) {
    if (interval.number + kHistorySeconds <= process.interval || interval.ended_ms < route.connects.succeeded_ms) break;
    if (interval.counts[Count::wait_timeouts] != 0 || interval.counts[Count::wait_failures] != 0) return true;
    if (interval.number + kJustNowSeconds <= process.interval && interval.counts[Count::grants] != 0) break;
  }
  return false;
}

Status status_of(const Process& process, const Pool& pool, const Route& route) {
  if (!pool.open) return Status::closed;
  if (!route.waiters.empty()) return Status::starved;
  if (at_own_limit(route) || at_total(pool))
    return callers_time_out(process, route) ? Status::starved : Status::saturated;
  const bool no_connections = connects_fail(process, route) || route.connects.under_way != 0;
  if (no_connections && callers_go_without(process, route)) return Status::starved;
  const bool just_timed_out = route.counts[Count::wait_timeouts] != 0 &&
                              recent_counts(process, route, kJustNowSeconds)[Count::wait_timeouts] != 0;
  return just_timed_out ? Status::starved : Status::ok;
}

double saturation_of(const Pool& pool, const Route& route) {
  const auto share = [](uint32_t leased, uint32_t limit) {
    return limit != 0 ? static_cast<double>(leased) / limit : 0;
  };
  return std::max(share(route.leased, route.limit), share(pool.leased, pool.limit));
}

}  // namespace leasewatch
