#pragma once

// The recorder of this process, and the thread that ticks it. Neither exists until an adapter first needs them.

#include "shim/recorder/recorder.h"

namespace leasewatch::shim {

// Null when the shim is turned off, or while the system refuses memory, a descriptor or a thread; it tries again at
// most once a second. `service` is the name to use if the environment gives none. The child of a fork gets a new
// recorder. It must leave its parent's alone, since a thread that is gone may hold that one's locks.
Recorder* start_recorder(std::string_view service = {});

// Holds off fork() in other threads, for work that a child must not inherit half done.
class DelayFork {
 public:
  DelayFork();
  DelayFork(const DelayFork&) = delete;
  DelayFork& operator=(const DelayFork&) = delete;
  ~DelayFork();

  // False if a fork was already under way.
  bool in_time() const { return in_time_; }

 private:
  bool in_time_;
};

}  // namespace leasewatch::shim
