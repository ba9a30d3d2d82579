#pragma once

#include <sys/types.h>

#include <vector>

#include "agent/util/proc.h"

namespace leasewatch {

// Whose permissions decide what may be read.
struct Credentials {
  uid_t user = 0;
  std::vector<gid_t> groups;
  bool reads_everything = false;
};

std::optional<Credentials> credentials_of(int pid);
std::optional<Credentials> owner_of(const Fd& file);

// A regular file under `root` that `who` could read too, by a path with no link in it. Empty otherwise.
Fd open_as(const Credentials& who, const Fd& root, std::string_view path);

// Opens the files that a watched process names. It may be hostile, and the agent may be root.
class ProcessFiles {
 public:
  // `pidfd` must outlive this. With `after_exit`, the files of a process that has gone are looked for in the agent's
  // own root, which suits only a process that the agent started.
  ProcessFiles(int pid, const Fd& pidfd, std::optional<Credentials> after_exit = {})
      : pid_(pid), pidfd_(&pidfd), after_exit_(std::move(after_exit)) {}

  Fd open(std::string_view path) const;

 private:
  int pid_;
  const Fd* pidfd_;
  std::optional<Credentials> after_exit_;
};

}  // namespace leasewatch
