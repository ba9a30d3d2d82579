#include "shim/python/system_call.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>

#include "shim/python/abi.h"
#include "shim/recorder/leases.h"

namespace leasewatch::python {
namespace {

bool read_at(const char* path, uint64_t offset, void* buffer, size_t size) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  const bool got = pread(fd, buffer, size, static_cast<off_t>(offset)) > 0;
  close(fd);
  return got;
}

// The kernel makes the id of a thread's clock from the thread's own.
int kernel_id(pthread_t thread) {
  clockid_t clock = 0;
  return pthread_getcpuclockid(thread, &clock) == 0 ? ~(clock >> 3) : 0;
}

// The GIL is in the interpreter's own data, and the service's locks are on the heap.
bool is_gil(uint64_t address) { return address - py.variables_start < py.variables_size; }

Doing waiting_for(int fd, int own_fd, Doing for_a_file) {
  if (fd == own_fd) return Doing::own_connection;
  return shim::socket_cookie(fd) != 0 ? Doing::network : for_a_file;
}

// The memory may have been freed since, so the kernel reads it.
Doing polling(uint64_t address, uint64_t count, int own_fd) {
  if (count == 0) return Doing::sleep;
  pollfd first{};
  return read_at("/proc/self/mem", address, &first, sizeof first) ? waiting_for(first.fd, own_fd, Doing::lock)
                                                                  : Doing::network;
}

Doing doing_in(long number, uint64_t first, uint64_t second, int own_fd) {
  switch (number) {
    case SYS_nanosleep:
    case SYS_clock_nanosleep: return Doing::sleep;
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll: return polling(first, second, own_fd);
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6: return first == 0 ? Doing::sleep : waiting_for(static_cast<int>(first) - 1, own_fd, Doing::lock);
    case SYS_read:
    case SYS_write:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_connect: return waiting_for(static_cast<int>(first), own_fd, Doing::running);
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait: return Doing::network;
    case SYS_futex: return is_gil(first) ? Doing::running : Doing::lock;
    case SYS_wait4:
    case SYS_waitid:
    case SYS_flock:
    case SYS_fcntl: return Doing::lock;
    default: return Doing::running;
  }
}

}  // namespace

std::optional<Doing> blocked_on(pthread_t thread, int own_fd) {
  std::array<char, 48> path{};
  std::array<char, 96> line{};
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/syscall", kernel_id(thread));
  if (!read_at(path.data(), 0, line.data(), line.size() - 1)) return std::nullopt;
  char* rest = nullptr;
  const long number = std::strtol(line.data(), &rest, 10);
  if (rest == line.data()) return Doing::running;
  const uint64_t first = std::strtoull(rest, &rest, 16);
  return doing_in(number, first, std::strtoull(rest, nullptr, 16), own_fd);
}

}  // namespace leasewatch::python
