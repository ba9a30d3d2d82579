// slow_upstream after the upstream has recovered, while the queue that it left is still being worked off.

#include <fmt/core.h>

#include <algorithm>

#include "agent/diagnose/episodes.h"
#include "agent/diagnose/evidence.h"
#include "agent/util/duration.h"

namespace leasewatch {
namespace {

// A queue that has not shrunk after this long is no longer the slowdown's doing.
constexpr size_t kSecondsToShrink = 5;

}  // namespace

void find_backlog(const JudgedProcess& service, const Contention& contention, Findings& findings) {
  const Process& process = service.process;
  const std::vector<Episode> episodes = find_episodes(process, contention);
  if (episodes.empty() || episodes.back().paused || episodes.back().last() + 1 < process.interval) return;
  const std::vector<Second>& seconds = episodes.back().seconds;
  const std::span<const Second> since = episodes.back().since_slowdown().value_or(std::span<const Second>());
  if (since.empty()) return;
  const Second* last_slow = &since.front() - 1;
  uint64_t returns = 0;
  for (const Second& second : since) returns += second.counts[Outcome::reused];
  if (returns < contention.limit) return;

  const TimeSpent spent = contention.time_spent(service, seconds.front().number, last_slow->number);
  const bool slow_responses = episodes.back().counts[Count::slow_responses] != 0;
  if (spent.is_enough() ? spent.share(Doing::own_connection) < 0.5 : !slow_responses) return;
  if (spent.share([](const Work& work) { return work.unread; }) >= 0.3) return;

  uint64_t waiting = 0;
  for (const JudgedRoute* judged : contention.routes) waiting += judged->route->waiters.size();
  const int64_t worked_off = int64_t{since.front().peak_demand} - contention.limit - static_cast<int64_t>(waiting);
  if (waiting == 0 || (worked_off <= 0 && since.size() >= kSecondsToShrink)) return;

  const JudgedRoute* judged = &contention.busiest();
  Finding& finding = findings.emplace_back(
      service.finding(Kind::slow_upstream, *judged, site_of_demand(judged), judged->route->leased));
  const std::string_view peer = say(finding, Word::peer);
  finding.evidence["recovered"] = true;
  finding.headline = fmt::format("the {} has recovered{}", peer, note_victims(finding, contention.routes));
  finding.summary =
      fmt::format("The {} was slow, and has recovered: holds take {} again. {} left from that time", peer,
                  describe_span(latest_hold(process, *judged->route).value_or(0)),
                  waiting == 1 ? "A queue of 1 caller is" : fmt::format("A queue of {} callers is", waiting));
  const Millis since_ms = process.now_ms - last_slow->ended_ms;
  if (worked_off > 0 && since_ms >= 1000) {
    const auto clear_in_ms = static_cast<Millis>(
        std::min(static_cast<double>(since_ms) * static_cast<double>(waiting) / static_cast<double>(worked_off), 1e12));
    finding.evidence["clear_in_ms"] = clear_in_ms;
    finding.summary += fmt::format(", and at this rate it will clear in about {}", format_duration(clear_in_ms));
  }
  finding.summary += worked_off > 0 ? "." : ", and has not begun to shrink.";
  finding.advice = fmt::format(
      "{}A restart would fail the callers that wait.\nFix: to keep such a queue short next time, set or shorten {}.",
      worked_off > 0 ? "It clears by itself. " : "", say(finding, Word::lease_timeout));
}

}  // namespace leasewatch
