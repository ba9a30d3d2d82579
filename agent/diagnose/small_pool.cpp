// pool_too_small: callers starve although nothing is wrong with the holders.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "agent/diagnose/episodes.h"
#include "agent/diagnose/evidence.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr double kHeadroom = 1.2;
// Until a queue has lasted this long or is over, a burst cannot be told from the start of a backlog.
constexpr size_t kLastingSeconds = 4;

struct Size {
  enum class Basis : uint8_t { burst, arrivals, fixed_callers };
  uint32_t slots = 0;
  Basis basis = Basis::burst;
  double arrivals_per_second = 0;
};

Millis mean_hold(const Counts& counts) {
  return static_cast<Millis>(counts[Count::hold_ms] / std::max<uint64_t>(releases_in(counts), 1));
}

// The age step past which a lease is no longer at the usual pace.
size_t overdue_step(const JudgedProcess& service, const Contention& contention) {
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
      std::min(std::max(reached_by(returned / 2 + 1) * 4, tail * 2), service.settings.abandoned_after_ms);
  size_t step = 0;
  while (step + 1 < kAgeSteps.size() && kAgeSteps[step + 1] <= cutoff) ++step;
  return step;
}

// Slots that were held during the episode and have not come back: lost, overdue, or too young to tell.
uint64_t slots_in_doubt(const Contention& contention, const Episode& episode, Millis overdue_ms,
                        bool first_second_over) {
  uint64_t doubtful = 0;
  for (const JudgedRoute* judged : contention.routes) {
    doubtful += judged->route->lost_by_library;
    for (const Holder& holder : judged->holders) {
      const Lease& lease = *holder.lease;
      const bool from_the_start = !first_second_over || lease.since_ms <= episode.seconds.front().ended_ms;
      if (from_the_start ||
          (lease.since_ms <= episode.seconds.back().ended_ms && (lease.leaked || lease.held_ms >= overdue_ms)))
        ++doubtful;
    }
  }
  return doubtful;
}

bool is_only_too_small(const JudgedProcess& service, const Contention& contention, const Episode& episode,
                       size_t overdue) {
  const Counts& counts = episode.counts;
  const uint64_t failures = counts[Outcome::connect_failed] + counts[Outcome::connect_timeout] +
                            counts[Outcome::io_error] + counts[Outcome::pool_closed];
  const uint64_t returns = releases_in(counts) - failures;
  if (episode.paused || !callers_starved(counts) || returns < contention.limit || failures * 4 > returns) return false;
  const size_t seconds = episode.seconds.size();
  if (static_cast<size_t>(std::ranges::count_if(episode.seconds, &Second::slow)) * 5 > seconds) return false;
  const Process& process = service.process;
  if (!process.exited && episode.last() >= process.interval && seconds < kLastingSeconds && contention.starving)
    return false;

  uint64_t overdue_slot_seconds = 0;
  for (const Second& second : episode.seconds) overdue_slot_seconds += second.holders_older_than[overdue];
  const bool first_second_over = process.exited || episode.first() < process.interval;
  const double unusual =
      std::max(static_cast<double>(overdue_slot_seconds) / static_cast<double>(seconds),
               static_cast<double>(slots_in_doubt(contention, episode, kAgeSteps[overdue], first_second_over)));
  if (contention.is_large_share(unusual) || episode.peak_demand() - unusual <= contention.limit) return false;

  // In a hold of a few milliseconds the caller's own work is a large part, and is no cause.
  const TimeSpent spent = contention.time_spent(service, episode.first(), episode.last() + 1);
  const bool short_holds = mean_hold(counts) < 50;
  const auto at_work = [&](const Work& work) {
    return work.doing == Doing::own_connection ||
           (short_holds && (work.doing == Doing::running || work.doing == Doing::lock));
  };
  return !spent.is_enough() || spent.share(at_work) > 0.4;
}

// A queue that a slowdown left is the pool's doing only if it goes on growing afterwards.
std::optional<Episode> without_slowdown(const Episode& episode, const Contention& contention) {
  const auto since = episode.since_slowdown();
  if (!since) return episode;
  if (since->size() < kLastingSeconds || since->back().peak_demand <= since->front().peak_demand + contention.limit)
    return std::nullopt;
  Episode rest{{since->begin(), since->end()}, {}, episode.paused};
  for (const Second& second : rest.seconds) add_counts(rest.counts, second);
  return rest;
}

// The seconds in which the queue grew, or callers gave up, are the ones that show how many were really coming.
Size size_for(const Episode& episode, const Contention& contention, uint32_t now) {
  const uint32_t peak = episode.peak_demand();
  if (episode.seconds.size() < kLastingSeconds) return {peak};
  double arrivals = 0;
  size_t telling = 0;
  for (size_t index = 1; index < episode.seconds.size(); ++index) {
    const Second& second = episode.seconds[index];
    const int64_t growth = int64_t{second.peak_demand} - episode.seconds[index - 1].peak_demand;
    const uint32_t timeouts = second.counts[Count::wait_timeouts];
    if (second.number == now || growth < -int64_t{contention.limit} ||
        (growth <= contention.limit / 4 + 1 && timeouts == 0))
      continue;
    arrivals += static_cast<double>(growth + second.counts[Count::grants] + timeouts);
    ++telling;
  }
  const bool drains = episode.seconds.back().peak_demand * 2 < peak;
  if (telling < 2) return {peak, drains ? Size::Basis::burst : Size::Basis::fixed_callers};
  const double rate = arrivals / static_cast<double>(telling);
  const double needed = std::ceil(rate * static_cast<double>(mean_hold(episode.counts)) / 1000 * kHeadroom);
  if (needed <= contention.limit) return {peak};
  return {static_cast<uint32_t>(std::min<double>(needed, peak)), Size::Basis::arrivals, rate};
}

