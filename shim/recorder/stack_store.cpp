#include "shim/recorder/stack_store.h"

#include <algorithm>
#include <mutex>

#include "shim/recorder/fingerprint.h"

namespace leasewatch::shim {
namespace {

std::string_view storable(std::string_view value) {
  return at_most(value, std::min(value.find('\0'), size_t{table::kMaxTextLength}));
}

}  // namespace

StackStore::StackStore(TableView& table) : table_(table) {
  table.header.text_bytes.set(1);
  table.header.frames.set(1);
}

bool StackStore::holds(table::TextId id, std::string_view value) const {
  for (const char byte : value) {
    if (table_.text[id++].get() != byte) return false;
  }
  return table_.text[id].get() == '\0';
}

table::TextId& StackStore::index_entry(std::string_view value) {
  uint64_t slot = fingerprint(value) % kTextSlots;
  while (text_index_[slot] != 0 && !holds(text_index_[slot], value)) slot = (slot + 1) % kTextSlots;
  return text_index_[slot];
}

table::TextId StackStore::text(std::string_view value) {
  value = storable(value);
  if (value.empty()) return 0;

  const std::lock_guard lock(mutex_);
  table::TextId& entry = index_entry(value);
  if (entry != 0) return entry;

  const table::TextId id = table_.header.text_bytes.get();
  if (texts_ >= kTextSlots / 4 * 3 || !table_.text.reach(id + value.size())) return 0;
  uint32_t end = id;
  for (const char byte : value) table_.text[end++].set(byte);
  table_.header.text_bytes.publish(end + 1);
  ++texts_;
  return entry = id;
}

table::StackId StackStore::push(table::StackId caller, Runtime runtime, std::string_view function,
                                std::string_view file, uint32_t line) {
  const table::TextId function_id = text(function);
  const table::TextId file_id = text(file);

  const std::lock_guard lock(mutex_);
  for (table::StackId id = links_.reach(0) ? links_[caller].first_callee : 0; id != 0; id = links_[id].next_sibling) {
    const table::Frame& frame = table_.frames[id];
    if (frame.line.get() == line && frame.function.get() == function_id && frame.file.get() == file_id) return id;
  }

  const table::StackId id = table_.header.frames.get();
  const bool room = table_.frames.reach(id) && links_.reach(id);
  if (!room || (function_id == 0 && !function.empty()) || (file_id == 0 && !file.empty())) {
    table_.header.dropped(Dropped::stacks).add(1);
    return 0;
  }
  table::Frame& frame = table_.frames[id];
  frame.caller.set(caller);
  frame.function.set(function_id);
  frame.file.set(file_id);
  frame.line.set(line);
  frame.runtime.set(runtime);
  links_[id].next_sibling = links_[caller].first_callee;
  links_[caller].first_callee = id;
  table_.header.frames.publish(id + 1);
  return id;
}

}  // namespace leasewatch::shim
