#include "agent/sockets/socket_counts.h"

#include <algorithm>
#include <cerrno>

namespace leasewatch {
namespace {

// TCP itself takes a SYN for lost after this long.
constexpr uint32_t kUnansweredMs = 1000;

// To the kernel, a client's timeout is a plain close. Only the time tells it from a connect that was called off, as the
// loser of a race between IPv6 and IPv4 is. The client's clock starts a little before the kernel's.
bool client_timed_out(uint32_t waited_us, uint32_t timeout_ms) {
  const uint32_t enough_ms = timeout_ms == kTimeoutUnknown ? kUnansweredMs : std::min(timeout_ms, kUnansweredMs);
  return waited_us >= enough_ms * 800;
}

ConnectResult failure_of(const socket_event& event, uint32_t timeout_ms) {
  switch (event.error) {
    case 0: return client_timed_out(event.connect_us, timeout_ms) ? ConnectResult::timeout : ConnectResult::canceled;
    case ECONNREFUSED: return ConnectResult::refused;
    case ETIMEDOUT: return ConnectResult::timeout;
    default: return ConnectResult::error;
  }
}

// When TCP gives up, it reports the last ICMP error that it saw, such as EHOSTUNREACH, and ETIMEDOUT only if it saw
// none.
ClosedBy breaker_of(int error) {
  switch (error) {
    case ECONNRESET: return ClosedBy::reset;
    case ECONNABORTED: return ClosedBy::client;  // from this host, as by `ss --kill`
    default: return ClosedBy::timeout;
  }
}

void count_connect(SocketCounts& counts, uint32_t connect_us) {
  ++counts.connects[ConnectResult::ok];
  if (connect_us == 0) return;
  ++counts.connect_times[static_cast<size_t>(std::ranges::lower_bound(kConnectBoundsUs, connect_us) -
                                             kConnectBoundsUs.begin())];
  counts.connect_us += connect_us;
}

}  // namespace

std::string_view state_name(uint8_t tcp_state) {
  constexpr std::array<std::string_view, 12> kStates{"UNKNOWN",    "ESTABLISHED", "SYN_SENT",  "SYN_RECV",
                                                     "FIN_WAIT1",  "FIN_WAIT2",   "TIME_WAIT", "CLOSE",
                                                     "CLOSE_WAIT", "LAST_ACK",    "LISTEN",    "CLOSING"};
  return kStates[tcp_state < kStates.size() ? tcp_state : 0];
}

void count_event(SocketCounts& counts, const socket_event& event, uint32_t connect_timeout_ms) {
  switch (event.kind) {
    case SOCKET_RETRANSMITTED: ++counts.retransmits; break;
    case SOCKET_CONNECTED: count_connect(counts, event.connect_us); break;
    case SOCKET_CONNECT_FAILED: ++counts.connects[failure_of(event, connect_timeout_ms)]; break;
    case SOCKET_CLOSED_BY_CLIENT: ++counts.closes[ClosedBy::client]; break;
    case SOCKET_CLOSED_BY_PEER: ++counts.closes[ClosedBy::peer]; break;
    case SOCKET_BROKEN: ++counts.closes[breaker_of(event.error)]; break;
    default: break;
  }
}

}  // namespace leasewatch
