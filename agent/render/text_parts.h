#pragma once

// What the files that write a report's text share.

#include <algorithm>

#include "agent/render/text.h"

namespace leasewatch {

using Lines = std::vector<Line>;

inline void append(Lines& lines, Lines more) { std::ranges::move(more, std::back_inserter(lines)); }

inline Style style_of(Tone tone) {
  return PerEnum<Tone, Style>{{Style::strong, Style::good, Style::warning, Style::bad}}[tone];
}

inline std::string upper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return result;
}

// "own_connection" as "own connection".
inline std::string spaced(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

// "2 ESTABLISHED, 1 CLOSE_WAIT".
std::string describe_counts(const Tally& tally);

Lines stack_lines(const Stack& stack);

// Two lines and the timeline; in full, also the holders, waiters, timeouts and sockets.
Lines route_lines(const RouteReport& route, Detail detail, bool in_full);

// The sockets that no known pool owns. Those of a process that has pools are shown only in detail, or when stalled.
Lines unpooled_lines(const Report& report, Detail detail);

Lines timeline_lines(const RouteReport& route, size_t width);
Lines hold_time_lines(const RouteReport& route, size_t most_sites);

}  // namespace leasewatch
