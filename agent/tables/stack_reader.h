#pragma once

#include <unordered_map>

#include "agent/snapshot/owners.h"
#include "agent/tables/native_names.h"
#include "shim/table/layout.h"

namespace leasewatch {

// Reads a table's strings and stacks. They never change, so each stack is read once.
class StackReader {
 public:
  // `libraries`: name prefixes of frames that are never a site, besides those that the table lists. With no
  // `names`, native frames stay modules and offsets.
  StackReader(const table::Table& table, const std::vector<std::string>& libraries, NativeNames* names = nullptr);

  // Printable, whatever the table holds.
  std::string text(table::TextId id) const;
  Stack stack(table::StackId id);

  // Call it before each read. Picks up what adapters and runtimes have said since.
  void refresh_descriptions();
  std::shared_ptr<const Description> description(table::AdapterId adapter) const;

  // Has the native frames that were added since the last call named. False if their names have yet to come.
  bool name_new_frames();
  // While this is true, stacks with new native frames are read as null.
  bool lacks_names() const { return lacks_names_; }

 private:
  std::string raw_text(table::TextId id) const;
  const std::vector<Location>* names_of(const std::string& module, uint32_t offset);
  Stack read_frame(const table::Frame& frame, Stack caller);
  Stack read_native_frame(const std::string& module, uint32_t offset, Stack caller);

  const table::Table& table_;
  Owners owners_;
  uint32_t facts_read_ = 0;
  std::map<table::AdapterId, std::shared_ptr<Description>> descriptions_{{0, std::make_shared<Description>()}};
  std::unordered_map<table::StackId, Stack> stacks_;
  size_t bytes_kept_ = 0;
  NativeNames* names_;
  uint32_t frames_asked_ = 1;
  uint32_t frames_named_ = 1;
  bool lacks_names_ = false;
};

}  // namespace leasewatch
