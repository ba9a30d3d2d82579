#include "shim/recorder/descriptions.h"

#include <algorithm>
#include <mutex>

#include "shim/recorder/fingerprint.h"

namespace leasewatch::shim {
namespace {

// Takes the text up to `end` off the front, and the separator after it.
std::string_view take_until(std::string_view& text, size_t end) {
  const std::string_view taken = at_most(text, end);
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

}  // namespace

void Descriptions::add_fact(table::AdapterId adapter, std::string_view key, std::string_view value) {
  const table::TextId key_id = stacks_.text(key);
  const table::TextId value_id = stacks_.text(value);
  const uint32_t count = table_.header.facts.get();
  for (uint32_t i = 0; adapter == 0 && i < count; ++i) {
    const table::Fact& known = table_.facts[i];
    if (known.adapter.get() == 0 && known.key.get() == key_id && known.value.get() == value_id) return;
  }
  if (count == table::kMaxFacts || key_id == 0 || value_id == 0) {
    table_.header.dropped(Dropped::descriptions).add(1);
    return;
  }
  table_.facts[count].adapter.set(adapter);
  table_.facts[count].key.set(key_id);
  table_.facts[count].value.set(value_id);
  table_.header.facts.publish(count + 1);
}

void Descriptions::add_lines(table::AdapterId adapter, std::string_view text) {
  while (!text.empty()) {
    std::string_view line = take_until(text, text.find('\n'));
    const std::string_view key = take_until(line, line.find('='));
    while (!line.empty()) {
      const bool fits = line.size() <= table::kMaxTextLength;
      add_fact(adapter, key, take_until(line, fits ? line.size() : line.rfind(' ', table::kMaxTextLength)));
    }
  }
}

table::AdapterId Descriptions::add_adapter(std::string_view text) {
  const uint64_t hash = fingerprint(text);
  const std::lock_guard lock(mutex_);
  for (table::AdapterId id = 1; id <= adapters_; ++id) {
    if (hashes_[id] == hash) return id;
  }
  if (adapters_ + 1 == table::kMaxAdapters) {
    table_.header.dropped(Dropped::descriptions).add(1);
    return 0;
  }
  hashes_[++adapters_] = hash;
  add_lines(adapters_, text);
  return adapters_;
}

void Descriptions::add_to_process(std::string_view text) {
  const std::lock_guard lock(mutex_);
  add_lines(0, text);
}

void Descriptions::add_library(std::string_view prefix) {
  const std::lock_guard lock(mutex_);
  if (!prefix.empty()) add_fact(0, "library", prefix);
}

}  // namespace leasewatch::shim
