#pragma once

// How the vocabulary is spelled in reports and metrics.

#include "agent/snapshot/kernel_facts.h"

namespace leasewatch {

template <class Enum>
using Names = PerEnum<Enum, std::string_view>;

inline constexpr std::array<std::string_view, static_cast<size_t>(Count::size) - kFirstOutcome> kOutcomeNames{
    "reused", "closed_unread",  "aborted",         "server_close", "io_error",
    "stale",  "connect_failed", "connect_timeout", "pool_closed",  "discarded"};
inline constexpr Names<Timeout> kTimeoutNames{{"lease", "connect", "read"}};
inline constexpr Names<ConnectResult> kConnectResultNames{{"ok", "refused", "timeout", "canceled", "error"}};
inline constexpr Names<ClosedBy> kClosedByNames{{"client", "peer", "reset", "timeout"}};
inline constexpr Names<Dropped> kDroppedNames{{"leases", "routes", "pools", "stacks", "sites", "hook_faults"}};

constexpr std::string_view outcome_name(Outcome outcome) {
  return kOutcomeNames[static_cast<size_t>(outcome) - kFirstOutcome];
}

}  // namespace leasewatch
