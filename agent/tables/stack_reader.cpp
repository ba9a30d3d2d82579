#include "agent/tables/stack_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "agent/util/text.h"

namespace leasewatch {
namespace {

// Several times what a full table of real frames takes. A forged one could otherwise take a gigabyte.
constexpr size_t kMostBytesKept = size_t{96} << 20;

}  // namespace

StackReader::StackReader(const table::Table& table, const std::vector<std::string>& libraries, NativeNames* names)
    : table_(table), names_(names) {
  for (const std::string& prefix : libraries) owners_.add(kWords[Word::library].key, prefix);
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

void StackReader::refresh_descriptions() {
  for (const uint32_t count = std::min(table_.header.facts.acquire(), table::kMaxFacts); facts_read_ < count;
       ++facts_read_) {
    const table::Fact& fact = table_.facts[facts_read_];
    const std::string key = text(fact.key.get());
    const std::string value = text(fact.value.get());
    // A frame that was read as the application's may be a library's after all.
    if (owners_.add(key, value)) stacks_.clear(), bytes_kept_ = 0;
    std::shared_ptr<Description>& description = descriptions_[fact.adapter.get() % table::kMaxAdapters];
    if (!description) description = std::make_shared<Description>(descriptions_[0]);
    description->add(key, value);
  }
}

std::shared_ptr<const Description> StackReader::description(table::AdapterId adapter) const {
  const auto found = descriptions_.find(adapter);
  return found != descriptions_.end() ? found->second : descriptions_.at(0);
}

// Null while they are yet to be looked up. `module` is a path, a line feed and a build ID.
const std::vector<Location>* StackReader::names_of(const std::string& module, uint32_t offset) {
  static const std::vector<Location> kNone;
  const size_t split = module.rfind('\n');
  if (names_ == nullptr || split == std::string::npos) return &kNone;
  const std::string path = module.substr(0, split);
  return names_->find({path, module.substr(split + 1), offset, !owners_.is_plumbing(path)});
}

bool StackReader::name_new_frames() {
  for (const uint32_t count = std::min(table_.header.frames.acquire(), table::kMaxFrames); frames_asked_ < count;
       ++frames_asked_) {
    const table::Frame& frame = table_.frames[frames_asked_];
    if (frame.runtime.get() == Runtime::native) names_of(raw_text(frame.file.get()), frame.line.get());
  }
  lacks_names_ = names_ != nullptr && !names_->await();
  if (!lacks_names_) frames_named_ = frames_asked_;
  return !lacks_names_;
}

Stack StackReader::read_native_frame(const std::string& module, uint32_t offset, Stack caller) {
  const std::string path = module.substr(0, module.rfind('\n'));
  const std::string name = printable(module_name(path));
  std::vector<Location> locations;
  if (const std::vector<Location>* names = names_of(module, offset)) locations = *names;
  if (locations.empty()) {
    locations.push_back({fmt::format("{}+{:#x}", name, offset)});
  } else if (locations.back().file.empty()) {
    // With no line, the offset is what tells one call in a function from another.
    locations.back().file = fmt::format("{}+{:#x}", name, offset);
  }
  for (Location& location : locations) {
    bytes_kept_ += sizeof(Frame) + location.function.size() + location.file.size();
    const Owner owner = owners_.of_native(path, location);
    const bool room = !caller || caller->depth < table::kMaxStackDepth;
    if (room) caller = push_frame(std::move(caller), std::move(location), owner);
  }
  return caller;
}

Stack StackReader::read_frame(const table::Frame& frame, Stack caller) {
  if (frame.runtime.get() == Runtime::native)
    return read_native_frame(raw_text(frame.file.get()), frame.line.get(), std::move(caller));
  Location location{original_name(text(frame.function.get())), text(frame.file.get()), frame.line.get()};
  bytes_kept_ += sizeof(Frame) + location.function.size() + location.file.size();
  const Owner owner = owners_.of_managed(location);
  return push_frame(std::move(caller), std::move(location), owner);
}

Stack StackReader::stack(table::StackId id) {
  if (id == 0) return nullptr;
  if (const auto known = stacks_.find(id); known != stacks_.end()) return known->second;
  if (id >= std::min(table_.header.frames.acquire(), table::kMaxFrames) || bytes_kept_ > kMostBytesKept) return nullptr;
  // It was added while the table was being read.
  if (id >= frames_named_ && (lacks_names_ || !name_new_frames())) return nullptr;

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
