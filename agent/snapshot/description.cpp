#include "agent/snapshot/description.h"

#include <algorithm>

namespace leasewatch {
namespace {

// Far more than any adapter says. A forged table could otherwise make each frame cost a search of megabytes.
constexpr size_t kMostEntries = 32;
constexpr size_t kLongestValue = 8192;

bool has_frames(const Stack& stack, std::string_view patterns) {
  const size_t end = patterns.find('&');
  const Frame* frame = stack.get();
  while (frame != nullptr && !matches(patterns.substr(0, end), frame->location)) frame = frame->caller.get();
  return frame != nullptr && (end == std::string_view::npos || has_frames(stack, patterns.substr(end + 1)));
}

}  // namespace

bool matches(std::string_view pattern, const Location& location) {
  constexpr std::string_view kFile = "file:";
  if (pattern.starts_with('*')) return location.function.find(pattern.substr(1)) != std::string::npos;
  if (pattern.starts_with(kFile)) return location.file.find(pattern.substr(kFile.size())) != std::string::npos;
  return location.function.starts_with(pattern);
}

std::vector<std::string> words_of(std::string_view list) {
  std::vector<std::string> words;
  while (!list.empty()) {
    const size_t end = std::min(list.find(' '), list.size());
    if (end != 0) words.emplace_back(list.substr(0, end));
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return words;
}

std::shared_ptr<const Description> Description::general() {
  static const auto kGeneral = std::make_shared<const Description>();
  return kGeneral;
}

void Description::add(std::string_view key, std::string_view value) {
  const size_t at = std::min(key.find('@'), key.size());
  const std::string_view when = key.substr(std::min(at + 1, key.size()));
  const auto* word = std::ranges::find(kWords, key.substr(0, at), &WordEntry::key);
  if (word == kWords.end()) return;
  std::vector<Entry>& entries = entries_[static_cast<size_t>(word - kWords.begin())];
  auto entry = std::ranges::find(entries, when, &Entry::when);
  if (entry == entries.end() && entries.size() < kMostEntries) entry = entries.insert(entry, {std::string(when)});
  if (entry == entries.end() || entry->value.size() > kLongestValue) return;
  entry->value.append(entry->value.empty() ? "" : " ").append(value);
  std::ranges::move(words_of(value), std::back_inserter(entry->items));
}

const Description::Entry* Description::plain(Word word) const {
  const auto entry = std::ranges::find(entries_[word], std::string_view(), &Entry::when);
  return entry != entries_[word].end() ? &*entry : nullptr;
}

const Description::Entry* Description::find(Word word, const Stack& stack) const {
  for (const Entry& entry : entries_[word]) {
    if (!entry.when.empty() && has_frames(stack, entry.when)) return &entry;
  }
  return process_ ? process_->find(word, stack) : nullptr;
}

std::string_view Description::say(Word word, const Stack& first, const Stack& second) const {
  for (const Entry* entry : {find(word, first), find(word, second), plain(word)}) {
    if (entry != nullptr) return entry->value;
  }
  return process_ ? process_->say(word) : kWords[word].otherwise;
}

bool Description::knows(Trait trait) const {
  const Entry* traits = plain(Word::knows);
  return traits != nullptr && std::ranges::find(traits->items, kTraitNames[trait]) != traits->items.end();
}

bool Description::covers_alone(Word word, const Location& location) const {
  const Entry* patterns = plain(word);
  const auto fits = [&](const std::string& pattern) { return matches(pattern, location); };
  return patterns != nullptr && std::ranges::any_of(patterns->items, fits);
}

bool Description::covers(Word word, const Location& location) const {
  return covers_alone(word, location) || (process_ && process_->covers(word, location));
}

const Frame* Description::outermost(Word word, const Stack& stack) const {
  const Frame* found = nullptr;
  for (const Frame* frame = stack.get(); frame != nullptr; frame = frame->caller.get()) {
    if (covers(word, frame->location)) found = frame;
  }
  return found;
}

}  // namespace leasewatch
