#include "agent/diagnose/lost_pattern.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "agent/diagnose/evidence.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

struct MarkWords {
  Mark mark;
  std::string_view name;
  std::string_view words;
};

constexpr std::array kMarks{
    MarkWords{Mark::compressed, "compressed", "had a compressed body, such as gzip"},
    MarkWords{Mark::chunked, "chunked", "had a chunked body"},
    MarkWords{Mark::interrupted, "interrupted", "came to a thread that had been interrupted"},
    MarkWords{Mark::close_failed, "close_failed", "had a close that failed inside the library"}};

std::string note_statuses(Finding& finding, const Holders& holders) {
  Tally statuses;
  Tally classes;
  for (const Holder* holder : holders) {
    const int status = holder->lease->status;
    ++statuses[status != 0 ? std::to_string(status) : "none"];
    ++classes[status != 0 ? fmt::format("{}xx", status / 100) : "none"];
  }
  if (classes.size() == 1 && classes.contains("none")) return {};
  finding.evidence["statuses"] = statuses;
  if (holders.size() == 1) return "on status " + describe_tally(statuses);
  if (classes.size() > 1) return "on statuses " + describe_tally(statuses);
  return fmt::format("all on status {} ({})", classes.begin()->first, describe_tally(statuses));
}

std::string in_utc(Millis wall_ms) { return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time_t{wall_ms / 1000})); }

}  // namespace

std::string note_pattern(Finding& finding, const Holders& holders) {
  std::string pattern = note_statuses(finding, holders);
  const Tally phases = note_phases(finding, holders);
  if (phases.contains("unread") || phases.contains("part-read")) {
    pattern += (pattern.empty() ? "" : ", ") + describe_tally(phases);
  }
  if (!pattern.empty()) finding.evidence["pattern"] = pattern;
  return pattern.empty() ? "" : ": " + pattern;
}

bool sets_apart(Mark mark, const Route& route, const Holders& holders) {
  const auto has_it = [mark](const Holder* one) { return (one->lease->marks & bit_of(mark)) != 0; };
  const uint64_t examined = route.returned_with[Mark::examined];
  return examined != 0 && uint64_t{route.returned_with[mark]} * 4 <= examined && std::ranges::all_of(holders, has_it);
}

std::string note_marks(Finding& finding, const Route& route, const Holders& holders) {
  std::vector<std::string> names;
  std::string text;
  for (const auto& [mark, name, words] : kMarks) {
    if (!sets_apart(mark, route, holders)) continue;
    names.emplace_back(name);
    const uint32_t others = route.returned_with[mark];
    text += fmt::format(" {} {}; of {} that came back, {} did.", holders.size() == 1 ? "It" : "Every one of them",
                        words, counted(route.returned_with[Mark::examined], "examined lease"),
                        others == 0 ? "none" : std::to_string(others));
  }
  if (!names.empty()) finding.evidence["marks"] = names;
  return text;
}

std::string note_when_taken(Finding& finding, const Process& process, const Holders& holders) {
  if (process.wall_ms == 0 || std::ranges::any_of(holders, [](const Holder* one) { return one->lease->adopted; }))
    return {};
  const auto [oldest, newest] =
      std::ranges::minmax(holders, {}, [](const Holder* one) { return one->lease->since_ms; });
  const auto time_of = [&](const Holder* one) {
    return in_utc(std::max(process.wall_ms - process.now_ms + one->lease->since_ms, Millis{0}));
  };
  const std::string first = time_of(oldest);
  const std::string last = time_of(newest);
  finding.evidence["first_taken"] = first;
  finding.evidence["last_taken"] = last;
  if (first == last) return fmt::format(" {} taken at {}.", holders.size() == 1 ? "It was" : "They were", first);
  return fmt::format(" The first was taken at {}, and the last at {}.", first, last);
}

}  // namespace leasewatch
