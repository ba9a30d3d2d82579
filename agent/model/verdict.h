#pragma once

// The terms in which a report is judged. See verdicts.h for the judging.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/snapshot/names.h"

namespace leasewatch {

// How loudly a view shows something. Worst last.
enum class Tone : uint8_t { quiet, good, warning, bad, size };
inline constexpr Names<Tone> kToneNames{{"quiet", "good", "warning", "bad"}};

// How full a route is. Worst last.
enum class Status : uint8_t { closed, ok, saturated, starved, size };
inline constexpr Names<Status> kStatusNames{{"closed", "ok", "saturated", "starved"}};

// All that is known of a route, in one word. Worst last.
enum class RouteHealth : uint8_t {
  closed,
  ok,
  saturated,
  unknown,
  degraded,
  has_leaked,
  timed_out,
  waiting,
  suspect,
  leaking,
  failing,
  starved,
  size,
};
inline constexpr Names<RouteHealth> kHealthNames{{"closed", "ok", "saturated", "unknown", "degraded", "has_leaked",
                                                  "timed_out", "waiting", "suspect", "leaking", "failing", "starved"}};

enum class Blindness : uint8_t {
  unseen,          // a pool library that cannot be looked into
  unseen_process,  // a process, or its runtime, of which no pool is seen
  kernel_only,     // processes with no table, of which only the sockets are seen
  unjudged,        // leases that could be shown neither lost nor in use
  dropped,         // records for which there was no room
  size,
};
inline constexpr Names<Blindness> kBlindnessNames{{"unseen", "unseen_process", "kernel_only", "unjudged", "dropped"}};

// Something that a report could not see or did not keep.
struct BlindSpot {
  Blindness kind = Blindness::unseen;
  bool hides_leases = false;  // a leak or a starved caller could be behind it; otherwise only detail is missing
  std::string what;           // for `dropped`, its key
  std::string text;           // a full sentence
  std::string remedy;         // another, or empty
};

// One route of a story and its findings, as places in the report's lists.
struct Step {
  std::optional<uint64_t> route;  // none for findings about no route, or about one that was left out
  std::vector<uint64_t> findings;
};

// A route that needs a look, or several whose holders wait on one another, root first.
struct Story {
  Tone tone = Tone::warning;
  std::string chain;  // how the steps are linked; empty for a single step
  std::vector<Step> steps;
};

struct Verdict {
  bool all_clear = false;
  bool trouble = false;  // something is wrong now, and the summary names the worst of it
  Tone tone = Tone::warning;
  std::string summary;
  std::vector<Story> stories;  // worst first. Risky settings are in none
  std::vector<BlindSpot> blind_spots;
};

}  // namespace leasewatch
