#pragma once

// What a stack says of tests and of the tools that run them.

#include "agent/snapshot/stack.h"

namespace leasewatch {

// The test, or the set-up function, that a test runner called on the way to this stack. Null if there is none.
const Frame* test_of(const Stack& stack);

// Adds that function's name to a sorted list, unless it is there.
void note_test(const Stack& stack, std::vector<std::string>& tests);

// Whether a build tool made this pool for itself, as it does for its downloads.
bool is_build_tools_own(const Stack& made_at);

}  // namespace leasewatch
