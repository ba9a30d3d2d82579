// leaked and abandoned.

#include <fmt/core.h>

#include <algorithm>

#include "agent/diagnose/evidence.h"
#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

// A lease that has stood this long at a site that loses leases is taken as lost too, for the rate alone.
constexpr Millis kProbablyLostMs = 1000;
// Forged times and limits could give more than an integer holds.
constexpr double kLongestLeftMs = 1e15;

uint64_t limit_of(const Pool& pool, const Route& route) {
  return route.limit != 0 && (pool.limit == 0 || route.limit < pool.limit) ? route.limit : pool.limit;
}

std::string note_statuses(Finding& finding, const Holders& holders) {
  Tally statuses;
  Tally classes;
  for (const Holder* holder : holders) {
    const int status = holder->lease->status;
    ++statuses[status != 0 ? std::to_string(status) : "none"];
    ++classes[status != 0 ? fmt::format("{}xx", status / 100) : "none"];
  }
  if (classes.size() == 1 && classes.contains("none")) return {};
  finding.evidence["statuses"] = statuses;
  if (holders.size() == 1) return "on status " + describe_tally(statuses);
  if (classes.size() > 1) return "on statuses " + describe_tally(statuses);
  return fmt::format("all on status {} ({})", classes.begin()->first, describe_tally(statuses));
}

// "all on status 5xx (503), unread".
std::string note_pattern(Finding& finding, const Holders& holders) {
  std::string pattern = note_statuses(finding, holders);
  const Tally phases = note_phases(finding, holders);
  if (phases.contains("unread") || phases.contains("part-read")) {
    pattern += (pattern.empty() ? "" : ", ") + describe_tally(phases);
  }
  if (!pattern.empty()) finding.evidence["pattern"] = pattern;
  return pattern.empty() ? "" : ": " + pattern;
}

std::string note_idle_close_wait(Finding& finding, const Routes& routes) {
  int64_t idle = 0;
  for (const JudgedRoute* judged : routes) {
    each_open_socket(*judged->route, [&](const SocketFacts& socket, bool leased) {
      if (!leased && socket.state == "CLOSE_WAIT") ++idle;
    });
  }
  if (!finding.evidence.contains("sockets")) return {};
  finding.evidence["idle_close_wait"] = idle;
  return idle == 0 ? ""
                   : fmt::format(" Another {} in CLOSE_WAIT {} idle in the pool, and harmless.", idle,
                                 idle == 1 ? "is" : "are");
}

// How long the pool has at the rate of loss so far. Nothing if there is no steady rate.
std::optional<Millis> time_until_empty(const Case& at_hand, const JudgedRoute& judged, const Holders& holders) {
  const Frame* site = site_of(holders.front()->lease->stack);
  std::vector<Millis> times;
  int64_t lost = judged.route->lost_by_library;
  for (const Holder& holder : judged.holders) {
    const Lease& lease = *holder.lease;
    const bool gone = holder.verdict == Kind::leaked || holder.verdict == Kind::abandoned;
    const bool going = !gone && lease.idle_ms >= kProbablyLostMs && same_site(site, site_of(lease.stack));
    if (lease.orphaned || (!gone && !going)) continue;
    ++lost;
    if (!lease.adopted) times.push_back(lease.since_ms);
  }
  const auto limit = static_cast<int64_t>(limit_of(*judged.pool, *judged.route));
  if (limit == 0 || !judged.pool->open) return std::nullopt;
  if (lost >= limit) return 0;
  if (times.size() < 3 || at_hand.process.exited) return std::nullopt;

  constexpr size_t kLatest = 64;
  const auto latest = times.begin() + static_cast<ptrdiff_t>(std::min(times.size(), kLatest));
  std::ranges::partial_sort(times, latest, std::greater{});
  times.erase(latest, times.end());
  const auto gaps = static_cast<double>(times.size() - 1);
  const Millis quiet = std::max(at_hand.process.now_ms - kProbablyLostMs - times.front(), Millis{0});
  const Millis span = times.front() - times.back();
  // One burst is no rate, and neither is a leak that has stopped.
  if (span < kProbablyLostMs / 2 || static_cast<double>(quiet) > 5 * static_cast<double>(span) / gaps + 2000) {
    return std::nullopt;
  }
  const double left = static_cast<double>(limit - lost) * static_cast<double>(span + quiet) / gaps;
  return static_cast<Millis>(std::min(left, kLongestLeftMs));
}

std::string note_time_left(Finding& finding, std::optional<Millis> left) {
  if (!left) return {};
  finding.grounds.empty_in_ms = left;
  finding.evidence["empty_in_ms"] = *left;
  return *left == 0 ? "" : fmt::format(" At this rate the pool is empty in about {}.", format_duration(*left));
}

