#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "agent/model/verdict_parts.h"

namespace leasewatch {
namespace {

RouteKey pool_of(const auto& about) { return {about.pid, about.pool, about.client, {}}; }

// The routes whose slots someone waits for. Under a pool's total, that is every route of the pool.
std::set<RouteKey> slots_in_demand(const Report& report) {
  std::set<RouteKey> wanted;
  for (const RouteReport& route : report.routes) {
    if (route.status != Status::starved && route.waiting == 0) continue;
    const bool at_total = route.pool_limit && route.pool_leased >= *route.pool_limit;
    wanted.insert(at_total ? pool_of(route) : key_of(route));
  }
  return wanted;
}

void sort_findings(Report& report) {
  const std::set<RouteKey> wanted = slots_in_demand(report);
  std::ranges::stable_sort(report.findings, {}, [&](const Finding& finding) {
    const Nature nature = kKinds[finding.kind].nature;
    const bool starves_callers = wanted.contains(key_of(finding)) || wanted.contains(pool_of(finding));
    const bool harms = nature == Nature::failure || (nature != Nature::waste && starves_callers);
    return std::tuple(is_risk(finding), !finding.active, finding.known, !harms, finding.kind, ~finding.count);
  });
}

void sort_routes(Report& report) {
  const auto urgency = [](const RouteReport& route) {
    const bool has_record = route.wait_timeouts != 0 || route.leaked != 0 || route.unjudged != 0;
    return std::tuple(std::max(route.status, Status::ok), has_record && route.status <= Status::ok, route.waiting,
                      route.leased, route.leases);
  };
  // A report is sorted more than once, and moving thousands of routes about is not cheap.
  if (!std::ranges::is_sorted(report.routes, std::greater{}, urgency))
    std::ranges::stable_sort(report.routes, std::greater{}, urgency);
}

Tone tone_of(const Finding& finding) {
  if (!finding.active || finding.known || is_risk(finding)) return Tone::quiet;
  const bool minor = finding.certainty == Certainty::suspected || kKinds[finding.kind].nature == Nature::waste;
  return minor ? Tone::warning : Tone::bad;
}

}  // namespace

void sort_worst_first(Report& report) {
  sort_findings(report);
  sort_routes(report);
}

void make_verdicts(Report& report) {
  sort_worst_first(report);
  uint64_t rank = 0;
  for (Finding& finding : report.findings) {
    finding.rank = ++rank;
    finding.tone = tone_of(finding);
  }
  judge_routes(report);
  report.verdict = {.stories = stories_of(report), .blind_spots = blind_spots_of(report)};
  sum_up(report);
}

std::string title_of(const Finding& finding) {
  return fmt::format("{} {}: {}", kKindNames[finding.kind], subject_of(finding), finding.headline);
}

}  // namespace leasewatch
