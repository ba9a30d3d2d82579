#pragma once

// The recorder of this process, and the thread that ticks it. Neither exists until an adapter first needs them.

#include "shim/recorder/recorder.h"

namespace leasewatch::shim {

// Null when the shim is turned off, or while the system refuses memory, a descriptor or a thread; it tries again at
// most once a second. `service` is the name to use if the environment gives none. The child of a fork gets a new
// recorder. It must leave its parent's alone, since a thread that is gone may hold that one's locks.
Recorder* start_recorder(std::string_view service = {});

// The process is to be checkpointed. From now on start_recorder() makes no table, and has it listed as unseen.
void expect_checkpoint();

// The service's name, where neither the environment nor start_recorder() gives one. It is copied, and outlasts a fork.
void set_default_service(std::string_view name);
// A better name for a recorder that has started. One from the environment stands.
void rename_service(std::string_view name);

// Ends the ticker's thread and waits for that, for a runtime that counts threads when it forks. False if there was
// none. After true, call resume_ticker() in the parent. The caller must hold nothing that an examiner waits for.
bool pause_ticker();
void resume_ticker();

// A joinable thread with a small stack, which takes none of the service's signals. On false, errno says why.
bool start_thread(pthread_t& thread, void* (*run)(void*), void* argument);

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
