// A route's last minute, and where its hold time goes, in block characters.

#include <fmt/core.h>

#include <cmath>

#include "agent/render/text_parts.h"
#include "agent/util/duration.h"

namespace leasewatch {
namespace {

// A bar for each second, oldest first, as high as its share of `full`.
std::string columns(const RouteReport& route, uint32_t TimelinePoint::* value, uint64_t full, size_t seconds) {
  constexpr std::array<std::string_view, 9> kLevels{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::vector<uint64_t> values(seconds);
  for (const TimelinePoint& point : route.timeline) {
    if (point.seconds_ago < seconds) values[seconds - 1 - point.seconds_ago] = point.*value;
  }
  std::string text;
  for (const uint64_t height : values) text += kLevels[std::min<uint64_t>((height * 8 + full - 1) / full, 8)];
  return text;
}

Line bar_line(std::string_view label, double share, const std::string& value) {
  constexpr int kColumns = 20;
  const auto filled = static_cast<int>(std::lround(std::clamp(share, 0.0, 1.0) * kColumns));
  std::string bar;
  for (int column = 0; column < kColumns; ++column) bar += column < filled ? "█" : "·";
  return {4, {{fmt::format("{:<15}", label)}, {bar, Style::site}, {" " + value}}};
}

Lines site_lines(const HoldTime& time) {
  std::multimap<int64_t, std::string, std::greater<>> largest_first;
  double looks = 0;
  for (const auto& [doing, count] : time.looks) {
    if (count <= 0) continue;
    largest_first.emplace(count, doing);
    looks += static_cast<double>(count);
  }
  if (largest_first.empty()) return {};
  Lines lines{{2, {{"where the time goes for "}, {time.site ? to_string(*time.site) : "(site unknown)", Style::site}}}};
  for (const auto& [count, doing] : largest_first) {
    const double share = static_cast<double>(count) / looks;
    lines.push_back(bar_line(spaced(doing), share, fmt::format("{:.0f}%", share * 100)));
  }
  return lines;
}

}  // namespace

Lines timeline_lines(const RouteReport& route, size_t width) {
  constexpr size_t kLabelColumns = 24;
  if (width < kLabelColumns + 10 || route.timeline.empty()) return {};
  const size_t seconds = std::min<size_t>(width - kLabelColumns, 60);
  const auto peak = [&](uint32_t TimelinePoint::* value) { return std::ranges::max(route.timeline, {}, value).*value; };
  const uint64_t limit =
      std::max<uint64_t>(route.limit.value_or(route.pool_limit.value_or(peak(&TimelinePoint::leased))), 1);
  Lines lines{{2,
               {{"leased  "},
                {columns(route, &TimelinePoint::leased, limit, seconds), Style::site},
                {fmt::format(" {} {}", route.limit || route.pool_limit ? "limit" : "peak", limit), Style::faint}}}};
  if (const uint32_t most = peak(&TimelinePoint::waiting); most != 0) {
    lines.push_back({2,
                     {{"waiting "},
                      {columns(route, &TimelinePoint::waiting, most, seconds), Style::bad},
                      {fmt::format(" peak {}", most), Style::faint}}});
  }
  return lines;
}

Lines hold_time_lines(const RouteReport& route, size_t most_sites) {
  Lines lines;
  if (route.hold_ms && route.hold_norm_ms) {
    const auto longest = static_cast<double>(std::max({*route.hold_ms, *route.hold_norm_ms, Millis{1}}));
    lines.push_back({2, {{"how long a lease is held"}}});
    for (const auto& [label, span] : {std::pair("lately", *route.hold_ms), std::pair("usually", *route.hold_norm_ms)})
      lines.push_back(bar_line(label, static_cast<double>(span) / longest, format_duration(span)));
  }
  for (size_t index = 0; index < std::min(route.hold_times.size(), most_sites); ++index)
    append(lines, site_lines(route.hold_times[index]));
  return lines;
}

}  // namespace leasewatch
