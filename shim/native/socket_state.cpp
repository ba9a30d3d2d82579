#include "shim/native/socket_state.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "shim/recorder/leases.h"

namespace leasewatch::native {
namespace {

// The kernel's tcp_info, of which libc's headers have only the start.
struct TcpInfo {
  uint8_t state;
  std::array<uint8_t, 119> skipped;
  uint64_t bytes_acked;  // the SYN counts as one
  uint64_t bytes_received;
};

}  // namespace

SocketState socket_state(int fd, uint64_t cookie) {
  if (cookie == 0 || shim::socket_cookie(fd) != cookie) return {};
  pollfd request{fd, POLLIN, 0};
  SocketState state{.open = true, .readable = poll(&request, 1, 0) > 0};
  TcpInfo info{};
  socklen_t length = sizeof info;
  if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &length) != 0) return state;
  state.connected = info.state != TCP_SYN_SENT && info.state != TCP_CLOSE;
  state.unused = state.connected && info.bytes_acked <= 1;
  state.bytes_moved = info.bytes_acked + info.bytes_received;
  return state;
}

}  // namespace leasewatch::native
