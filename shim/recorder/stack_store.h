#pragma once

#include <string_view>

#include "shim/recorder/table_view.h"

namespace leasewatch::shim {

// Keeps each string and each stack in the table once. Nothing is ever removed.
class StackStore {
 public:
  explicit StackStore(TableView& table);

  // 0 for an empty string, or when the table is full. A longer string than kMaxTextLength is cut.
  table::TextId text(std::string_view value);

  // Build a stack from its outermost frame, whose caller is 0. On 0 the table is full: give the stack up.
  table::StackId push(table::StackId caller, Runtime runtime, std::string_view function, std::string_view file,
                      uint32_t line);
  // Stacks of looks at holders vary much more than sites do, so they stop being stored while there is still room.
  bool has_room_for_looks() const { return table_.header.frames.get() < table::kMaxFrames / 2; }

 private:
  static constexpr uint32_t kTextSlots = 1U << 17;

  struct Links {
    table::StackId first_callee;
    table::StackId next_sibling;
  };

  bool holds(table::TextId id, std::string_view value) const;
  table::TextId& index_entry(std::string_view value);

  TableView& table_;
  Mutex mutex_;
  uint32_t texts_ = 0;
  ZeroedArray<table::TextId, kTextSlots> text_index_;
  GrowingArray<Links, table::kMaxFrames> links_;
};

}  // namespace leasewatch::shim
