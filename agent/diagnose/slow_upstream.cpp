// slow_upstream, where requests and responses are seen. It rests on responses that have come: until one does, a slow
// call looks like a hung one or a poll.

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "agent/diagnose/contention.h"
#include "agent/diagnose/evidence.h"
#include "agent/util/duration.h"

namespace leasewatch {
namespace {

constexpr uint64_t kResponsesNeeded = 2;

// The fewest of the latest seconds that hold enough responses to go by.
Counts latest_responses(const Route& route) {
  Counts latest{};
  for (const Interval& interval : std::views::reverse(route.history)) {
    if (interval.paused || latest[Count::responses] >= kResponsesNeeded) break;
    add_counts(latest, interval);
  }
  return latest;
}

// One short stall, of either side, makes every response under way slow once.
bool goes_on(const Route& route, const Holders& awaiting) {
  const auto overdue = [&](const Holder* holder) { return holder->lease->held_ms >= route.slow_after_ms; };
  size_t slow_seconds = 0;
  for (const Interval& interval : std::views::reverse(route.history)) {
    if (interval.counts[Count::responses] != 0 && interval.counts[Count::slow_responses] == 0) break;
    if (interval.counts[Count::slow_responses] != 0) ++slow_seconds;
  }
  return slow_seconds > 1 || std::ranges::any_of(awaiting, overdue);
}

// A site that was never quick, on a route whose norm comes from others, is a different kind of call and no slowdown.
class QuickSites {
 public:
  explicit QuickSites(const Route& route) {
    for (const SiteHistory& earlier : route.sites) {
      if (earlier.quick_responses != 0) sites_.insert(site_of(earlier.stack));
    }
    for (const SiteHistory& earlier : route.sites) {
      const auto slow =
          std::max(static_cast<int64_t>(releases_in(earlier.outcomes)) - earlier.quick_responses, int64_t{0});
      slowed_ += may_include(site_of(earlier.stack)) ? slow : -slow;
    }
  }

  // Holders that have only just been granted have no site yet, so the samples must agree.
  bool had_most_slow_calls() const { return slowed_ >= 0; }
  bool may_include(const Frame* site) const { return site == nullptr || sites_.empty() || sites_.contains(site); }

 private:
  std::set<const Frame*, BySiteLocation> sites_;
  int64_t slowed_ = 0;
};

}  // namespace

void find_slow_responses(const JudgedProcess& service, const Contention& contention, Findings& findings) {
  for (const JudgedRoute* judged : contention.routes) {
    const Route& route = *judged->route;
    const Counts latest = latest_responses(route);
    // A table can claim more slow responses than responses.
    const uint64_t slow = std::min(latest[Count::slow_responses], latest[Count::responses]);
    if (slow < kResponsesNeeded || slow * 2 <= latest[Count::responses]) continue;

    const QuickSites quick(route);
    if (!quick.had_most_slow_calls()) continue;
    Holders awaiting;
    for (const Holder& holder : judged->holders) {
      const Lease& lease = *holder.lease;
      // One that has just been granted has yet to be looked at.
      const bool awaits = awaits_response(lease) || (lease.phase == Phase::sending && lease.held_ms == 0);
      const bool answered = holder.work && holder.work->unread && lease.looked_at_ms >= route.slow_after_ms;
      if (!holder.verdict && awaits && !answered && quick.may_include(site_of(lease.stack)))
        awaiting.push_back(&holder);
    }
    if (!contention.is_large_share(static_cast<double>(awaiting.size())) || !goes_on(route, awaiting)) continue;
    std::ranges::stable_partition(awaiting, [](const Holder* holder) { return holder->lease->stack != nullptr; });

    Finding& finding = findings.emplace_back(service.finding(Kind::slow_upstream, *judged, awaiting));
    const auto now_ms = static_cast<Millis>(latest[Count::response_ms] / latest[Count::responses]);
    const Millis norm_ms = (Millis{route.norm_us} + 999) / 1000;
    const bool timing_out = latest[Outcome::io_error] * 2 > latest[Count::responses];
    finding.evidence["response_ms"] = now_ms;
    finding.evidence["norm_ms"] = norm_ms;
    finding.headline =
        slots(awaiting.size(), contention.limit) + " awaiting responses" + note_victims(finding, contention.routes);
    finding.summary = fmt::format("{} {}. This route's earlier norm was {}.",
                                  timing_out ? "Calls now time out, after" : "Responses now take",
                                  format_duration(now_ms), format_duration(std::max(norm_ms, Millis{1})));
    finding.summary += note_sockets(finding, awaiting);
    finding.advice = fmt::format(
        "It ends when the upstream recovers. A restart will not help, and a bigger pool puts more load on the "
        "upstream.\n"
        "Fix: look at the upstream.{}",
        timing_out ? "" : fmt::format(" To fail faster meanwhile, shorten {}.", say(finding, Word::read_timeout)));
  }
}

}  // namespace leasewatch
