// connection_churn and stale_connections.

#include <fmt/core.h>

#include <algorithm>

#include "agent/diagnose/episodes.h"
#include "agent/diagnose/evidence.h"
#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr uint32_t kWindowSeconds = 600;
constexpr uint64_t kLeasesForChurn = 50;
constexpr uint64_t kOverflowsForChurn = 10;
// Enough to go by, and few enough that a change shows soon.
constexpr uint64_t kLeasesWanted = 500;
// One can be a server that restarted.
constexpr uint64_t kFailuresForStale = 2;

struct Reason {
  Outcome outcome;
  std::string_view words;
  std::string_view fix;
};

constexpr std::array kReasons{
    Reason{Outcome::closed_unread, "closed unread", ""},
    Reason{Outcome::aborted, "aborted",
           "read the response to its end and close it, and abort only what is too long to read"},
    Reason{Outcome::server_close, "not kept alive (Connection: close)",
           "turn on keep-alive at the server or proxy, and check that the client does not ask for Connection: close"},
    Reason{Outcome::io_error, "ended by an I/O error", "find the exceptions in the service's log"},
    Reason{Outcome::discarded, "discarded by the client", "find why the client does not keep them"},
};

template <class CountArray>
uint64_t discards_in(const CountArray& counts) {
  uint64_t total = 0;
  for (const Reason& reason : kReasons) total += counts[reason.outcome];
  return total;
}

Counts latest_releases(const Process& process, const Routes& routes) {
  Counts total{};
  for (const JudgedRoute* judged : routes) {
    uint64_t releases = 0;
    const std::vector<Interval>& history = judged->route->history;
    for (auto at = history.rbegin(); at != history.rend() && releases < kLeasesWanted; ++at) {
      if (at->number + kWindowSeconds <= process.interval) break;
      add_counts(total, *at);
      releases += releases_in(at->counts);
    }
  }
  return total;
}

// The share of the sampled discards that come from exempt functions.
double exempt_share(const JudgedProcess& service, const Routes& routes) {
  uint64_t all = 0;
  uint64_t exempt = 0;
  for (const JudgedRoute* judged : routes) {
    for (const SiteHistory& site : judged->route->sites) {
      all += discards_in(site.outcomes);
      if (service.is_exempt(site.stack)) exempt += discards_in(site.outcomes);
    }
  }
  return all != 0 ? static_cast<double>(exempt) / static_cast<double>(all) : 0;
}

std::string note_retries(Finding& finding, const Counts& recent) {
  finding.evidence["retries"] = static_cast<int64_t>(recent[Count::retries]);
  if (recent[Count::retries] == 0) return {};
  return fmt::format(" The client retried {}, which hides failures from the caller.",
                     counted(recent[Count::retries], "time"));
}

void find_churn(const JudgedProcess& service, const Routes& routes, const Counts& recent,
                std::vector<Finding>& findings) {
  const uint64_t discards = discards_in(recent);
  const uint64_t leases = releases_in(recent);
  if (leases < kLeasesForChurn || discards * 2 < leases) return;
  const double exempt = static_cast<double>(discards) * exempt_share(service, routes);
  if (static_cast<double>(leases) - exempt < kLeasesForChurn ||
      (static_cast<double>(discards) - exempt) * 2 < static_cast<double>(leases) - exempt)
    return;

  const Reason& main = *std::ranges::max_element(kReasons, {}, [&](const Reason& one) { return recent[one.outcome]; });
  const Stack stack = heaviest_site(
      routes, [&](const SiteHistory& site) { return service.is_exempt(site.stack) ? 0 : site.outcomes[main.outcome]; });
  Finding& finding = findings.emplace_back(service.finding(Kind::connection_churn, *routes.front(), stack, discards));

  Tally reasons;
  Tally words;
  for (const Reason& reason : kReasons) {
    if (recent[reason.outcome] == 0) continue;
    reasons[std::string(kOutcomeNames[reason.outcome])] = words[std::string(reason.words)] =
        static_cast<int64_t>(recent[reason.outcome]);
  }
  Tally statuses;
  for (const JudgedRoute* judged : routes) {
    for (const auto& [status, count] : judged->route->discard_statuses)
      statuses[std::to_string(status)] += static_cast<int64_t>(count);
  }
  finding.grounds.discard_reason = main.outcome;
  finding.evidence["reason"] = std::string(kOutcomeNames[main.outcome]);
  finding.evidence["reasons"] = reasons;
  finding.evidence["statuses"] = statuses;
  finding.evidence["recent_leases"] = static_cast<int64_t>(leases);
  finding.headline = fmt::format("{} of {} recent leases lost their connection", discards, leases);
  finding.summary = fmt::format("They were {}, so each next call opens a new connection.", describe_tally(words));
  if (!statuses.empty())
    finding.summary += fmt::format(" Discards so far were on status {}.", describe_tally(statuses));
  finding.summary += note_retries(finding, recent);
  finding.summary += note_missing_site(finding);
  finding.advice = fmt::format(
      "No slot is lost, but every call pays for a connect. Neither a restart nor a bigger pool helps.\nFix: {}.",
      main.fix.empty() ? say(finding, Word::keep_connection) : main.fix);
}

