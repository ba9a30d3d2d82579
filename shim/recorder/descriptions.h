#pragma once

#include "shim/recorder/stack_store.h"

namespace leasewatch::shim {

// Puts what adapters and runtimes say of themselves in the table. See shim/table/description.h for the form.
class Descriptions {
 public:
  Descriptions(TableView& table, StackStore& stacks) : table_(table), stacks_(stacks) {}

  // The same text gets the same id. 0 if the table has no room, and the agent then uses general words.
  table::AdapterId add_adapter(std::string_view text);
  // A line that is there already is not added again.
  void add_to_process(std::string_view text);
  // Frames whose function starts with `prefix` belong to a library.
  void add_library(std::string_view prefix);

 private:
  void add_lines(table::AdapterId adapter, std::string_view text);
  void add_fact(table::AdapterId adapter, std::string_view key, std::string_view value);

  TableView& table_;
  StackStore& stacks_;
  Mutex mutex_;
  uint32_t adapters_ = 0;
  ZeroedArray<uint64_t, table::kMaxAdapters> hashes_;
};

}  // namespace leasewatch::shim
