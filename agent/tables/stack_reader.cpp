#include "agent/tables/stack_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "agent/snapshot/native_sites.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

// Several times what a full table of real frames takes. A forged one could otherwise take a gigabyte.
constexpr size_t kMostBytesKept = size_t{96} << 20;

}  // namespace

StackReader::StackReader(const table::Table& table, std::vector<std::string> libraries,
                         std::optional<ProcessFiles> files)
    : table_(table), libraries_(std::move(libraries)) {
  if (files) symbolizer_.emplace(std::move(*files));
}

std::string StackReader::text(table::TextId id) const { return printable(raw_text(id)); }

std::string StackReader::raw_text(table::TextId id) const {
  std::string bytes;
  for (size_t at = id; at < table::kTextBytes && bytes.size() < table::kMaxTextLength; ++at) {
    const char byte = table_.text[at].get();
    if (byte == '\0') break;
    bytes += byte;
  }
  return bytes;
}

void StackReader::close_modules() {
  if (symbolizer_) symbolizer_->close_modules();
}

void StackReader::refresh_libraries() {
  if (!std::exchange(symbolized_, false)) close_modules();
  const uint32_t count = std::min(table_.header.libraries.acquire(), table::kMaxLibraries);
  for (; libraries_read_ < count; ++libraries_read_) {
    if (std::string prefix = text(table_.libraries[libraries_read_].get()); !prefix.empty()) {
      libraries_.push_back(std::move(prefix));
    }
  }
}

// `module` is a path, a line feed and a build ID.
Stack StackReader::read_native_frame(const std::string& module, uint32_t offset, Stack caller) {
  const size_t split = module.rfind('\n');
  const std::string path = module.substr(0, split);
  const std::string name = printable(module_name(path));
  std::vector<Location> locations;
  if (symbolizer_ && split != std::string::npos)
    locations = symbolizer_->locate(path, module.substr(split + 1), offset);
  symbolized_ = true;
  if (locations.empty()) {
    locations.push_back({fmt::format("{}+{:#x}", name, offset)});
  } else if (locations.back().file.empty()) {
    // With no line, the offset is what tells one call in a function from another.
    locations.back().file = fmt::format("{}+{:#x}", name, offset);
  }
  for (Location& location : locations) {
    bytes_kept_ += sizeof(Frame) + location.function.size() + location.file.size();
    const Owner owner = native_owner_of(path, location.function, libraries_);
    const bool room = !caller || caller->depth < table::kMaxStackDepth;
    if (room) caller = push_frame(std::move(caller), std::move(location), owner);
  }
  return caller;
}

Stack StackReader::read_frame(const table::Frame& frame, Stack caller) {
  if (frame.function.get() == 0)
    return read_native_frame(raw_text(frame.file.get()), frame.line.get(), std::move(caller));
  Location location{original_name(text(frame.function.get())), text(frame.file.get()), frame.line.get()};
  bytes_kept_ += sizeof(Frame) + location.function.size() + location.file.size();
  const Owner owner = owner_of(location.function, libraries_);
  return push_frame(std::move(caller), std::move(location), owner);
}

Stack StackReader::stack(table::StackId id) {
  if (id == 0) return nullptr;
  if (const auto known = stacks_.find(id); known != stacks_.end()) return known->second;
  if (id >= std::min(table_.header.frames.acquire(), table::kMaxFrames) || bytes_kept_ > kMostBytesKept) return nullptr;

  std::vector<table::StackId> unread;
  Stack stack;
  for (table::StackId at = id; at != 0 && unread.size() < table::kMaxStackDepth;) {
    if (const auto known = stacks_.find(at); known != stacks_.end()) {
      stack = known->second;
      break;
    }
    unread.push_back(at);
    const table::StackId caller = table_.frames[at].caller.get();
    at = caller < at ? caller : 0;
  }
  if (stack && stack->depth + unread.size() > table::kMaxStackDepth) stack = nullptr;
  for (const table::StackId at : std::views::reverse(unread)) {
    stack = stacks_[at] = read_frame(table_.frames[at], stack);
  }
  return stack;
}

}  // namespace leasewatch
