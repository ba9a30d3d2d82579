#include "agent/tables/exec_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace leasewatch {
namespace {

constexpr Millis kStillForMs = 500;
constexpr Millis kLookAgainAfterMs = 5000;

// A line of /proc/PID/maps reads "ADDRESSES PERMISSIONS OFFSET DEVICE INODE PATH".
bool maps_for_writing(const std::string& maps, ino_t inode) {
  const std::string field = fmt::format(" {} ", inode);
  std::istringstream lines(maps);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(" rw-s ") != std::string::npos && line.find(field) != std::string::npos) return true;
  }
  return false;
}

}  // namespace

ExecWatch::ExecWatch(const FoundTable& table, Millis now)
    : pid_(table.pid), inode_(inode_of(table)), found_ms_(now), next_routine_look_ms_(now + kStillForMs) {}

bool ExecWatch::has_left(Millis table_ms, Millis now) {
  if (std::exchange(table_ms_, table_ms) != table_ms) next_look_ms_ = now + kStillForMs;
  if (now < std::min(next_look_ms_, next_routine_look_ms_)) return false;
  next_routine_look_ms_ = now + (now - found_ms_);
  next_look_ms_ = now + kLookAgainAfterMs;
  // A process that is only stopped still has the table mapped.
  const std::string maps = read_proc(pid_, "maps");
  return !maps.empty() && !maps_for_writing(maps, inode_);
}

}  // namespace leasewatch
