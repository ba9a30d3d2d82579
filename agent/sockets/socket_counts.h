#pragma once

// What the kernel's numbers and events mean.

#include "agent/snapshot/kernel_facts.h"
#include "bpf/sockets.h"

namespace leasewatch {

std::string_view state_name(uint8_t tcp_state);

// `connect_timeout_ms` is the client's own, where it is known.
void count_event(SocketCounts& counts, const socket_event& event, uint32_t connect_timeout_ms = kTimeoutUnknown);

}  // namespace leasewatch
