#pragma once

// What can be said of the sockets that no known pool owns.

#include "agent/diagnose/diagnose.h"
#include "agent/model/unpooled.h"

namespace leasewatch {

void find_unclosed_sockets(const Process& process, const Settings& settings, std::vector<Finding>& findings);

// A report names this many of a process's peers, and sums up the others.
inline constexpr size_t kMostPeersListed = 50;

// Nothing for a process that has a table and no such sockets.
std::optional<UnpooledSockets> describe_unpooled(const Process& process, const Settings& settings);

// How many of the peer's sockets have been stalled for the threshold.
uint64_t long_stalled(const Peer& peer, const Settings& settings);

}  // namespace leasewatch
