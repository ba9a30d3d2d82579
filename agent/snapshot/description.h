#pragma once

// What an adapter has said of itself. The agent knows a library only through this.

#include <memory>
#include <span>
#include <vector>

#include "agent/snapshot/stack.h"
#include "shim/table/description.h"

namespace leasewatch {

bool matches(std::string_view pattern, const Location& location);

// Takes a list apart at its spaces.
std::vector<std::string> words_of(std::string_view list);

class Description {
 public:
  // `process` is what the runtimes have said, and is asked second.
  explicit Description(std::shared_ptr<const Description> process = nullptr) : process_(std::move(process)) {}

  // For a pool that has said nothing.
  static std::shared_ptr<const Description> general();

  void add(std::string_view key, std::string_view value);

  bool knows(Trait trait) const;
  // A value for a frame on the first stack comes before one for a frame on the second.
  std::string_view say(Word word, const Stack& first = nullptr, const Stack& second = nullptr) const;
  // For a word that is a list of frame patterns.
  bool covers(Word word, const Location& location) const;
  // Whether the frame is in the pool's own library, and not in an SDK or framework above it.
  bool is_own(const Location& location) const { return covers_alone(Word::library, location); }
  const Frame* outermost(Word word, const Stack& stack) const;

 private:
  struct Entry {
    std::string when;
    std::string value;
    std::vector<std::string> items;
  };

  const Entry* find(Word word, const Stack& stack) const;
  bool covers_alone(Word word, const Location& location) const;
  const Entry* plain(Word word) const;

  std::shared_ptr<const Description> process_;
  PerEnum<Word, std::vector<Entry>> entries_;
};

}  // namespace leasewatch
