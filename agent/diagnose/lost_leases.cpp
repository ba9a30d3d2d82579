// leaked and abandoned.

#include <fmt/core.h>

#include <algorithm>

#include "agent/diagnose/evidence.h"
#include "agent/diagnose/lost_advice.h"
#include "agent/diagnose/lost_pattern.h"
#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

// A lease that has stood this long at a site that loses leases is taken as lost too, for the rate alone.
constexpr Millis kProbablyLostMs = 1000;
// Forged times and limits could give more than an integer holds.
constexpr double kLongestLeftMs = 1e15;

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
std::optional<Millis> time_until_empty(const JudgedProcess& service, const JudgedRoute& judged,
                                       const Holders& holders) {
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
  if (times.size() < 3 || service.process.exited) return std::nullopt;

  constexpr size_t kLatest = 64;
  const auto latest = times.begin() + static_cast<ptrdiff_t>(std::min(times.size(), kLatest));
  std::ranges::partial_sort(times, latest, std::greater{});
  times.erase(latest, times.end());
  const auto gaps = static_cast<double>(times.size() - 1);
  const Millis quiet = std::max(service.process.now_ms - kProbablyLostMs - times.front(), Millis{0});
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

bool all(const Holders& holders, const auto& test) {
  return std::ranges::all_of(holders, [&](const Holder* one) { return test(*one); });
}

std::string why_leaked(const Holders& holders) {
  const bool one = holders.size() == 1;
  const std::string leases = counted(holders.size(), "lease") + (one ? " was" : " were");
  if (all(holders, [](const Holder& holder) { return holder.lease->taken_back == Outcome::collected; }))
    return fmt::format("{} never returned by the caller, and came back only when the garbage collector found {}",
                       leases, one ? "it" : "them");
  return fmt::format("{} never returned, and nothing that could return {} is left", leases, one ? "it" : "them");
}

std::string why_abandoned(Finding& finding, const Holders& holders, const Process& process) {
  const bool one = holders.size() == 1;
  const std::string leases = counted(holders.size(), "lease");
  const bool responses = all(holders, [](const Holder& holder) { return holder.lease->activity == Activity::idle; });
  const std::string_view unused = responses ? "and nobody reading" : "and not in use";
  if (all(holders, [](const Holder& holder) { return holder.lease->taken_back.has_value(); }))
    return fmt::format("{} {} out for so long that the pool took {} back", leases, one ? "was" : "were",
                       one ? "it" : "them");
  if (all(holders, [](const Holder& holder) { return holder.lease->orphaned; })) {
    finding.evidence["at"] = std::string("pool_close");
    return fmt::format("{} {} still with the caller, {}, when the pool was closed or dropped", leases,
                       one ? "was" : "were", unused);
  }
  if (!all(holders, [&](const Holder& holder) { return !was_left_at_exit(process, holder); })) {
    finding.evidence["at"] = std::string("exit");
    return fmt::format("{} {} still with the caller, {}, at the end", leases, one ? "was" : "were", unused);
  }
  const Millis shortest = least(holders, responses ? &Lease::idle_ms : &Lease::silent_ms);
  finding.evidence["idle_ms"] = shortest;
  const std::string span = format_duration(shortest) + (one ? "" : " or more");
  if (responses) return fmt::format("{} {} had no reader and no progress for {}", leases, one ? "has" : "have", span);

  const bool sockets =
      all(holders, [](const Holder& holder) { return holder.lease->busy && holder.lease->busy->socket_seen; });
  const bool left =
      all(holders, [](const Holder& holder) { return holder.work && holder.work->presence == Presence::left; });
  return fmt::format("{} {} been {} for {}, and {} {}", leases, one ? "has" : "have", sockets ? "silent" : "out", span,
                     one ? "the thread or task that took it" : "each thread or task that took one",
                     left ? "has ended or left that code" : "has gone on to other work, or asks for more");
}

// The same thread is no evidence of nesting, but a loop that opens and never closes looks just like this.
std::string note_own_waiter(Finding& finding, const Holders& holders) {
  const Lease* waiter = sole_waiter(holders);
  if (waiter == nullptr) return {};
  finding.evidence["opened_by_waiter"] = waiter->thread_name;
  return fmt::format(" {} opened {}, and is itself waiting for one more.",
                     waiter->thread_name.empty() ? "One thread" : fmt::format("Thread \"{}\"", waiter->thread_name),
                     holders.size() == 1 ? "it" : fmt::format("all {}", holders.size()));
}

const JudgedRoute& route_holding(const Routes& routes, const Holder* holder) {
  return **std::ranges::find_if(routes, [&](const JudgedRoute* judged) {
    return !judged->holders.empty() && !std::less{}(holder, judged->holders.data()) &&
           !std::less{}(&judged->holders.back(), holder);
  });
}

// Under a full total, every route of the pool is a victim.
Routes victims_of(const JudgedProcess& service, const JudgedRoute& judged) {
  const Pool& pool = *judged.pool;
  if (pool.limit == 0 || pool.leased < pool.limit) return {&judged};
  Routes victims;
  for (const JudgedRoute& route : service.pools[static_cast<size_t>(&pool - service.process.pools.data())])
    victims.push_back(&route);
  return victims;
}

Finding explain(const JudgedProcess& service, Kind kind, const Routes& routes, const Holders& holders) {
  const JudgedRoute& judged = route_holding(routes, holders.back());
  Finding finding = service.finding(kind, judged, holders);
  const bool leaked = kind == Kind::leaked;
  const uint64_t limit = routes.size() == 1 ? limit_of(*judged.pool, *judged.route) : 0;
  const auto came_back = static_cast<uint64_t>(
      std::ranges::count_if(holders, [](const Holder* one) { return one->lease->taken_back.has_value(); }));
  finding.reclaimed = static_cast<uint64_t>(
      std::ranges::count_if(holders, [](const Holder* one) { return one->lease->taken_back == Outcome::reclaimed; }));
  finding.certainty = leaked ? Certainty::proven : Certainty::suspected;
  finding.grounds.limit = limit;
  finding.headline = came_back == holders.size() ? counted(holders.size(), "lease") + " not returned"
                                                 : slots(holders.size(), limit) + (leaked ? " lost" : " held unused");
  finding.headline += note_victims(finding, victims_of(service, judged));
  finding.summary = leaked ? why_leaked(holders) : why_abandoned(finding, holders, service.process);
  finding.summary += note_pattern(finding, holders) + ".";
  finding.summary += note_marks(finding, *judged.route, holders);
  finding.summary += note_when_taken(finding, service.process, holders);
  finding.summary += note_sockets(finding, holders);
  finding.summary += note_idle_close_wait(finding, routes);
  if (!leaked) finding.summary += note_own_waiter(finding, holders);
  const bool is_full = limit != 0 && judged.route->leased >= limit;
  const std::string time_left = note_time_left(finding, time_until_empty(service, judged, holders));
  if (!is_full) finding.summary += time_left;
  finding.summary += note_missing_site(finding, holders.front()->lease->adopted);
  advise_on_loss(finding, service.process, judged, holders);
  return finding;
}

}  // namespace

void find_lost_leases(const JudgedProcess& service, std::vector<Finding>& findings) {
  for (const Routes& routes : service.routes_by_name) {
    for (const Kind kind : {Kind::leaked, Kind::abandoned}) {
      for (const Holders& holders : service.by_site(routes, kind))
        findings.push_back(explain(service, kind, routes, holders));
    }
  }
}

}  // namespace leasewatch
