#include "agent/diagnose/contention.h"

#include <algorithm>
#include <ranges>

#include "agent/diagnose/evidence.h"

namespace leasewatch {
namespace {

constexpr uint32_t kHistorySeconds = 60;
constexpr uint32_t kJustNowSeconds = 3;

bool at_own_limit(const Route& route) { return route.limit != 0 && route.leased >= route.limit; }
bool at_total(const Pool& pool) { return pool.limit != 0 && pool.leased >= pool.limit; }

// Callers that give up quickly, or come seldom, are rarely seen waiting. They starve for as long as nothing comes back.
bool callers_time_out(const Process& process, const Route& route) {
  for (const Interval& interval : std::views::reverse(route.history)) {
    if (interval.number + kHistorySeconds <= process.interval) break;
    if (interval.counts[Count::wait_timeouts] != 0) return true;
    if (interval.number + kJustNowSeconds <= process.interval && releases_in(interval.counts) != 0) break;
  }
  return false;
}

// A slot is free for an instant between two holders, so the last second has a say.
bool total_binds(const Process& process, const Pool& pool, const Route& route) {
  if (pool.limit == 0 || at_own_limit(route)) return false;
  if (at_total(pool) || route.limit == 0) return true;
  const Counts recent = recent_counts(process, route, 2);
  return recent[Count::queued_on_total] * 2 > recent[Count::queued];
}

// Those in which callers queue now, or did within the history.
std::vector<Contention> find_contention(const Case& at_hand) {
  std::vector<Contention> found;
  for (const std::vector<JudgedRoute>& routes : at_hand.pools) {
    Contention whole_pool{.total = true};
    bool queued_on_total = false;
    for (const JudgedRoute& judged : routes) {
      const Route& route = *judged.route;
      const bool starved = status_of(at_hand.process, *judged.pool, route) == Status::starved;
      const bool by_total = starved && total_binds(at_hand.process, *judged.pool, route);
      const Counts recent =
          route.counts[Count::queued] != 0 ? recent_counts(at_hand.process, route, kHistorySeconds) : Counts{};
      if (route.limit != 0 && ((starved && !by_total) || recent[Count::queued] > recent[Count::queued_on_total])) {
        found.push_back({{&judged}, route.limit, false, starved && !by_total});
      }
      whole_pool.routes.push_back(&judged);
      whole_pool.limit = judged.pool->limit;
      whole_pool.starving = whole_pool.starving || by_total;
      queued_on_total = queued_on_total || recent[Count::queued_on_total] != 0;
    }
    if (whole_pool.limit != 0 && (whole_pool.starving || queued_on_total)) found.push_back(std::move(whole_pool));
  }
  return found;
}

}  // namespace

Status status_of(const Process& process, const Pool& pool, const Route& route) {
  if (!pool.open) return Status::closed;
  const bool saturated = at_own_limit(route) || at_total(pool);
  if (!route.waiters.empty() && (saturated || recent_counts(process, route, 2)[Count::queued] != 0))
    return Status::starved;
  if (!saturated) return Status::ok;
  return callers_time_out(process, route) ? Status::starved : Status::saturated;
}

double saturation_of(const Pool& pool, const Route& route) {
  const auto share = [](uint32_t leased, uint32_t limit) {
    return limit != 0 ? static_cast<double>(leased) / limit : 0;
  };
  return std::max(share(route.leased, route.limit), share(pool.leased, pool.limit));
}

const JudgedRoute& Contention::busiest() const {
  const auto use = [](const JudgedRoute* judged) {
    uint64_t slot_seconds = 0;
    for (const Interval& interval : judged->route->history) slot_seconds += interval.peak_leased;
    return slot_seconds;
  };
  return **std::ranges::max_element(routes, {}, use);
}

void find_starvation_causes(const Case& at_hand, std::vector<Finding>& findings) {
  for (const Contention& contention : find_contention(at_hand)) {
    const size_t before = findings.size();
    if (contention.starving) find_blocked_holders(at_hand, contention, findings);
    if (contention.starving && findings.size() == before) find_slow_upstream(at_hand, contention, findings);
    if (findings.size() == before) find_small_pool(at_hand, contention, findings);
  }
}

}  // namespace leasewatch
