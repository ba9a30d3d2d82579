#include <fmt/core.h>

#include "agent/model/verdicts.h"
#include "agent/render/text_parts.h"
#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

std::string qualifiers_of(const Finding& finding) {
  std::vector<std::string> words;
  if (finding.known) words.emplace_back("known");
  if (finding.active && finding.certainty == Certainty::suspected) words.emplace_back("suspected");
  if (!finding.active)
    words.push_back(finding.ended_ago_ms ? fmt::format("ended {} ago", format_duration(*finding.ended_ago_ms))
                                         : "ended");
  return words.empty() ? "" : fmt::format(" ({})", listed(words, ", "));
}

Line place_line(std::string_view lead_in, const Location& place, const std::string& note) {
  Line line{2, {{std::string(lead_in)}, {to_string(place), Style::site}}};
  if (!note.empty()) line.spans.push_back({", " + note});
  return line;
}

Lines place_lines(const Finding& finding, Detail detail) {
  Lines lines;
  const std::string now = finding.active ? "now " : "then ";
  const bool looked_at = finding.busy_at || !finding.busy_note.empty() || !finding.site_note.empty();
  if (finding.site) lines.push_back(place_line(looked_at ? "taken at " : "at ", *finding.site, finding.site_note));
  // Elsewhere the stack is detail. Here it is the point.
  if (detail.stacks || finding.kind == Kind::pool_shut_down) append(lines, stack_lines(finding.stack));
  if (finding.busy_at) {
    lines.push_back(place_line(now + "at ", *finding.busy_at, finding.busy_note));
  } else if (!finding.busy_note.empty()) {
    lines.push_back({2, {{now + finding.busy_note}}});
  }
  if (detail.stacks) append(lines, stack_lines(finding.busy_stack));
  if (!finding.tests.empty()) lines.push_back({2, {{"in tests: " + listed(finding.tests, ", ")}}});
  return lines;
}

}  // namespace

Lines stack_lines(const Stack& stack) {
  Lines lines;
  for (const Frame* frame = stack.get(); frame != nullptr; frame = frame->caller.get())
    lines.push_back({5, {{to_string(frame->location), Style::faint}}});
  return lines;
}

Lines finding_lines(const Finding& finding, Detail detail) {
  Lines lines{{0,
               {{upper(kKindNames[finding.kind]) + qualifiers_of(finding), style_of(finding.tone)},
                {"  " + subject_of(finding), Style::strong},
                {(finding.active ? "    " : "    at the time: ") + finding.headline}}}};
  append(lines, place_lines(finding, detail));
  lines.push_back({2, {{finding.summary}}});
  if (detail.stacks) append(lines, stack_lines(finding.waiter_stack));
  for (std::string_view advice = finding.advice; !advice.empty();) {
    const std::string_view line = advice.substr(0, advice.find('\n'));
    lines.push_back({2, {{std::string(line)}}});
    advice.remove_prefix(std::min(line.size() + 1, advice.size()));
  }
  return lines;
}

}  // namespace leasewatch
