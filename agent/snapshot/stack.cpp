#include "agent/snapshot/stack.h"

#include <fmt/core.h>

namespace leasewatch {

std::string to_string(const Location& location) {
  if (location.file.empty()) return location.function;
  if (location.line == 0) return fmt::format("{}({})", location.function, location.file);
  return fmt::format("{}({}:{})", location.function, location.file, location.line);
}

Stack push_frame(Stack caller, Location location, Owner owner) {
  auto frame = std::make_shared<Frame>(Frame{std::move(location), std::move(caller), owner});
  if (frame->caller) frame->depth = frame->caller->depth + 1;
  if (frame->caller && owner != Owner::test_runner) {
    frame->application = frame->caller->application;
    frame->library = frame->caller->library;
  }
  if (owner == Owner::application) frame->application = frame.get();
  if ((owner == Owner::library || owner == Owner::build_tool) && frame->library == nullptr)
    frame->library = frame.get();
  return frame;
}

const Frame* site_of(const Stack& stack) {
  if (!stack) return nullptr;
  return stack->application != nullptr ? stack->application : stack->library;
}

}  // namespace leasewatch
