// The line that sums up a report.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "agent/model/verdict_parts.h"
#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

// What was looked at, and what is too young to judge.
std::string coverage_of(const Report& report) {
  std::set<int> processes;
  uint64_t leases = 0;
  uint64_t out = 0;
  Millis oldest_ms = 0;
  for (const RouteReport& route : report.routes) {
    processes.insert(route.pid);
    leases += route.leases;
    for (const LeaseGroup& group : route.holders) {
      out += group.count;
      oldest_ms = std::max(oldest_ms, group.oldest_ms);
    }
  }
  std::string text =
      fmt::format("This covers {} on {} in {} process{}.", counted(leases, "lease"),
                  counted(report.routes.size(), "route"), processes.size(), processes.size() == 1 ? "" : "es");
  if (out == 1) text += fmt::format(" One is still out, for {}.", format_duration(oldest_ms));
  if (out > 1) text += fmt::format(" {} are still out, the oldest for {}.", out, format_duration(oldest_ms));
  return text;
}

// Empty for a step in which all has ended.
std::string headline_of(const Report& report, const Step& step) {
  if (!step.findings.empty() && report.findings[step.findings.front()].active)
    return title_of(report.findings[step.findings.front()]);
  if (!step.route) return {};
  const RouteReport& route = report.routes[*step.route];
  if (!in_trouble(route.health)) return {};
  return fmt::format("{} {}: {}", kHealthNames[route.health], subject_of(route), route.note);
}

std::string_view what_was_missed(const std::vector<BlindSpot>& spots) {
  if (!spots.empty() && !spots.front().hides_leases) return "No leak was found, but some detail was not recorded.";
  const auto has = [&](Blindness kind) { return std::ranges::count(spots, kind, &BlindSpot::kind) != 0; };
  if (has(Blindness::unjudged))
    return "Cannot tell: some leases that were still out could be shown neither lost nor in use.";
  if (has(Blindness::unseen) || has(Blindness::unseen_process) || has(Blindness::kernel_only))
    return "Cannot tell for every pool: no leak was found in those that leasewatch can see.";
  return "Cannot tell for every lease: no leak was found among those that were recorded.";
}

std::string why_no_lease(const Report& report) {
  if (report.processes == 0) return "No lease seen: no process with the shim has used a pool that leasewatch knows.";
  if (std::ranges::count(report.verdict.blind_spots, Blindness::kernel_only, &BlindSpot::kind) == 0)
    return "No lease seen.";
  return "Cannot tell about leases: only sockets are seen.";
}

}  // namespace

void sum_up(Report& report) {
  Verdict& verdict = report.verdict;
  verdict.tone = Tone::warning;
  for (const Story& story : verdict.stories) {
    for (const Step& step : story.steps) {
      if (verdict.summary.empty()) verdict.summary = headline_of(report, step);
    }
    verdict.tone = std::max(verdict.tone, story.tone);
  }
  verdict.trouble = !verdict.summary.empty();
  if (verdict.trouble) return;

  const auto is_unknown = [](const RouteReport& route) { return route.health == RouteHealth::unknown; };
  if (report.routes.empty() && verdict.stories.empty()) {
    verdict.summary = why_no_lease(report);
  } else if (!verdict.blind_spots.empty() || std::ranges::any_of(report.routes, is_unknown)) {
    verdict.summary = fmt::format("{} {}", what_was_missed(verdict.blind_spots), coverage_of(report));
  } else if (!verdict.stories.empty()) {
    verdict.tone = Tone::quiet;
    verdict.summary = "Every finding has ended. " + coverage_of(report);
  } else {
    verdict.all_clear = true;
    verdict.tone = Tone::good;
    verdict.summary = "No leak, and no cause of starvation. " + coverage_of(report);
  }
}

}  // namespace leasewatch