// The connections come back whole, and the pool then has no use or no room for them.
void find_unused_connections(const JudgedProcess& service, const Routes& routes, const Counts& recent,
                             std::vector<Finding>& findings) {
  const uint64_t leases = releases_in(recent);
  const uint64_t unmatched = std::min(recent[Count::unmatched_connects], leases);
  const uint64_t overflow = recent[Outcome::overflow];
  const bool mismatch = leases >= kLeasesForChurn && unmatched * 2 >= leases;
  if (!mismatch && (overflow < kOverflowsForChurn || overflow * 10 < leases)) return;

  const JudgedRoute* const& judged = routes.front();
  Finding& finding = findings.emplace_back(
      service.finding(Kind::connection_churn, *judged, site_of_demand(judged), mismatch ? unmatched : overflow));
  finding.evidence["reason"] = std::string(mismatch ? "unmatched" : kOutcomeNames[Outcome::overflow]);
  finding.evidence["recent_leases"] = static_cast<int64_t>(leases);
  if (mismatch) {
    finding.headline = fmt::format("{} of {} recent leases opened a new connection", unmatched, leases);
    finding.summary =
        "The pool had idle connections to this route, and they never match: each carries a state, such as a client "
        "certificate's name, that a new request does not have.";
    finding.advice = fmt::format(
        "No slot is lost, but every call pays for a connect. Neither a restart nor a bigger pool helps.\nFix: {}.",
        say(finding, Word::match_idle));
    return;
  }
  uint32_t peak = 0;
  for (const JudgedRoute* one : routes) {
    for (const Interval& interval : one->route->history) peak = std::max(peak, interval.peak_leased);
  }
  // A pool that waits at its limit has a second setting, for how many it keeps.
  const std::string fix = judged->route->limit >= peak
                              ? std::string(say(finding, Word::keep_connection))
                              : fmt::format("raise {} to {}", say(finding, Word::route_limit), peak);
  finding.evidence["suggested_limit"] = int64_t{peak};
  finding.headline = fmt::format("{} of {} recent leases lost their connection", overflow, leases);
  finding.summary = fmt::format(
      "The pool already had as many idle connections as it keeps, so it closed them. Up to {} were in use at once.",
      peak);
  finding.advice = fmt::format("Those calls pay for a connect each.\nFix: {}.", fix);
}

std::string note_idle_limit(Finding& finding, const Route& route) {
  const Millis failed_after = std::max(route.shortest_stale_idle_ms - 1, Millis{0});
  finding.evidence["failed_after_idle_ms"] = failed_after;
  const Millis by_kernel = route.socket_counts ? route.socket_counts->peer_idle_limit_ms : 0;
  if (by_kernel != 0) {
    finding.evidence["peer_idle_limit_ms"] = by_kernel;
    return fmt::format(" The peer closes a connection once it has been idle for {}.", format_duration(by_kernel));
  }
  // Reuse can work after a longer rest than one that failed, when the peers differ or one restarts.
  const Millis worked_after = route.longest_good_idle_ms - 1;
  if (worked_after > 0 && worked_after < failed_after) {
    return fmt::format(" The peer's idle limit is between {} and {}.", format_duration(worked_after),
                       format_duration(failed_after));
  }
  return fmt::format(" It happened after as little as {} idle.", format_duration(failed_after));
}

void find_stale(const JudgedProcess& service, const Routes& routes, const Counts& recent,
                std::vector<Finding>& findings) {
  const uint64_t stale = recent[Outcome::stale];
  // When new connections fail as often, the upstream is failing and idleness has no part in it.
  if (stale < kFailuresForStale || recent[Outcome::io_error] + recent[Outcome::connect_failed] >= stale) return;
  const JudgedRoute& worst =
      **std::ranges::max_element(routes, {}, [](const JudgedRoute* one) { return one->route->counts[Outcome::stale]; });
  const Stack stack = heaviest_site(routes, [](const SiteHistory& site) { return site.outcomes[Outcome::stale]; });
  Finding& finding = findings.emplace_back(service.finding(Kind::stale_connections, worst, stack, stale));
  finding.headline = fmt::format("{} reused connections failed", stale);
  finding.summary = "The peer had closed them before they were reused.";
  finding.summary += note_idle_limit(finding, *worst.route);
  finding.summary += note_retries(finding, recent);
  finding.advice = fmt::format(
      "It comes back after every quiet spell. Neither a restart nor a bigger pool helps.\nFix: drop idle connections "
      "sooner "
      "than the peer does, with {}.",
      say(finding, Word::outlive_peer));
}

}  // namespace

void find_connection_waste(const JudgedProcess& service, std::vector<Finding>& findings) {
  for (const Routes& routes : service.routes_by_name) {
    const auto all_reused = [](const JudgedRoute* one) {
      return releases_in(one->route->counts) == one->route->counts[Outcome::reused] &&
             one->route->counts[Count::unmatched_connects] == 0;
    };
    if (std::ranges::all_of(routes, all_reused)) continue;
    const Counts latest = latest_releases(service.process, routes);
    find_churn(service, routes, latest, findings);
    find_unused_connections(service, routes, latest, findings);
    Counts window{};
    for (const JudgedRoute* judged : routes)
      std::ranges::transform(window, judged->route->last_ten_minutes, window.begin(), std::plus{});
    find_stale(service, routes, window, findings);
  }
}

}  // namespace leasewatch
