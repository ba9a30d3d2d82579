#pragma once

#include <map>

#include "agent/util/fd.h"

namespace leasewatch {

// A table, and the process that writes it.
struct FoundTable {
  int pid = 0;
  Fd pidfd;  // empty if the process has already gone
  Fd file;
  int error = 0;                              // why the shim could not create the file
  std::map<std::string, std::string> labels;  // of its pod
};

Fd open_pidfd(int pid);
bool has_exited(const Fd& pidfd);

}  // namespace leasewatch
