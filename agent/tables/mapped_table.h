#pragma once

#include <memory>

#include "shim/table/layout.h"

namespace leasewatch {

struct Unmap {
  void operator()(const table::Table* table) const;
};
using MappedTable = std::unique_ptr<const table::Table, Unmap>;

// Maps a table so that no writer can make reading it fault. Null if its writer has not finished creating it.
// Throws Error if the file is no table, or one of another version.
MappedTable map_table(int fd);

}  // namespace leasewatch
