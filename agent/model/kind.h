#pragma once

// The kinds of finding. Their order, names and nature stand here and nowhere else.

#include <optional>

#include "agent/snapshot/names.h"

namespace leasewatch {

// Worst first.
enum class Kind : uint8_t {
  leaked,
  nested_lease,
  pool_shut_down,
  lost_by_library,
  cannot_connect,
  abandoned,
  hung_read,
  connect_stall,
  throttled,
  slow_upstream,
  slow_close,
  held_elsewhere,
  long_holders,
  pool_too_small,
  unclosed_sockets,
  pool_per_request,
  stale_connections,
  connection_churn,
  risky_config,
  size,
};

enum class Nature : uint8_t {
  loss,        // slots are out and are not coming back, whether or not anyone waits yet
  starvation,  // found only when callers starve, and says why
  failure,     // every call fails at once
  waste,       // it costs time or sockets, and no slot
  risk,        // a setting; nothing has gone wrong
};

struct KindTraits {
  std::string_view name;
  Nature nature;
  bool per_site;  // otherwise it is about a whole route, and its site is only the most common one
};

inline constexpr PerEnum<Kind, KindTraits> kKinds{{{
    {"leaked", Nature::loss, true},
    {"nested_lease", Nature::starvation, true},
    {"pool_shut_down", Nature::failure, true},
    {"lost_by_library", Nature::loss, true},
    {"cannot_connect", Nature::starvation, false},
    {"abandoned", Nature::loss, true},
    {"hung_read", Nature::starvation, true},
    {"connect_stall", Nature::starvation, false},
    {"throttled", Nature::starvation, false},
    {"slow_upstream", Nature::starvation, false},
    {"slow_close", Nature::starvation, false},
    {"held_elsewhere", Nature::starvation, false},
    {"long_holders", Nature::starvation, true},
    {"pool_too_small", Nature::starvation, false},
    {"unclosed_sockets", Nature::waste, false},
    {"pool_per_request", Nature::waste, true},
    {"stale_connections", Nature::waste, false},
    {"connection_churn", Nature::waste, false},
    {"risky_config", Nature::risk, false},
}}};

inline constexpr Names<Kind> kKindNames = [] {
  Names<Kind> names;
  for (size_t kind = 0; kind < names.size(); ++kind) names[kind] = kKinds[kind].name;
  return names;
}();

inline std::optional<Kind> kind_named(std::string_view name) { return named(kKindNames, name); }

}  // namespace leasewatch
