#include "agent/render/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr size_t kQuietRoutesShown = 10;
constexpr size_t kRiskyRoutesShown = 3;
constexpr size_t kGroupsShown = 6;

std::string upper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return result;
}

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

std::string describe_counts(const Tally& tally) {
  std::vector<std::string> items;
  for (const auto& [name, count] : tally) {
    if (count != 0) items.push_back(fmt::format("{} {}", count, name));
  }
  return listed(items, ", ");
}

std::string site_or_why_not(const LeaseGroup& group) {
  // The shim names a stack on its next tick.
  constexpr Millis kTooYoungMs = 250;
  if (group.site) return to_string(*group.site);
  if (group.before_attach) return "(from before the attach)";
  return group.oldest_ms < kTooYoungMs ? "(just arrived)" : "(site unknown)";
}

std::string describe_group(const LeaseGroup& group, const RouteReport& route) {
  std::string text = group.phase == "waiting" ? "" : group.phase + ", ";
  if (group.status) text += fmt::format("status {}, ", *group.status);
  text += fmt::format("{} {}",
                      group.before_attach ? "for at least"
                      : group.count > 1   ? "for up to"
                                          : "for",
                      format_duration(group.oldest_ms));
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

// A bar for each second, oldest first, as high as its share of `full`.
std::string bars(const RouteReport& route, uint32_t TimelinePoint::* value, uint64_t full, size_t seconds) {
  constexpr std::array<std::string_view, 9> kLevels{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::vector<uint64_t> values(seconds);
  for (const TimelinePoint& point : route.timeline) {
    if (point.seconds_ago < seconds) values[seconds - 1 - point.seconds_ago] = point.*value;
  }
  std::string text;
  for (const uint64_t height : values) text += kLevels[std::min<uint64_t>((height * 8 + full - 1) / full, 8)];
  return text;
}

bool timed_out_lately(const RouteReport& route) {
  const auto timed_out = [](const TimelinePoint& point) { return point.timeouts != 0; };
  return route.exited ? route.wait_timeouts != 0 : std::ranges::any_of(route.timeline, timed_out);
}

std::string_view no_leak_as_far_as_seen(const Report& report) {
  for (const char* what : {"leases", "pools", "hook_faults"}) {
    if (const auto count = report.dropped.find(what); count != report.dropped.end() && count->second != 0)
      return "No leak among the leases that were recorded.";
  }
  return report.unseen.empty() ? "No leak, and no cause of starvation."
                               : "No leak in the pools that leasewatch can see.";
}

std::string describe_process(const RouteReport& route) {
  const auto pod = route.labels.find("pod");
  return fmt::format("{}pid {}{}", pod != route.labels.end() ? "pod " + pod->second + ", " : "", route.pid,
                     route.exited ? " (exited)" : "");
}

using Key = std::tuple<int, std::string_view, std::string_view, std::string_view>;
Key key_of(const auto& about) { return {about.pid, about.pool, about.client, about.route}; }

class Writer {
 public:
  Writer(const Report& report, Detail detail) : report_(report), detail_(detail) {}

  // A route follows its findings, so that the first screen has both the cause and the holders.
  std::vector<Line> write() {
    std::vector<const Finding*> risks;
    std::map<Key, std::vector<const Finding*>> causes;
    for (const Finding& finding : report_.findings) {
      (finding.kind == Kind::risky_config ? risks : causes[key_of(finding)]).push_back(&finding);
    }
    for (const RouteReport& route : report_.routes) unwritten_.emplace(key_of(route), &route);
    if (causes.empty()) write_all_clear();
    for (const Finding& worst : report_.findings) {
      const auto group = causes.extract(key_of(worst));
      if (!group) continue;
      for (const Finding* finding : group.mapped()) write_finding(*finding);
      if (const auto route = unwritten_.extract(group.key())) write_route(*route.mapped(), true);
    }
    write_other_routes();
    write_risks(risks);
    write_blind_spots();
    while (!lines_.empty() && lines_.back().spans.empty()) lines_.pop_back();
    return std::move(lines_);
  }

 private:
  void add(size_t indent, std::vector<Span> spans) { lines_.push_back({indent, std::move(spans)}); }
  void gap() {
    if (!lines_.empty() && !lines_.back().spans.empty()) lines_.emplace_back();
  }

  void write_stack(size_t indent, const Stack& stack) {
    for (const Frame* frame = stack.get(); frame != nullptr; frame = frame->caller.get()) {
      add(indent, {{to_string(frame->location), Style::faint}});
    }
  }

  void write_finding(const Finding& finding) {
    const bool severe = finding.kind <= Kind::pool_too_small && finding.certainty != Certainty::suspected;
    const Style style = !finding.active ? Style::strong : severe ? Style::bad : Style::warning;
    std::string note = finding.certainty == Certainty::suspected ? " (suspected)" : "";
    if (!finding.active) note = " (ended)";
    add(0, {{upper(kKindNames[finding.kind]) + note, style},
            {fmt::format("  {} -> {}", finding.service, finding.route), Style::strong},
            {"    " + finding.headline}});
    if (finding.site) add(2, {{"at "}, {to_string(*finding.site), Style::site}});
    // Elsewhere the stack is detail. Here it is the point.
    if (detail_.stacks || finding.kind == Kind::pool_shut_down) write_stack(5, finding.stack);
    add(2, {{finding.summary}});
    if (detail_.stacks) write_stack(5, finding.waiter_stack);
    for (std::string_view advice = finding.advice; !advice.empty();) {
      const std::string_view line = advice.substr(0, advice.find('\n'));
      add(2, {{std::string(line)}});
      advice.remove_prefix(std::min(line.size() + 1, advice.size()));
    }
    gap();
  }

  void write_all_clear() {
    const bool starved =
        std::ranges::any_of(report_.routes, [](const RouteReport& route) { return route.status == "starved"; });
    if (starved) {
      add(0, {{"Callers are starving, and no cause is certain yet. The holders are listed below.", Style::warning}});
    } else if (std::ranges::any_of(report_.routes, timed_out_lately)) {
      add(0, {{"Callers have timed out waiting for a slot, and no cause is certain.", Style::warning}});
    } else if (report_.routes.empty()) {
      add(0, {{report_.processes == 0 ? "No lease seen: no process with the shim has used a pool that leasewatch knows."
                                      : "No lease seen.",
               Style::warning}});
    } else {
      add(0, {{std::string(no_leak_as_far_as_seen(report_)), Style::good}});
    }
    gap();
  }

  void write_groups(std::string_view label, const std::vector<LeaseGroup>& groups, const RouteReport& route) {
    const size_t shown = detail_.all_routes ? groups.size() : std::min(groups.size(), kGroupsShown);
    for (size_t index = 0; index < shown; ++index) {
      const LeaseGroup& group = groups[index];
      const std::string site = site_or_why_not(group);
      add(2, {{fmt::format("{} {} ", group.count, label)}, {site, Style::site}, {": " + describe_group(group, route)}});
      if (!detail_.stacks) continue;
      if (!group.threads.empty()) add(5, {{"on " + listed(group.threads), Style::faint}});
      write_stack(5, group.stack);
    }
    if (shown < groups.size()) add(2, {{fmt::format("and {} more groups", groups.size() - shown), Style::faint}});
  }

  void write_timeline(const RouteReport& route) {
    constexpr size_t kLabelColumns = 24;
    if (detail_.timeline_width < kLabelColumns + 10 || route.timeline.empty()) return;
    const size_t seconds = std::min<size_t>(detail_.timeline_width - kLabelColumns, 60);
    const auto peak = [&](uint32_t TimelinePoint::* value) {
      return std::ranges::max(route.timeline, {}, value).*value;
    };
    const uint64_t limit =
        std::max<uint64_t>(route.limit.value_or(route.pool_limit.value_or(peak(&TimelinePoint::leased))), 1);
    add(2, {{"leased  "},
            {bars(route, &TimelinePoint::leased, limit, seconds), Style::site},
            {fmt::format(" {} {}", route.limit || route.pool_limit ? "limit" : "peak", limit), Style::faint}});
    if (const uint32_t most = peak(&TimelinePoint::waiting); most != 0) {
      add(2, {{"waiting "},
              {bars(route, &TimelinePoint::waiting, most, seconds), Style::bad},
              {fmt::format(" peak {}", most), Style::faint}});
    }
  }

  void write_route(const RouteReport& route, bool in_full) {
    const Style style = route.status == "starved"     ? Style::bad
                        : route.status == "saturated" ? Style::warning
                                                      : Style::good;
    const std::string counts =
        fmt::format("{} leased ({} in the pool), {} idle, {} waiting", of_limit(route.leased, route.limit),
                    of_limit(route.pool_leased, route.pool_limit), route.idle, route.waiting);
    add(0, {{route.status, style},
            {fmt::format("  {} -> {}", route.service, route.route), Style::strong},
            {"    " + counts}});
    std::string facts = fmt::format("{}, pool {}{}, {}: {}", route.client, route.pool,
                                    route.open_pools > 1 ? fmt::format(" ({} of them)", route.open_pools) : "",
                                    describe_process(route), counted(route.leases, "lease"));
    facts += fmt::format(", {} timed out, {} discarded", route.wait_timeouts, route.discarded);
    if (route.retries != 0) facts += fmt::format(", {} retried", route.retries);
    if (route.abandoned_withdrawn != 0)
      facts += fmt::format(", {} suspected and then cleared", route.abandoned_withdrawn);
    add(2, {{facts, Style::faint}});
    write_timeline(route);
    if (!in_full) return;
    write_groups("held by", route.holders, route);
    write_groups("waiting at", route.waiters, route);
    if (!route.timeouts.empty()) add(2, {{"timeouts: " + describe_timeouts(route.timeouts)}});
    if (route.sockets && !(route.sockets->leased.empty() && route.sockets->idle.empty())) {
      const auto or_none = [](const Tally& tally) { return tally.empty() ? "none" : describe_counts(tally); };
      add(2,
          {{fmt::format("sockets: leased {}; idle {}", or_none(route.sockets->leased), or_none(route.sockets->idle))}});
    }
    gap();
  }

  void write_other_routes() {
    std::vector<const RouteReport*> quiet;
    for (const RouteReport& route : report_.routes) {
      if (!unwritten_.contains(key_of(route))) continue;
      if (route.status == "starved" || route.status == "saturated") {
        write_route(route, true);
      } else {
        quiet.push_back(&route);
      }
    }
    const size_t shown = detail_.all_routes ? quiet.size() : std::min(quiet.size(), kQuietRoutesShown);
    for (size_t index = 0; index < shown; ++index) write_route(*quiet[index], detail_.all_routes);
    if (shown < quiet.size())
      add(0, {{fmt::format("and {} more that are not full", quiet.size() - shown), Style::faint}});
    gap();
  }

  void write_risks(const std::vector<const Finding*>& risks) {
    const size_t shown = detail_.all_routes ? risks.size() : std::min(risks.size(), kRiskyRoutesShown);
    for (size_t index = 0; index < shown; ++index) write_finding(*risks[index]);
    if (shown < risks.size())
      add(0, {{fmt::format("and risky settings on {} more", counted(risks.size() - shown, "route")), Style::faint}});
    gap();
  }

  void write_blind_spots() {
    for (const Unseen& unseen : report_.unseen) {
      add(0, {{"UNSEEN", Style::warning},
              {fmt::format("  {} in {} (pid {}): {}.", unseen.client, unseen.service, unseen.pid, unseen.reason)}});
    }
    Tally dropped = report_.dropped;
    dropped.erase("stacks_over_budget");
    if (const std::string lost = describe_counts(dropped); !lost.empty())
      add(0, {{"Not recorded: " + lost + ".", Style::warning}});
    if (report_.kernel == "none")
      add(0, {{fmt::format("Kernel evidence is off: {}.", report_.kernel_reason), Style::faint}});
  }

  const Report& report_;
  Detail detail_;
  std::map<Key, const RouteReport*> unwritten_;
  std::vector<Line> lines_;
};

}  // namespace

std::vector<Line> report_lines(const Report& report, Detail detail) { return Writer(report, detail).write(); }

}  // namespace leasewatch
