#pragma once

#include <span>

#include "shim/recorder/stack_store.h"

namespace leasewatch::native {

// An interpreter sets this, so that a native pool's site is the script's line. It gives 0 where no script is running.
inline constinit table::Cell<table::StackId (*)()> script_stack;

// Puts native stacks in the table as modules and offsets. The agent gives them names.
class CallStacks {
 public:
  explicit CallStacks(shim::StackStore& store) : store_(store) {}

  // The calling thread's, without the shim's own frames. 0 if it cannot be had.
  table::StackId capture();
  // A stack of one frame, for where a walk would cost too much.
  table::StackId single(const void* return_address);

 private:
  static constexpr size_t kRemembered = 4096;

  table::StackId intern(std::span<const uintptr_t> addresses);
  table::StackId store(std::span<const uintptr_t> addresses);

  shim::StackStore& store_;
  // The top of a hash of the addresses, and below it their stack.
  shim::ZeroedArray<table::Cell<uint64_t>, kRemembered> remembered_;
};

// Where the segment that holds this code ends.
uintptr_t end_of_code(const void* function);

}  // namespace leasewatch::native
