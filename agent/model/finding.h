#pragma once

#include <map>
#include <optional>
#include <variant>

#include "agent/snapshot/names.h"
#include "agent/snapshot/stack.h"

namespace leasewatch {

// Worst first.
enum class Kind : uint8_t {
  leaked,
  nested_lease,
  pool_shut_down,
  lost_by_library,
  abandoned,
  hung_read,
  connect_stall,
  slow_upstream,
  long_holders,
  pool_too_small,
  pool_per_request,
  stale_connections,
  connection_churn,
  risky_config,
  size,
};

inline constexpr Names<Kind> kKindNames{{"leaked", "nested_lease", "pool_shut_down", "lost_by_library", "abandoned",
                                         "hung_read", "connect_stall", "slow_upstream", "long_holders",
                                         "pool_too_small", "pool_per_request", "stale_connections", "connection_churn",
                                         "risky_config"}};

inline std::optional<Kind> kind_named(std::string_view name) {
  for (size_t kind = 0; kind < kKindNames.size(); ++kind) {
    if (kKindNames[kind] == name) return static_cast<Kind>(kind);
  }
  return std::nullopt;
}

using Tally = std::map<std::string, int64_t>;
using Fact = std::variant<bool, int64_t, std::string, Tally, std::vector<std::string>>;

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
  Stack waiter_stack;  // of the inner call, in a nested lease
  std::map<std::string, Fact> evidence;
  std::string certainty;  // "proven", "observed" or "suspected"
  std::string headline;
  std::string summary;
  std::string advice;

  std::vector<uint64_t> leases;  // the open ones that it counts; in no output
};

}  // namespace leasewatch
