// slow_upstream, from the holders' side: they are blocked on their own connections for far longer than the norm, as on
// a slow query, a row lock or a slow body.

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "agent/diagnose/contention.h"
#include "agent/diagnose/evidence.h"
#include "agent/util/duration.h"

namespace leasewatch {
namespace {

// One short stall, of either side, makes every lease under way slow once.
constexpr Millis kLongerThanAStallMs = 1000;
constexpr size_t kSlowSeconds = 2;

bool is_on_connection(const Holder& holder) {
  const Lease& lease = *holder.lease;
  if (holder.verdict || lease.orphaned || !lease.in_callers_hands()) return false;
  if (holder.work && holder.work->unread && lease.silent_ms >= kLongerThanAStallMs) return false;
  return is_blocked_on_socket(lease) || (holder.work && holder.work->doing == Doing::own_connection);
}

bool came_back_slowly(const Route& route) {
  size_t slow_seconds = 0;
  for (const Interval& interval : std::views::reverse(route.history)) {
    const uint64_t releases = releases_in(interval.counts);
    if (interval.paused) return false;
    if (releases == 0) continue;
    if (!is_above_norm(route, interval.counts[Count::hold_ms] / static_cast<double>(releases))) break;
    ++slow_seconds;
  }
  return slow_seconds >= kSlowSeconds;
}

// In a database, the one that sits in an open transaction may be what the others wait for.
std::string note_idle_holder(Finding& finding, const JudgedRoute& judged, Millis blocked_ms) {
  const Holder* oldest = nullptr;
  for (const Holder& holder : judged.holders) {
    const Lease& lease = *holder.lease;
    if (lease.orphaned || holder.is_in_use() || !holder.work || lease.silent_ms * 2 < blocked_ms ||
        lease.silent_ms < kLongerThanAStallMs)
      continue;
    if (oldest == nullptr || lease.silent_ms < oldest->lease->silent_ms) oldest = &holder;
  }
  const std::optional<Location> site = oldest != nullptr ? site_location(oldest->lease->stack) : std::nullopt;
  if (!site || !oldest->work) return {};
  finding.evidence["idle_holder"] = to_string(*site);
  const Frame* at = oldest->work->at;
  return fmt::format(
      " Another holder, from {}{}, has left its connection idle for {}. If that has a transaction open, it may have "
      "the lock that the others wait for.",
      to_string(*site), at != nullptr ? " and now at " + to_string(at->location) : "",
      format_duration(oldest->lease->silent_ms));
}

void explain(Finding& finding, const JudgedRoute& judged, Millis hold_ms, bool came_back) {
  const std::string_view peer = say(finding, Word::peer);
  const bool bodies = finding.grounds.description->knows(Trait::exchanges);
  const std::optional<Millis> norm = hold_norm(*judged.route);
  finding.evidence["hold_ms"] = hold_ms;
  if (norm) finding.evidence["norm_ms"] = *norm;
  finding.summary =
      came_back
          ? fmt::format("Holds now take {}, and are spent waiting for {}.", format_duration(hold_ms),
                        bodies ? "the response's body" : fmt::format("the {}", peer))
          : fmt::format("The holders have been blocked on the {} for {} or more.", peer, format_duration(hold_ms));
  finding.summary += norm ? fmt::format(" This route's earlier norm was {}.", describe_span(*norm))
                          : " There is no earlier norm to compare with.";
  if (!bodies) finding.summary += note_idle_holder(finding, judged, came_back ? 0 : hold_ms);
  finding.advice = fmt::format(
      "It ends when the {0} answers quickly again. A restart will not help, and a bigger pool puts more load on the "
      "{0}.\nFix: {1}.",
      peer,
      bodies ? fmt::format("look at the {}, and at the size of what it sends", peer)
             : fmt::format("find in the {} why {} is slow, or which lock it waits for", peer,
                           finding.busy_at ? "the call at that line" : "their work"));
}

}  // namespace

void find_slow_holds(const JudgedProcess& service, const Contention& contention, const TimeSpent& spent,
                     Findings& findings) {
  if (spent.is_enough() && spent.share(Doing::own_connection) < 0.5) return;
  const Process& process = service.process;
  for (const JudgedRoute* judged : contention.routes) {
    const Route& route = *judged->route;
    Holders blocked;
    for (const Holder& holder : judged->holders) {
      if (is_on_connection(holder)) blocked.push_back(&holder);
    }
    if (!contention.is_large_share(static_cast<double>(blocked.size()))) continue;

    const std::optional<Millis> hold = latest_hold(process, route);
    const bool came_back = hold && came_back_slowly(route);
    if (!came_back) {
      // A body that has yet to end may be a stream.
      if (judged->pool->description->knows(Trait::exchanges)) continue;
      std::erase_if(blocked, [&](const Holder* holder) {
        const Millis silent_ms = holder->lease->silent_ms;
        if (route.hold_norm_us == 0) return silent_ms < service.settings.abandoned_after_ms;
        return silent_ms < kLongerThanAStallMs || !is_above_norm(route, static_cast<double>(silent_ms));
      });
      if (blocked.size() * 2 < contention.limit) continue;
    }

    std::ranges::stable_partition(blocked, [](const Holder* holder) { return holder->lease->stack != nullptr; });
    Finding& finding = findings.emplace_back(service.finding(Kind::slow_upstream, *judged, blocked));
    const auto on_connection = [&](const TimeSpent::Sample& one) {
      return one.route == route.id && one.work.doing == Doing::own_connection;
    };
    if (const TimeSpent::Sample* typical = spent.commonest(on_connection)) {
      if (typical->taken_at) finding.stack = typical->taken_at, finding.site = site_location(finding.stack);
      note_work(finding, typical->work, process);
    }
    finding.headline = fmt::format("{} awaiting the {}{}", slots(blocked.size(), contention.limit),
                                   say(finding, Word::peer), note_victims(finding, contention.routes));
    explain(finding, *judged, came_back ? hold.value_or(0) : least(blocked, &Lease::silent_ms), came_back);
    finding.summary += note_sockets(finding, blocked);
    finding.summary += note_missing_site(finding, blocked.front()->lease->adopted);
  }
}

}  // namespace leasewatch
