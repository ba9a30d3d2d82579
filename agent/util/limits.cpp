#include "agent/util/limits.h"

#include <fcntl.h>
#include <sys/resource.h>

namespace leasewatch {

void allow_many_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

uint64_t descriptor_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

// A new descriptor gets the lowest number that is free, so the highest numbers serve as the spare ones.
bool can_keep(Fd& fd) {
  const auto is_low = [limit = descriptor_limit()](const Fd& one) {
    return one && static_cast<uint64_t>(one.get()) + kSpareDescriptors < limit;
  };
  if (is_low(fd)) return true;
  Fd lowest(fcntl(fd.get(), F_DUPFD_CLOEXEC, 0));
  if (!is_low(lowest)) return false;
  fd = std::move(lowest);
  return true;
}

}  // namespace leasewatch
