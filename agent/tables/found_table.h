#pragma once

#include <sys/types.h>

#include <map>

#include "agent/util/proc.h"

namespace leasewatch {

// A table, or the reason why there is none to read, and the process that should write it.
struct FoundTable {
  int pid = 0;
  Fd pidfd;  // empty if the process has already gone
  Fd file;
  std::string why_no_file;
  int notice = 0;                             // if the reason holds only while the shim shows this notice
  std::map<std::string, std::string> labels;  // of its pod
  bool kernel_only = false;                   // it uses no pool that the shim knows, and is watched for its sockets
  std::string program;                        // its name, in case it has gone before that can be read
};

// The reason, where the system refused the shim with this errno.
std::string refusal(int error);

// 0 if there is no file.
ino_t inode_of(const FoundTable& table);

}  // namespace leasewatch
