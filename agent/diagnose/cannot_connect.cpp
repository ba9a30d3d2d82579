// cannot_connect: callers go without although the pool has room, because it cannot open connections.

#include <fmt/core.h>

#include "agent/diagnose/evidence.h"
#include "agent/diagnose/route_status.h"
#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr Millis kHangsAfterMs = 5000;
constexpr uint32_t kRecentSeconds = 60;

void explain(Finding& finding, const Process& process, const Route& route, bool fails) {
  const Counts recent = recent_counts(process, route, kRecentSeconds);
  const Connects& connects = route.connects;
  const std::string_view peer = say(finding, Word::peer);
  if (fails) {
    finding.count = std::max<uint64_t>(recent[Count::connect_errors], 1);
    if (!connects.error.empty()) finding.evidence["error"] = connects.error;
    finding.evidence["connect_errors"] = static_cast<int64_t>(finding.count);
    finding.summary = fmt::format("The pool has room, but cannot open a connection: {} failed in the last minute{}.",
                                  counted(finding.count, "connect"),
                                  connects.error.empty() ? "" : ", the latest with " + connects.error);
  } else {
    finding.evidence["connecting_ms"] = process.now_ms - connects.stalled_ms;
    finding.summary = fmt::format("The pool has room, but its connect to the {} has had no result for {}.", peer,
                                  format_duration(process.now_ms - connects.stalled_ms));
  }
  if (recent[Count::wait_failures] != 0 && recent[Count::wait_timeouts] == 0)
    finding.summary += fmt::format(" {} got an error at once.", counted(recent[Count::wait_failures], "caller"));
  if (finding.site) finding.summary += " The line is where the pool was made.";
  finding.advice =
      fails ? fmt::format(
                  "It ends when the {0} accepts connections again. Neither a restart nor a bigger pool helps.\n"
                  "Fix: check that the {0} is up, accepts this login and has connections to spare. The "
                  "service's log has the error's message.",
                  peer)
            : fmt::format(
                  "A bigger pool does not help, and the pool may stay stuck on this connect after the {0} is "
                  "back.\nFix: check the {0} and the network to it, and set {1} and {2}, so that such a "
                  "connect fails and is tried again.",
                  peer, say(finding, Word::connect_timeout), say(finding, Word::read_timeout));
}

}  // namespace

void find_connect_failures(const JudgedProcess& service, std::vector<Finding>& findings) {
  const Process& process = service.process;
  for (const Routes& routes : service.routes_by_name) {
    for (const JudgedRoute* const& judged : routes) {
      const Route& route = *judged->route;
      const Millis hangs_after = std::min(kHangsAfterMs, service.settings.abandoned_after_ms);
      const bool hangs = route.connects.under_way != 0 && process.now_ms - route.connects.stalled_ms >= hangs_after;
      if (!hangs && !connects_fail(process, route)) continue;
      if (!judged->pool->open || at_own_limit(route) || at_total(*judged->pool)) continue;
      const bool waiting = !route.waiters.empty() && callers_suffer(process, route);
      if (!waiting && !callers_go_without(process, route)) continue;

      Finding& finding = findings.emplace_back(
          service.finding(Kind::cannot_connect, *judged, judged->pool->made_at, route.connects.under_way));
      const uint64_t limit = limit_of(*judged->pool, route);
      finding.grounds.limit = limit;
      finding.headline = fmt::format("connects {} with {} in use{}", hangs ? "hang" : "fail",
                                     slots(route.leased, limit), note_victims(finding, {&judged, 1}));
      explain(finding, process, route, !hangs);
    }
  }
}

}  // namespace leasewatch
