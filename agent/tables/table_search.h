#pragma once

// Looks for one process's table in /proc, so that a service needs no socket or mount to be seen.

#include "agent/tables/found_table.h"

namespace leasewatch {

inline constexpr size_t kMostLinksSearched = 1U << 18;

struct TableSearch {
  std::optional<FoundTable> table;  // nothing if the process uses no pool
  size_t links = 0;                 // how many were read
  bool has_sockets = false;         // of any family
};

// Among the first `most_links` descriptors, and failing that, where there is cause, among as many mappings.
TableSearch search_for_table(int pid, size_t most_links = kMostLinksSearched);

// The errno that the process's shim shows, or 0. See shim/table/notice.h.
int notice_of(int pid);

// False, with errno set, if a search would find nothing for want of rights.
bool may_search(int pid);

}  // namespace leasewatch
