#pragma once

#include <ctime>
#include <optional>

#include "shim/recorder/holders.h"

namespace leasewatch::native {

class Session;

inline uint64_t own_thread() { return std::bit_cast<uint64_t>(pthread_self()); }
// The calling thread's CPU clock. Getting it takes no system call, and unlike a pthread_t it is safe to use after the
// thread has ended.
clockid_t own_clock();

// The look at native holders. Another thread's stack cannot be had without a signal, so it knows only whether a holder
// has ended, is using its connection, or is waiting on another pool. Only the ticker calls it.
class HolderLooks {
 public:
  explicit HolderLooks(Session& session) : session_(session) {}

  void look_round(uint32_t slots);

 private:
  std::optional<Doing> doing_of(shim::LeaseId id, uint32_t slots) const;
  void look_at(shim::LeaseId id, uint32_t slots);

  Session& session_;
  uint32_t last_slot_ = 0;
  // By a route's slot, a bit for each of its latest looks that could not tell.
  shim::ZeroedArray<uint16_t, table::kMaxRoutes> blind_;
};

}  // namespace leasewatch::native
