// One word and one sentence for each route.

#include <fmt/core.h>

#include <algorithm>

#include "agent/model/verdict_parts.h"
#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

RouteHealth health_from(const Finding& finding) {
  switch (kKinds[finding.kind].nature) {
    case Nature::failure: return RouteHealth::failing;
    case Nature::loss: return finding.certainty == Certainty::suspected ? RouteHealth::suspect : RouteHealth::leaking;
    default: return RouteHealth::degraded;
  }
}

bool timed_out_lately(const RouteReport& route) {
  const auto timed_out = [](const TimelinePoint& point) { return point.timeouts != 0; };
  return route.exited ? route.wait_timeouts != 0 : std::ranges::any_of(route.timeline, timed_out);
}

RouteHealth health_from(const RouteReport& route) {
  if (route.status == Status::starved) return RouteHealth::starved;
  if (route.waiting != 0) return RouteHealth::waiting;
  if (timed_out_lately(route)) return RouteHealth::timed_out;
  if (route.leaked > route.reclaimed) return RouteHealth::has_leaked;
  if (route.unjudged != 0 || route.incomplete) return RouteHealth::unknown;
  if (route.status == Status::saturated) return RouteHealth::saturated;
  return route.status == Status::closed ? RouteHealth::closed : RouteHealth::ok;
}

Tone tone_of(RouteHealth health) {
  if (health == RouteHealth::closed) return Tone::quiet;
  if (health == RouteHealth::ok) return Tone::good;
  return health >= RouteHealth::leaking ? Tone::bad : Tone::warning;
}

std::string name_largest_holder(const RouteReport& route) {
  const LeaseGroup* group = largest_holder(route);
  if (group == nullptr) return {};
  const std::string taken_at = group->site ? " taken at " + to_string(*group->site) : " with no known site";
  const std::string now_at = group->busy_at ? ", now at " + to_string(*group->busy_at) : "";
  return fmt::format(" The largest holder has {}{}{}, {}.", counted(group->count, "lease"), taken_at, now_at,
                     describe_age(*group));
}

// For a route whose health no finding explains.
std::string note_on(const RouteReport& route) {
  switch (route.health) {
    case RouteHealth::starved: return "Callers are starving, and no cause is certain yet." + name_largest_holder(route);
    case RouteHealth::waiting:
      return "Callers are waiting for a slot, and no cause is certain yet." + name_largest_holder(route);
    case RouteHealth::timed_out:
      return "Callers have timed out waiting for a slot, and no cause is certain." + name_largest_holder(route);
    case RouteHealth::has_leaked:
      return fmt::format("This route has leaked {} since the process started.", counted(route.leaked, "lease"));
    case RouteHealth::unknown:
      if (route.unjudged == 0) return "Some leases of this process were not recorded, so these counts may be too low.";
      return fmt::format("Cannot tell whether {} leaked.", counted(route.unjudged, "lease")) +
             name_largest_holder(route);
    default: return {};
  }
}

std::string_view why_no_site(const LeaseGroup& group) {
  // The shim names a stack on its next tick.
  constexpr Millis kTooYoungMs = 250;
  if (group.site) return {};
  if (group.before_attach) return "from before the attach";
  return group.oldest_ms < kTooYoungMs ? "just arrived" : "site unknown";
}

}  // namespace

const LeaseGroup* largest_holder(const RouteReport& route) {
  const auto size = [](const LeaseGroup& group) { return std::pair(group.count, group.oldest_ms); };
  return route.holders.empty() ? nullptr : &*std::ranges::max_element(route.holders, {}, size);
}

std::string describe_age(const LeaseGroup& group) {
  const std::string age = format_duration(group.oldest_ms);
  if (group.before_attach) return "for at least " + age;
  return (group.count > 1 ? "for up to " : "for ") + age;
}

void judge_routes(Report& report) {
  struct Found {
    RouteHealth health = RouteHealth::closed;
    bool explains_waits = false;
    const Finding* ended = nullptr;
  };
  std::map<RouteKey, Found> by_route;
  std::map<RouteKey, std::string_view> awaited_by;  // `caused_by` names no client
  for (const Finding& finding : report.findings) {
    if (is_risk(finding)) continue;
    if (!finding.active) {
      const Finding*& ended = by_route[key_of(finding)].ended;
      if (ended == nullptr && kKinds[finding.kind].nature != Nature::waste) ended = &finding;
      continue;
    }
    if (finding.caused_by)
      awaited_by.try_emplace({finding.pid, finding.caused_by->pool, {}, finding.caused_by->route}, finding.route);
    Found& found = by_route[key_of(finding)];
    found.health = std::max(found.health, health_from(finding));
    found.explains_waits = found.explains_waits || kKinds[finding.kind].nature != Nature::waste;
  }
  for (RouteReport& route : report.routes) {
    const auto entry = by_route.find(key_of(route));
    const Found found = entry != by_route.end() ? entry->second : Found{};
    route.health = std::max(health_from(route), found.health);
    route.tone = tone_of(route.health);
    route.note = found.explains_waits ? "" : note_on(route);
    if (route.health == RouteHealth::timed_out && found.ended != nullptr)
      route.note = fmt::format("Callers have timed out waiting for a slot. An earlier finding here, {}, has ended.",
                               kKindNames[found.ended->kind]);
    const auto victim = awaited_by.find({route.pid, route.pool, {}, route.route});
    if (victim != awaited_by.end() && route.health <= RouteHealth::saturated)
      route.note = fmt::format("The holders of {} wait on calls to this route. Its own pool is not the problem.",
                               victim->second);
    for (auto* groups : {&route.holders, &route.waiters}) {
      for (LeaseGroup& group : *groups) group.why_no_site = why_no_site(group);
    }
  }
}

}  // namespace leasewatch
