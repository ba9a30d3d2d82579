// pool_too_small: callers starve although nothing is wrong with the holders.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "agent/diagnose/contention.h"
#include "agent/diagnose/evidence.h"
#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr uint32_t kWindowSeconds = 60;
// Queueing that times nobody out matters past this total, if the waits are long or are much of each call's time.
constexpr uint64_t kLeastQueuedMs = 500;
constexpr uint64_t kLongWaitMs = 100;

struct Second {
  Interval sum;
  bool full = false;
};

// A run of seconds in which callers queued, and the one after it, when the last of their leases come back.
struct Episode {
  Counts counts{};
  uint32_t seconds = 0;
  uint32_t slow_seconds = 0;
  uint64_t overdue_slot_seconds = 0;
  uint32_t peak_demand = 0;
  uint32_t first = 0;
  uint32_t last = 0;
  Millis first_ended_ms = 0;
  Millis ended_ms = 0;
  bool paused = false;
};

std::map<uint32_t, Second> merge_histories(const Case& at_hand, const Contention& contention) {
  std::map<uint32_t, Second> seconds;
  for (const JudgedRoute* judged : contention.routes) {
    for (const Interval& interval : judged->route->history) {
      if (interval.number + kWindowSeconds <= at_hand.process.interval) continue;
      auto& [sum, full] = seconds[interval.number];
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
      full = sum.peak_leased >= contention.limit && sum.peak_demand > contention.limit;
    }
  }
  return seconds;
}

// The age step past which a lease is no longer at the usual pace.
size_t overdue_step(const Case& at_hand, const Contention& contention) {
  Histogram holds{};
  for (const JudgedRoute* judged : contention.routes)
    std::ranges::transform(holds, judged->route->holds, holds.begin(), std::plus{});
  const uint64_t returned = std::accumulate(holds.begin(), holds.end(), uint64_t{0});
  const auto reached_by = [&](uint64_t leases) {
    size_t bucket = kBuckets - 1;
    for (uint64_t seen = holds[bucket]; seen < leases && bucket > 0;) seen += holds[--bucket];
    return kBucketBounds[std::min(bucket, kBucketBounds.size() - 1)];
  };
  // A long tail is part of the pace when it is common and has filled the pool several times over.
  const Millis tail = reached_by(std::max(returned / 50, uint64_t{contention.limit} * 3));
  const Millis cutoff =
      std::min(std::max(reached_by(returned / 2 + 1) * 4, tail * 2), at_hand.settings.abandoned_after_ms);
  size_t step = 0;
  while (step + 1 < kAgeSteps.size() && kAgeSteps[step + 1] <= cutoff) ++step;
  return step;
}

std::vector<Episode> find_episodes(const std::map<uint32_t, Second>& seconds, size_t overdue) {
  std::vector<Episode> episodes;
  for (const auto& [number, second] : seconds) {
    const Interval& sum = second.sum;
    const bool follows = !episodes.empty() && episodes.back().last + 1 == number;
    if (!second.full && !follows) continue;
    if (!follows) episodes.push_back({.first = number, .first_ended_ms = sum.ended_ms});
    Episode& episode = episodes.back();
    add_counts(episode.counts, sum);
    episode.paused = episode.paused || sum.paused;
    if (!second.full) continue;
    ++episode.seconds;
    if (uint64_t{sum.counts[Count::slow_responses]} * 2 > sum.counts[Count::responses]) ++episode.slow_seconds;
    episode.overdue_slot_seconds += sum.holders_older_than[overdue];
    episode.peak_demand = std::max(episode.peak_demand, sum.peak_demand);
    episode.last = number;
    episode.ended_ms = sum.ended_ms;
  }
  return episodes;
}

bool callers_starved(const Counts& counts) {
  if (counts[Count::wait_timeouts] != 0) return true;
  const uint64_t waited = counts[Count::queued_ms];
  return waited >= kLeastQueuedMs &&
         (waited >= counts[Count::queued] * kLongWaitMs || waited * 2 >= counts[Count::hold_ms]);
}

// Slots that were held during the episode and have not come back: lost, overdue, or too young to tell.
uint64_t slots_in_doubt(const Contention& contention, const Episode& episode, Millis overdue_ms,
                        bool first_second_over) {
  uint64_t doubtful = 0;
  for (const JudgedRoute* judged : contention.routes) {
    doubtful += judged->route->lost_by_library;
    for (const Holder& holder : judged->holders) {
      const Lease& lease = *holder.lease;
      const bool from_the_start = !first_second_over || lease.since_ms <= episode.first_ended_ms;
      if (from_the_start || (lease.since_ms <= episode.ended_ms && (lease.leaked || lease.held_ms >= overdue_ms)))
        ++doubtful;
    }
  }
  return doubtful;
}

