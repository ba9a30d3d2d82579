#pragma once

// How the vocabulary is spelled in reports and metrics.

#include <optional>
#include <string_view>

#include "agent/snapshot/kernel_facts.h"

namespace leasewatch {

template <class Enum>
using Names = PerEnum<Enum, std::string_view>;

template <class Enum>
std::optional<Enum> named(const Names<Enum>& names, std::string_view name) {
  for (size_t index = 0; index < names.size(); ++index) {
    if (names[index] == name) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

inline constexpr Names<Doing> kDoingNames{
    {"running", "own_connection", "other_pool", "network", "lock", "sleep", "closing", "gone"}};
inline constexpr Names<Outcome> kOutcomeNames{{"reused", "closed_unread", "aborted", "server_close", "io_error",
                                               "stale", "connect_failed", "connect_timeout", "pool_closed", "discarded",
                                               "overflow", "collected", "expired", "reclaimed"}};
inline constexpr Names<Timeout> kTimeoutNames{{"lease", "connect", "read"}};
inline constexpr Names<ConnectResult> kConnectResultNames{{"ok", "refused", "timeout", "canceled", "error"}};
inline constexpr Names<ClosedBy> kClosedByNames{{"client", "peer", "reset", "timeout"}};
inline constexpr Names<Dropped> kDroppedNames{
    {"leases", "routes", "pools", "stacks", "sites", "hook_faults", "collections", "descriptions"}};

}  // namespace leasewatch
