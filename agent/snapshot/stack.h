#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace leasewatch {

struct Location {
  std::string function;
  std::string file;
  uint32_t line = 0;  // 0: unknown

  auto operator<=>(const Location&) const = default;
};

// "com.shop.ReviewClient.fetch(ReviewClient.java:88)".
std::string to_string(const Location& location);

// Whose code a frame is. Where several fit, the first does.
enum class Owner : uint8_t { generated, test_runner, build_tool, library, plumbing, application };

// A stack is its innermost frame, and null when it was not captured.
struct Frame;
using Stack = std::shared_ptr<const Frame>;

struct Frame {
  Location location;
  Stack caller;
  Owner owner = Owner::plumbing;
  uint32_t depth = 1;
  // Neither of these lies beyond a test runner's frame.
  const Frame* application = nullptr;  // the innermost such frame, from this one outwards
  const Frame* library = nullptr;      // the outermost
};

Stack push_frame(Stack caller, Location location, Owner owner);

// The line to blame: the application's, or failing that the outermost library's. Null if there is none.
const Frame* site_of(const Stack& stack);

}  // namespace leasewatch
