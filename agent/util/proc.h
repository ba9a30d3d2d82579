#pragma once

// What /proc says of a process. An id can pass to another process at any moment, so whoever must be sure holds a pidfd
// from before the reading, and asks has_exited() after it.

#include <dirent.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "agent/util/error.h"
#include "agent/util/fd.h"

namespace leasewatch {

Fd open_pidfd(int pid);
bool has_exited(const Fd& pidfd, int wait_ms = 0);

// Tells a process from a later one with the same id, and takes no descriptor. Empty if it has gone.
std::string start_time_of(int pid);

std::string proc_path(int pid, std::string_view name);
// Empty if it cannot be read.
std::string read_proc(int pid, std::string_view name);
// Throws unreadable_process() instead.
std::string require_proc(int pid, std::string_view name);
// With the reason that errno gives.
Error unreadable_process(int pid);

// Pinned, and not opened.
Fd root_of(int pid);

// The numbers after "FIELD:" in the text of /proc/PID/status.
std::vector<uint64_t> status_numbers(std::string_view status, std::string_view field, int base = 10);
// A value in the text of /proc/PID/environ. Empty if it is not set.
std::string variable_in(std::string_view environment, std::string_view name);

// Every process in sight, and every thread of one.
std::vector<int> all_processes();
std::vector<int> threads_of(int pid);
std::vector<int> own_descriptors();

struct CloseDirectory {
  void operator()(DIR* directory) const { closedir(directory); }
};
using Directory = std::unique_ptr<DIR, CloseDirectory>;
inline Directory open_directory(const std::string& path) { return Directory(opendir(path.c_str())); }

}  // namespace leasewatch
