#include "agent/tables/exec_watch.h"

#include <fmt/core.h>
#include <sys/stat.h>

namespace leasewatch {
namespace {

constexpr Millis kStillForMs = 500;
constexpr Millis kLookAgainAfterMs = 5000;
constexpr size_t kLongestMapList = size_t{16} << 20;

}  // namespace

ExecWatch::ExecWatch(const FoundTable& table) : pid_(table.pid) {
  if (struct stat file{}; fstat(table.file.get(), &file) == 0) inode_ = file.st_ino;
}

bool ExecWatch::has_left(Millis table_ms, Millis now) {
  if (std::exchange(table_ms_, table_ms) != table_ms) next_look_ms_ = now + kStillForMs;
  if (now < next_look_ms_) return false;
  next_look_ms_ = now + kLookAgainAfterMs;
  // A process that is only stopped still has the table mapped.
  const std::string maps = read_file(fmt::format("/proc/{}/maps", pid_), kLongestMapList).value_or("");
  return !maps.empty() && maps.find(fmt::format(" {} ", inode_)) == std::string::npos;
}

}  // namespace leasewatch
