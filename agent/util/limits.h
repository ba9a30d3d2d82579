#pragma once

#include <sys/resource.h>

namespace leasewatch {

// Each watched process takes a descriptor, and the usual soft limit is 1,024.
inline void allow_many_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace leasewatch