std::string describe_basis(const Size& size, Millis hold_ms) {
  switch (size.basis) {
    case Size::Basis::arrivals:
      return fmt::format("That is {:.0f} calls a second of {} each, with a fifth to spare.", size.arrivals_per_second,
                         describe_span(hold_ms));
    case Size::Basis::fixed_callers:
      return "The queue does not grow, as with a fixed number of threads, and that many slots would serve them all. "
             "Fewer may do.";
    default: return "That would have let every caller of the burst through.";
  }
}

void explain(Finding& finding, const Contention& contention, const JudgedRoute& judged, const Counts& counts,
             uint32_t peak, const Size& size) {
  const Pool& pool = *judged.pool;
  const Millis hold_ms = mean_hold(counts);
  finding.grounds.size_helps = true;
  finding.evidence["binding_limit"] = std::string(contention.total ? "pool" : "route");
  finding.evidence["limit"] = int64_t{contention.limit};
  finding.evidence["peak_demand"] = int64_t{peak};
  finding.evidence["suggested_limit"] = int64_t{size.slots};
  finding.evidence["hold_ms"] = hold_ms;
  finding.headline = fmt::format("{}, and {} {}{}", counted(contention.limit, "slot"), size.slots,
                                 size.basis == Size::Basis::arrivals ? "needed" : "wanted at once",
                                 note_victims(finding, contention.routes));
  const std::optional<Millis> norm = hold_norm(*judged.route);
  finding.summary = fmt::format(
      "Leases come back after {} on average, {}. {} queued and {} timed out.", describe_span(hold_ms),
      norm ? "and this route's norm is " + describe_span(*norm) : "and there is no earlier norm to compare with",
      counted(counts[Count::queued], "caller"),
      counts[Count::wait_timeouts] == 0 ? "none" : std::to_string(counts[Count::wait_timeouts]));

  const std::string_view route_limit = say(finding, Word::route_limit);
  const std::string_view pool_limit = say(finding, Word::pool_limit);
  std::string fix = fmt::format("raise {} to {}", contention.total ? pool_limit : route_limit, size.slots);
  if (contention.total) {
    finding.summary += fmt::format(" The pool's total of {} binds.", contention.limit);
  } else if (pool.limit > contention.limit) {
    finding.summary +=
        fmt::format(" The route's limit of {} binds; the pool's total of {} does not.", contention.limit, pool.limit);
  } else if (pool_limit != route_limit) {
    finding.summary += fmt::format(" The route's limit of {} binds.", contention.limit);
  }
  // The other routes keep the share of the total that they have now.
  const uint64_t total_needed =
      uint64_t{size.slots} + (pool.routes.size() > 1 ? pool.limit - std::min(pool.limit, contention.limit) : 0);
  if (!contention.total && pool.limit != 0 && pool.limit < total_needed) {
    finding.evidence["suggested_pool_limit"] = static_cast<int64_t>(total_needed);
    if (pool_limit != route_limit) fix += fmt::format(", and {} to {}", pool_limit, total_needed);
  }
  finding.advice = fmt::format(
      "It recovers when demand falls. A restart does not help; a bigger pool does, if the {} can take it.\nFix: {}. {}",
      say(finding, Word::peer), fix, describe_basis(size, hold_ms));
}

}  // namespace

void find_small_pool(const JudgedProcess& service, const Contention& contention, Findings& findings) {
  const size_t overdue = overdue_step(service, contention);
  Counts counts{};
  uint32_t peak = 0;
  Size size;
  TimeSpent spent;
  for (const Episode& whole : find_episodes(service.process, contention)) {
    const std::optional<Episode> usual = without_slowdown(whole, contention);
    if (!usual || !is_only_too_small(service, contention, *usual, overdue)) continue;
    const Episode& episode = *usual;
    std::ranges::transform(counts, episode.counts, counts.begin(), std::plus{});
    peak = std::max(peak, episode.peak_demand());
    size = std::ranges::max(size, size_for(episode, contention, service.process.interval), {}, &Size::slots);
    spent = contention.time_spent(service, episode.first(), episode.last() + 1);
  }
  if (peak == 0) return;
  const JudgedRoute* busiest = &contention.busiest();
  Finding& finding = findings.emplace_back(
      service.finding(Kind::pool_too_small, *busiest, site_of_demand(busiest), counts[Count::queued]));
  const auto on_connection = [](const TimeSpent::Sample& one) { return one.work.doing == Doing::own_connection; };
  if (const TimeSpent::Sample* typical = spent.commonest(on_connection))
    note_work(finding, typical->work, service.process);
  explain(finding, contention, *busiest, counts, peak, size);
}

}  // namespace leasewatch
