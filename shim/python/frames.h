#pragma once

#include <span>

#include "shim/python/holder.h"
#include "shim/table/layout.h"

namespace leasewatch::python {

// A stack's frame objects, innermost first. Keep it only for a moment, with collection off.
class Frames {
 public:
  Frames() {}  // NOLINT(modernize-use-equals-default): `= default` would zero the array
  Frames(const Frames&) = delete;
  Frames& operator=(const Frames&) = delete;
  ~Frames() {
    for (Object* frame : all()) py.Py_DecRef(frame);
  }

  // Those of the holder that is running this code. A task's end at its own coroutine: below that is the event loop,
  // and then the line that started it, which is not to blame.
  void add_current(const Holder& holder);
  // From `frame` outwards. True if they reached `root`, which ends them.
  bool add_chain(Ref frame, Object* root = nullptr);
  // Those of a suspended coroutine, and of all that it awaits.
  void add_suspended(Object* coroutine, bool until_hook = false);
  // Those of the task for which a worker thread runs an errand, as far as the call that sent it.
  void add_sender(const Holder& task) { add_suspended(task.coroutine(), true); }
  // A task that runs only a library's code is part of the call that awaits it.
  void add_awaiters(Object* task);

  std::span<Object* const> all() const { return {frames_.data(), count_}; }

 private:
  bool add(Ref frame);
  bool has_application() const;

  size_t count_ = 0;
  std::array<Object*, table::kMaxStackDepth> frames_;
};

}  // namespace leasewatch::python
