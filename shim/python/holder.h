#pragma once

#include <pthread.h>

#include "shim/python/object.h"

namespace leasewatch::python {

// The task, greenlet or thread that has a lease. It keeps none of them alive.
struct Holder {
  enum class Kind : uint8_t { thread, greenlet, asyncio_task, trio_task };

  // The one that is running, or whose errand is.
  static Holder current();
  static Holder current_thread();

  // An object has one plain weak reference, whose address is not reused while a lease keeps it. The object's own
  // address is, and so is a pthread_t. A thread's key is odd, so that it is no address.
  uint64_t key() const {
    return kind == Kind::thread ? thread_state * 2 + 1 : reinterpret_cast<uintptr_t>(static_cast<Object*>(weak));
  }
  bool is_task() const { return kind == Kind::asyncio_task || kind == Kind::trio_task; }
  // Null for any other than a task.
  Ref coroutine() const;
  Ref name() const;
  // The frame that its thread is running. Null if that has ended, or is one of a C server's between requests.
  Ref top_of_thread() const;
  // For a thread, see top_of_thread().
  bool has_ended() const;

  Ref weak;  // null for a thread
  Kind kind = Kind::thread;
  pthread_t thread{};
  uint64_t thread_state = 0;  // its id, which CPython never reuses
};

// The task whose step this event loop is running, if any.
Ref task_running_on(Object* loop);

// The task that awaits this one, as through gather(), shield() or wait_for().
Ref task_awaiting(Object* task);

// Null unless the program uses greenlets.
Ref current_greenlet();

}  // namespace leasewatch::python
