// throttled: the holders are slow because their own process may not run.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "agent/diagnose/contention.h"
#include "agent/diagnose/episodes.h"
#include "agent/diagnose/evidence.h"
#include "agent/diagnose/route_status.h"

namespace leasewatch {
namespace {

constexpr double kLeastShare = 0.25;
// A cgroup gets new CPU time every 100 ms, so throttling alone leaves no holder waiting for its peer this long.
constexpr Millis kWaitsForPeerMs = 1000;

}  // namespace

void find_throttling(const JudgedProcess& service, const Contention& contention, const TimeSpent& spent,
                     Findings& findings) {
  const Process& process = service.process;
  if (process.throttled_share < kLeastShare) return;
  size_t holders = 0;
  size_t stuck = 0;
  bool suffering = false;
  for (const JudgedRoute* judged : contention.routes) {
    suffering = suffering || callers_suffer(process, *judged->route) ||
                callers_starved(recent_counts(process, *judged->route, 3));
    for (const Holder& holder : judged->holders) {
      const bool could_run = holder.work && (holder.work->unread || holder.work->doing == Doing::running);
      if (holder.verdict || (holder.lease->silent_ms >= kWaitsForPeerMs && !could_run)) ++stuck;
      ++holders;
    }
  }
  if (!suffering || stuck * 2 > holders) return;

  const JudgedRoute& judged = contention.busiest();
  const Route& route = *judged.route;
  const std::optional<Millis> hold = latest_hold(process, route);
  const double unread = spent.share([](const Work& work) { return work.unread; });
  const double wants_cpu = spent.share([](const Work& work) { return work.unread || work.doing == Doing::running; });
  // A hold that is short enough to be a few such pauses is explained by them, even if no look caught one.
  const bool by_looks = spent.is_enough() && wants_cpu >= 0.3;
  const bool by_pauses = hold && *hold < kWaitsForPeerMs && process.throttled_share >= 0.5 &&
                         static_cast<double>(*hold) >= 2.0 * static_cast<double>(hold_norm(route).value_or(0));
  if (!by_looks && !by_pauses) return;

  const TimeSpent::Sample* typical =
      spent.commonest([](const TimeSpent::Sample& one) { return one.taken_at != nullptr; });
  Finding& finding = findings.emplace_back(
      service.finding(Kind::throttled, judged, typical != nullptr ? typical->taken_at : nullptr, route.leased));
  const auto percent = std::lround(process.throttled_share * 100);
  finding.evidence["throttled_percent"] = int64_t{percent};
  finding.headline = fmt::format("{} held by a process that is out of CPU time{}",
                                 slots(route.leased, contention.limit), note_victims(finding, contention.routes));
  finding.summary = fmt::format(
      "The process is throttled: its CPU limit kept it from running for {}% of the last few seconds.", percent);
  if (hold) finding.summary += fmt::format(" Holds take {}.", describe_span(*hold));
  if (spent.is_enough() && unread > 0) {
    finding.summary += fmt::format(" In {}% of {} looks, the {} had answered and the answer lay unread.",
                                   std::lround(unread * 100), spent.looks(), say(finding, Word::peer));
  }
  finding.advice =
      "Neither a restart nor a bigger pool helps.\nFix: raise the container's or cgroup's CPU limit, or find what is "
      "using the CPU.";
}

}  // namespace leasewatch
