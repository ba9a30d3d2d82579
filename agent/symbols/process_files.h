#pragma once

#include <sys/types.h>

#include <vector>

#include "agent/tables/found_table.h"

namespace leasewatch {

// Whose permissions decide what may be read.
struct Credentials {
  uid_t user = 0;
  std::vector<gid_t> groups;
  bool reads_everything = false;
};

std::optional<Credentials> credentials_of(int pid);

// A regular file under `root` that `who` could read too, by a path with no link in it. Empty otherwise.
Fd open_as(const Credentials& who, const Fd& root, std::string_view path);

// Opens the files that a watched process names. It may be hostile, and the agent may be root.
class ProcessFiles {
 public:
  // `is_descendant`: the agent started it, so once it has gone its files may be looked for in the agent's own root.
  ProcessFiles(const FoundTable& table, bool is_descendant);

  Fd open(std::string_view path) const;

 private:
  int pid_;
  Fd pidfd_;
  std::optional<Credentials> after_exit_;
};

}  // namespace leasewatch
