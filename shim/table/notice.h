#pragma once

// How a process says that it uses a pool but has no table among its descriptors: by a POSIX timer that is never armed,
// whose value /proc/PID/timers shows. That takes no descriptor, address space or thread, a child does not inherit it,
// and exec removes it. The value is this mark plus an errno.

#include <cerrno>
#include <cstdint>

namespace leasewatch::table {

inline constexpr uint64_t kNoticeMark = 0x6c77'6e6f'7469'6300;
// The table is there and mapped, but the service has closed its descriptor.
inline constexpr int kNoticeClosed = EBADF;
// The shim made none, because an open memfd makes a checkpoint of the process fail.
inline constexpr int kNoticeCheckpoint = ECANCELED;

}  // namespace leasewatch::table
