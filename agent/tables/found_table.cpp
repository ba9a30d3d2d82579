#include "agent/tables/found_table.h"

#include <poll.h>
#include <sys/syscall.h>

namespace leasewatch {

Fd open_pidfd(int pid) { return Fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))); }

bool has_exited(const Fd& pidfd) {
  pollfd request{pidfd.get(), POLLIN, 0};
  return !pidfd || poll(&request, 1, 0) > 0;
}

}  // namespace leasewatch
