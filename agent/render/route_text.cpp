#include <fmt/core.h>

#include "agent/model/verdicts.h"
#include "agent/render/text_parts.h"
#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr size_t kGroupsShown = 6;
constexpr size_t kHoldTimesShown = 2;

std::string of_limit(uint64_t leased, std::optional<uint64_t> limit) {
  return limit ? fmt::format("{} of {}", leased, *limit) : std::to_string(leased);
}

std::string describe_timeouts(const std::map<std::string, std::string>& timeouts) {
  std::vector<std::string> items;
  for (const std::string_view name : kTimeoutNames) {
    if (const auto found = timeouts.find(std::string(name)); found != timeouts.end())
      items.push_back(found->first + " " + found->second);
  }
  return listed(items, ", ");
}

std::string describe_group(const LeaseGroup& group, const RouteReport& route, bool holds) {
  std::string text = holds ? group.phase + ", " : "";
  if (group.status) text += fmt::format("status {}, ", *group.status);
  text += describe_age(group);
  if (group.estimated) text += " (estimated)";
  if (group.past_deadline != 0) text += fmt::format(", {} past the deadline", group.past_deadline);
  if (!group.sockets.empty()) text += ", " + describe_counts(group.sockets);
  if (group.unread_bytes != 0) text += fmt::format(", {} unread", counted(group.unread_bytes, "byte"));
  for (const auto& [name, value] : group.timeouts) {
    const auto usual = route.timeouts.find(name);
    if (usual != route.timeouts.end() && usual->second != value) text += fmt::format(", {} timeout {}", name, value);
  }
  return text;
}

Lines look_lines(const LeaseGroup& group) {
  const std::string doing = group.doing ? spaced(std::string(kDoingNames[*group.doing])) : "";
  if (!group.busy_at) return doing.empty() ? Lines{} : Lines{{4, {{"now: " + doing}}}};
  return {{4, {{"now at "}, {to_string(*group.busy_at), Style::site}, {doing.empty() ? "" : ": " + doing}}}};
}

Lines group_lines(const RouteReport& route, bool holds, Detail detail) {
  const std::vector<LeaseGroup>& groups = holds ? route.holders : route.waiters;
  const size_t shown = detail.all_routes ? groups.size() : std::min(groups.size(), kGroupsShown);
  Lines lines;
  for (size_t index = 0; index < shown; ++index) {
    const LeaseGroup& group = groups[index];
    lines.push_back({2,
                     {{fmt::format("{} {} ", group.count, holds ? "held by" : "waiting at")},
                      {group.site ? to_string(*group.site) : fmt::format("({})", group.why_no_site), Style::site},
                      {": " + describe_group(group, route, holds)}}});
    if (detail.stacks && !group.threads.empty()) lines.push_back({5, {{"on " + listed(group.threads), Style::faint}}});
    if (detail.stacks) append(lines, stack_lines(group.stack));
    append(lines, look_lines(group));
    if (detail.stacks) append(lines, stack_lines(group.busy_stack));
  }
  if (shown < groups.size())
    lines.push_back({2, {{"and " + counted(groups.size() - shown, "more group"), Style::faint}}});
  return lines;
}

std::string describe_history(const RouteReport& route) {
  const auto pod = route.labels.find("pod");
  std::string text = fmt::format("{}, pool {}{}, {}pid {}{}: {}, {} timed out, {} discarded", route.client, route.pool,
                                 route.open_pools > 1 ? fmt::format(" ({} of them)", route.open_pools) : "",
                                 pod != route.labels.end() ? "pod " + pod->second + ", " : "", route.pid,
                                 route.exited ? " (exited)" : "", counted(route.leases, "lease"), route.wait_timeouts,
                                 route.discarded);
  for (const auto& [count, what] : {std::pair(route.retries, "retried"), std::pair(route.reclaimed, "reclaimed"),
                                    std::pair(route.abandoned_withdrawn, "suspected and then cleared")}) {
    if (count != 0) text += fmt::format(", {} {}", count, what);
  }
  return text;
}

}  // namespace

std::string describe_counts(const Tally& tally) {
  std::vector<std::string> items;
  for (const auto& [name, count] : tally) {
    if (count != 0) items.push_back(fmt::format("{} {}", count, name));
  }
  return listed(items, ", ");
}

Lines route_lines(const RouteReport& route, Detail detail, bool in_full) {
  const std::string counts =
      fmt::format("{} leased ({} in the pool), {} idle, {} waiting", of_limit(route.leased, route.limit),
                  of_limit(route.pool_leased, route.pool_limit), route.idle, route.waiting);
  Lines lines{{0,
               {{std::string(kHealthNames[route.health]), style_of(route.tone)},
                {"  " + subject_of(route), Style::strong},
                {"    " + counts}}},
              {2, {{describe_history(route), Style::faint}}}};
  if (in_full && !route.note.empty()) lines.insert(lines.begin() + 1, {2, {{route.note}}});
  append(lines, timeline_lines(route, detail.timeline_width));
  if (!in_full) return lines;
  append(lines, group_lines(route, true, detail));
  append(lines, group_lines(route, false, detail));
  if (!route.hold_times.empty()) append(lines, hold_time_lines(route, detail.all_routes ? SIZE_MAX : kHoldTimesShown));
  if (!route.timeouts.empty()) lines.push_back({2, {{"timeouts: " + describe_timeouts(route.timeouts)}}});
  if (route.sockets && !(route.sockets->leased.empty() && route.sockets->idle.empty())) {
    const auto or_none = [](const Tally& tally) { return tally.empty() ? "none" : describe_counts(tally); };
    lines.push_back(
        {2,
         {{fmt::format("sockets: leased {}; idle {}", or_none(route.sockets->leased), or_none(route.sockets->idle))}}});
  }
  return lines;
}

}  // namespace leasewatch
