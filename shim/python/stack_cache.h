#pragma once

#include "shim/python/frames.h"
#include "shim/recorder/stack_store.h"

namespace leasewatch::python {

// Puts Python stacks in the table. A frame that was seen before under the same callers costs one look-up.
class StackCache {
 public:
  explicit StackCache(shim::StackStore& store) : store_(store) {}

  // 0 when the table is full.
  table::StackId store(const Frames& frames);
  // The stack of the holder that is running this code.
  table::StackId capture(const Holder& holder);

 private:
  static constexpr unsigned kBits = 13;

  struct Entry {
    Object* code;  // a reference, so that no other code comes to have its address
    table::StackId caller;
    int position;
    table::StackId stack;
  };

  shim::StackStore& store_;
  shim::ZeroedArray<Entry, size_t{1} << kBits> entries_;
};

}  // namespace leasewatch::python
