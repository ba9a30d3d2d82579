#pragma once

#include <map>
#include <optional>
#include <variant>

#include "agent/model/kind.h"
#include "agent/model/verdict.h"
#include "agent/snapshot/description.h"

namespace leasewatch {

enum class Certainty : uint8_t { observed, proven, suspected, size };
inline constexpr Names<Certainty> kCertaintyNames{{"observed", "proven", "suspected"}};

using Tally = std::map<std::string, int64_t>;
using Fact = std::variant<bool, int64_t, std::string, Tally, std::vector<std::string>>;

// Another route of the same process.
struct RouteName {
  std::string pool;
  std::string route;
  auto operator<=>(const RouteName&) const = default;
};

// What later decisions need of a finding. It is in no output, so a saved finding has none of it.
struct Grounds {
  std::vector<uint64_t> leases;  // the open ones that it counts
  uint64_t waiting = 0;          // callers that it starves
  uint64_t limit = 0;            // of the slots that they compete for
  std::optional<Millis> empty_in_ms;
  std::optional<Outcome> discard_reason;
  std::shared_ptr<const Description> description = Description::general();
  Stack made_at;            // of its pool
  bool size_helps = false;  // a bigger pool would cure it
};

struct Finding {
  Kind kind = Kind::leaked;
  bool active = true;
  uint64_t count = 0;
  int pid = 0;
  std::string service;
  std::map<std::string, std::string> labels;
  std::string pool;
  std::string client;
  std::string route;
  std::optional<Location> site;
  Stack stack;
  Stack waiter_stack;                    // of the inner call, in a nested lease
  std::map<std::string, Fact> evidence;  // for readers; no decision rests on it
  Certainty certainty = Certainty::observed;
  std::string headline;
  std::string summary;
  std::string advice;
  std::string site_note;            // follows the site: "for the transaction of OrderService.checkout"
  std::optional<Location> busy_at;  // where the holders are now, or were in most looks
  Stack busy_stack;
  std::string busy_note;  // follows that: "awaiting https://payments:443"
  std::optional<Doing> doing;
  std::optional<RouteName> caused_by;  // the watched route that the holders wait on
  std::optional<Millis> ended_ago_ms;  // before the report's time, once it is not active
  uint64_t reclaimed = 0;              // of `count`, the slots that `leasewatch reclaim` gave back
  std::vector<std::string> tests;      // that took its leases
  bool known = false;                  // it is in the baseline, and fails no gate
  uint64_t rank = 0;                   // this and the tone are verdicts; 1 is the worst
  Tone tone = Tone::warning;
  Grounds grounds;
};

}  // namespace leasewatch