std::string why_abandoned(Finding& finding, const Holders& holders, bool exited) {
  const auto all = [&](auto test) {
    return std::ranges::all_of(holders, [&](const Holder* one) { return test(*one); });
  };
  const bool one = holders.size() == 1;
  const std::string leases = counted(holders.size(), "lease");
  if (all([](const Holder& holder) { return holder.lease->orphaned; })) {
    finding.evidence["at"] = std::string("pool_close");
    return fmt::format("{} {} still with the caller, and nobody reading, when the pool was closed or dropped", leases,
                       one ? "was" : "were");
  }
  if (!all([&](const Holder& holder) { return !holder.lease->ended_idle && !(holder.lease->orphaned && exited); })) {
    finding.evidence["at"] = std::string("exit");
    return fmt::format("{} {} still with the caller, and nobody reading, at the end", leases, one ? "was" : "were");
  }
  const Millis shortest = least(holders, &Lease::idle_ms);
  finding.evidence["idle_ms"] = shortest;
  return fmt::format("{} {} had no reader and no progress for {}{}", leases, one ? "has" : "have",
                     format_duration(shortest), one ? "" : " or more");
}

// The same thread is no evidence of nesting, but a loop that opens and never closes looks just like this.
std::string note_own_waiter(Finding& finding, const Holders& holders) {
  const Lease* waiter = holders.front()->own_wait;
  if (waiter == nullptr || std::ranges::any_of(holders, [&](const Holder* one) { return one->own_wait != waiter; }))
    return {};
  finding.evidence["opened_by_waiter"] = waiter->thread_name;
  return fmt::format(" Thread \"{}\" opened {}, and is itself waiting on this pool.", waiter->thread_name,
                     holders.size() == 1 ? "it" : "them all");
}

const JudgedRoute& route_holding(const Routes& routes, const Holder* holder) {
  return **std::ranges::find_if(routes, [&](const JudgedRoute* judged) {
    return !judged->holders.empty() && !std::less{}(holder, judged->holders.data()) &&
           !std::less{}(&judged->holders.back(), holder);
  });
}

// Under a full total, every route of the pool is a victim.
Routes victims_of(const Case& at_hand, const JudgedRoute& judged) {
  const Pool& pool = *judged.pool;
  if (pool.limit == 0 || pool.leased < pool.limit) return {&judged};
  Routes victims;
  for (const JudgedRoute& route : at_hand.pools[static_cast<size_t>(&pool - at_hand.process.pools.data())])
    victims.push_back(&route);
  return victims;
}

Finding explain(const Case& at_hand, Kind kind, const Routes& routes, const Holders& holders) {
  const JudgedRoute& judged = route_holding(routes, holders.back());
  Finding finding = at_hand.finding(kind, judged, holders);
  const bool leaked = kind == Kind::leaked;
  const bool one = holders.size() == 1;
  const uint64_t limit = routes.size() == 1 ? limit_of(*judged.pool, *judged.route) : 0;
  finding.certainty = leaked ? Certainty::proven : Certainty::suspected;
  finding.headline = slots(holders.size(), limit) + (leaked ? " lost" : " held unused") +
                     note_victims(finding, victims_of(at_hand, judged));

  finding.summary = leaked
                        ? fmt::format("{} never returned, and nothing that could return {} is left",
                                      counted(holders.size(), "lease") + (one ? " was" : " were"), one ? "it" : "them")
                        : why_abandoned(finding, holders, at_hand.process.exited);
  finding.summary += note_pattern(finding, holders) + ".";
  finding.summary += note_sockets(finding, holders);
  finding.summary += note_idle_close_wait(finding, routes);
  if (!leaked) finding.summary += note_own_waiter(finding, holders);
  finding.summary += note_time_left(finding, time_until_empty(at_hand, judged, holders));
  finding.summary += note_missing_site(finding, holders.front()->lease->adopted);

  finding.advice =
      leaked ? "It will not recover. A restart clears it; a bigger pool only delays it."
             : "It recovers only if the caller comes back. A restart clears it; a bigger pool only delays it.";
  if (!say(finding, Word::evictor).empty()) finding.advice += fmt::format(" {}", say(finding, Word::evictor));
  finding.advice += fmt::format("\nFix: {}.", say(finding, Word::return_lease));
  return finding;
}

}  // namespace

void find_lost_leases(const Case& at_hand, std::vector<Finding>& findings) {
  for (const Routes& routes : at_hand.namesakes) {
    for (const Kind kind : {Kind::leaked, Kind::abandoned}) {
      for (const Holders& holders : at_hand.by_site(routes, kind))
        findings.push_back(explain(at_hand, kind, routes, holders));
    }
  }
}

}  // namespace leasewatch
