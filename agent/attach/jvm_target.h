#pragma once

#include <sys/types.h>

#include "agent/util/fd.h"

namespace leasewatch {

// A running HotSpot JVM, perhaps another user's, perhaps in a container.
struct JvmTarget {
  int pid = 0;
  int own_pid = 0;  // in its own PID namespace
  uid_t uid = 0;
  gid_t gid = 0;
  Fd pidfd;
  Fd root;
  bool musl = false;
  bool has_shim = false;
  std::string shim_path;  // of the shim that it has, as it sees that, unless the file has been removed
  bool catches_sigquit = false;
  bool stopped = false;
  std::string options;  // its command line and Java's option variables, with spaces between
};

// Throws Error if the process is missing, cannot be read, or is no such JVM.
JvmTarget inspect_jvm(int pid);

// Throws Error where asking the JVM to start its attach listener could harm it. Sends no signal and changes nothing.
void check_attachable(const JvmTarget& jvm);

// Opens a path as the JVM would see it. No link leads out of its root.
Fd open_in_root(const JvmTarget& jvm, const std::string& path, int flags);

}  // namespace leasewatch
