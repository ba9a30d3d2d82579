#include "agent/diagnose/episodes.h"

#include <algorithm>

#include "agent/diagnose/evidence.h"

namespace leasewatch {
namespace {

constexpr uint32_t kWindowSeconds = 60;
// Queueing that times nobody out matters past this total, if the waits are long or are much of each call's time.
constexpr uint64_t kLeastQueuedMs = 500;
constexpr uint64_t kLongWaitMs = 100;

std::map<uint32_t, Second> merge_histories(const Process& process, const Contention& contention) {
  std::map<uint32_t, Second> seconds;
  for (const JudgedRoute* judged : contention.routes) {
    for (const Interval& interval : judged->route->history) {
      if (interval.number + kWindowSeconds <= process.interval) continue;
      Second& sum = seconds[interval.number];
      sum.number = interval.number;
      sum.paused = sum.paused || interval.paused;
      sum.ended_ms = std::max(sum.ended_ms, interval.ended_ms);
      sum.peak_leased += interval.peak_leased;
      // Demand past a route's own limit would not be helped by a larger total.
      const uint32_t own_limit = contention.total && judged->route->limit != 0 ? judged->route->limit : UINT32_MAX;
      sum.peak_demand += std::min(interval.peak_demand, own_limit);
      std::ranges::transform(sum.counts, interval.counts, sum.counts.begin(), std::plus{});
      std::ranges::transform(sum.holders_older_than, interval.holders_older_than, sum.holders_older_than.begin(),
                             std::plus{});
      sum.full = sum.peak_leased >= contention.limit && sum.peak_demand > contention.limit;
    }
  }
  const Route& busiest = *contention.busiest().route;
  for (auto& [number, second] : seconds) {
    const uint64_t releases = releases_in(second.counts);
    second.slow =
        uint64_t{second.counts[Count::slow_responses]} * 2 > second.counts[Count::responses] ||
        (releases != 0 && is_above_norm(busiest, second.counts[Count::hold_ms] / static_cast<double>(releases)));
  }
  return seconds;
}

}  // namespace

uint32_t Episode::peak_demand() const { return std::ranges::max(seconds, {}, &Second::peak_demand).peak_demand; }

std::optional<std::span<const Second>> Episode::since_slowdown() const {
  const auto both_slow = [](const Second& a, const Second& b) { return a.slow && b.slow; };
  // Calls that take seconds do not come back in every second.
  std::vector<Second> telling;
  std::ranges::copy_if(seconds, std::back_inserter(telling),
                       [](const Second& one) { return releases_in(one.counts) != 0; });
  if (std::ranges::adjacent_find(telling, both_slow) == telling.end()) return std::nullopt;
  return std::span(std::ranges::find_if(seconds.rbegin(), seconds.rend(), &Second::slow).base(), seconds.end());
}

std::vector<Episode> find_episodes(const Process& process, const Contention& contention) {
  std::vector<Episode> episodes;
  for (const auto& [number, second] : merge_histories(process, contention)) {
    const bool follows = !episodes.empty() && episodes.back().last() + 1 == number;
    if (!second.full && !follows) continue;
    Episode& episode = follows ? episodes.back() : episodes.emplace_back();
    add_counts(episode.counts, second);
    episode.paused = episode.paused || second.paused;
    if (second.full) episode.seconds.push_back(second);
  }
  return episodes;
}

bool callers_starved(const Counts& counts) {
  if (counts[Count::wait_timeouts] != 0) return true;
  const uint64_t waited = counts[Count::queued_ms];
  return waited >= kLeastQueuedMs &&
         (waited >= counts[Count::queued] * kLongWaitMs || waited * 2 >= counts[Count::hold_ms]);
}

Stack site_of_demand(const JudgedRoute* const& judged) {
  if (Stack queued = heaviest_site({&judged, 1}, [](const SiteHistory& site) { return site.queued; })) return queued;
  for (const Lease& waiter : judged->route->waiters) {
    if (waiter.stack) return waiter.stack;
  }
  return heaviest_site({&judged, 1}, [](const SiteHistory& site) { return releases_in(site.outcomes); });
}

}  // namespace leasewatch
