#include "agent/snapshot/test_frames.h"

#include <algorithm>

namespace leasewatch {

const Frame* test_of(const Stack& stack) {
  const Frame* called = nullptr;
  for (const Frame* frame = stack.get(); frame != nullptr; frame = frame->caller.get()) {
    if (frame->owner == Owner::plumbing || frame->owner == Owner::generated) continue;
    if (frame->owner != Owner::test_runner) {
      called = frame;
      continue;
    }
    // A test in a library's package is called by reflection. A library's extension to the runner is called directly.
    const bool is_test = called != nullptr && (called->owner == Owner::application || called->caller.get() != frame);
    return is_test ? called : nullptr;
  }
  return nullptr;
}

void note_test(const Stack& stack, std::vector<std::string>& tests) {
  const Frame* test = test_of(stack);
  if (test == nullptr) return;
  const auto place = std::ranges::lower_bound(tests, test->location.function);
  if (place == tests.end() || *place != test->location.function) tests.insert(place, test->location.function);
}

// A plug-in may stand between the tool and its downloads. But tests can run inside the tool, and a program can use the
// tool's code as a library.
bool is_build_tools_own(const Stack& made_at) {
  const Frame* innermost = nullptr;
  const Frame* outermost = nullptr;
  for (const Frame* frame = made_at.get(); frame != nullptr; frame = frame->caller.get()) {
    if (frame->owner == Owner::test_runner) return false;
    if (frame->owner != Owner::build_tool && frame->owner != Owner::application) continue;
    if (innermost == nullptr) innermost = frame;
    outermost = frame;
  }
  return innermost != nullptr && innermost->owner == Owner::build_tool && outermost->owner == Owner::build_tool;
}

}  // namespace leasewatch
