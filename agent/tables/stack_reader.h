#pragma once

#include <unordered_map>

#include "agent/snapshot/stack.h"
#include "shim/table/layout.h"

namespace leasewatch {

// Reads a table's strings and stacks. They never change, so each stack is read once.
class StackReader {
 public:
  // `libraries`: name prefixes of frames that are never a site, besides those that the table lists.
  StackReader(const table::Table& table, std::vector<std::string> libraries);

  // Printable, whatever the table holds.
  std::string text(table::TextId id) const;
  Stack stack(table::StackId id);

  // Picks up packages that the shim has added since the last call.
  void refresh_libraries();

 private:
  Stack read_frame(const table::Frame& frame, Stack caller);

  const table::Table& table_;
  std::vector<std::string> libraries_;
  uint32_t libraries_read_ = 0;
  std::unordered_map<table::StackId, Stack> stacks_;
  size_t bytes_kept_ = 0;
};

}  // namespace leasewatch
