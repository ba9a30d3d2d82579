#pragma once

#include <cstdint>

namespace leasewatch::native {

// What the kernel says of a lease's socket. Asking changes nothing for the service.
struct SocketState {
  uint64_t bytes_moved = 0;
  bool open = false;
  bool connected = false;
  bool unused = false;    // connected, and nothing has been sent
  bool readable = false;  // data, or the end of it, is waiting to be read
};

// Not open if `fd` is no longer the socket that `cookie` names.
SocketState socket_state(int fd, uint64_t cookie);

}  // namespace leasewatch::native