bool is_only_too_small(const Case& at_hand, const Contention& contention, const Episode& episode, size_t overdue) {
  const Counts& counts = episode.counts;
  const uint64_t failures = counts[Outcome::connect_failed] + counts[Outcome::connect_timeout] +
                            counts[Outcome::io_error] + counts[Outcome::pool_closed];
  const uint64_t returns = releases_in(counts) - failures;
  if (episode.paused || !callers_starved(counts) || returns < contention.limit || failures * 4 > returns) return false;
  if (episode.slow_seconds * 5 > episode.seconds) return false;

  const bool first_second_over = at_hand.process.exited || episode.first < at_hand.process.interval;
  const double unusual =
      std::max(static_cast<double>(episode.overdue_slot_seconds) / episode.seconds,
               static_cast<double>(slots_in_doubt(contention, episode, kAgeSteps[overdue], first_second_over)));
  return !contention.is_large_share(unusual) && episode.peak_demand - unusual > contention.limit;
}

Stack site_of_demand(const JudgedRoute* const& judged) {
  if (Stack queued = heaviest_site({&judged, 1}, [](const SiteHistory& site) { return site.queued; })) return queued;
  for (const Lease& waiter : judged->route->waiters) {
    if (waiter.stack) return waiter.stack;
  }
  return heaviest_site({&judged, 1}, [](const SiteHistory& site) { return releases_in(site.outcomes); });
}

void explain(Finding& finding, const Contention& contention, const Pool& pool, const Counts& counts, uint32_t peak) {
  const auto hold_ms = static_cast<Millis>(counts[Count::hold_ms] / std::max<uint64_t>(releases_in(counts), 1));
  finding.evidence["binding_limit"] = std::string(contention.total ? "pool" : "route");
  finding.evidence["limit"] = int64_t{contention.limit};
  finding.evidence["peak_demand"] = int64_t{peak};
  finding.evidence["suggested_limit"] = int64_t{peak};
  finding.evidence["hold_ms"] = hold_ms;
  finding.headline = fmt::format("{}, and {} wanted at once{}", counted(contention.limit, "slot"), peak,
                                 note_victims(finding, contention.routes));

  finding.summary =
      fmt::format("Leases come back at their usual pace, after {} on average, yet {} queued and {} timed out. ",
                  hold_ms == 0 ? "under 1 ms" : format_duration(hold_ms), counted(counts[Count::queued], "caller"),
                  counts[Count::wait_timeouts] == 0 ? "none" : std::to_string(counts[Count::wait_timeouts]));
  std::string fix = fmt::format(
      "raise {} to {}", contention.total ? say(finding, Word::pool_limit) : say(finding, Word::route_limit), peak);
  if (contention.total) {
    finding.summary += fmt::format("The pool's total of {} binds.", contention.limit);
  } else if (pool.limit > contention.limit) {
    finding.summary +=
        fmt::format("The route's limit of {} binds; the pool's total of {} does not.", contention.limit, pool.limit);
  } else {
    finding.summary += fmt::format("The route's limit of {} binds.", contention.limit);
  }
  // The other routes keep the share of the total that they have now.
  const uint64_t total_needed =
      uint64_t{peak} + (pool.routes.size() > 1 ? pool.limit - std::min(pool.limit, contention.limit) : 0);
  if (!contention.total && pool.limit != 0 && pool.limit < total_needed) {
    finding.evidence["suggested_pool_limit"] = static_cast<int64_t>(total_needed);
    if (say(finding, Word::pool_limit) != say(finding, Word::route_limit))
      fix += fmt::format(", and {} to {}", say(finding, Word::pool_limit), total_needed);
  }
  finding.advice = fmt::format(
      "It recovers when demand falls. A restart does not help; a bigger pool does, if the upstream can take it.\nFix: "
      "{}. "
      "That would have let every caller through.",
      fix);
}

}  // namespace

void find_small_pool(const Case& at_hand, const Contention& contention, std::vector<Finding>& findings) {
  const size_t overdue = overdue_step(at_hand, contention);
  Counts counts{};
  uint32_t peak = 0;
  for (const Episode& episode : find_episodes(merge_histories(at_hand, contention), overdue)) {
    if (!is_only_too_small(at_hand, contention, episode, overdue)) continue;
    std::ranges::transform(counts, episode.counts, counts.begin(), std::plus{});
    peak = std::max(peak, episode.peak_demand);
  }
  if (peak == 0) return;
  const JudgedRoute* busiest = &contention.busiest();
  Finding& finding = findings.emplace_back(
      at_hand.finding(Kind::pool_too_small, *busiest, site_of_demand(busiest), counts[Count::queued]));
  explain(finding, contention, *busiest->pool, counts, peak);
}

}  // namespace leasewatch
