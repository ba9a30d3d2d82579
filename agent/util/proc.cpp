#include "agent/util/proc.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/syscall.h>

#include <charconv>
#include <sstream>

namespace leasewatch {
namespace {

constexpr size_t kLargestFile = size_t{64} << 20;

// What follows `prefix` in the first record that starts with it.
std::string_view record_after(std::string_view text, std::string_view prefix, char separator) {
  while (!text.empty()) {
    const std::string_view record = text.substr(0, text.find(separator));
    if (record.starts_with(prefix)) return record.substr(prefix.size());
    text.remove_prefix(std::min(record.size() + 1, text.size()));
  }
  return {};
}

std::vector<int> ids_in(const std::string& path) {
  std::vector<int> ids;
  const Directory directory = open_directory(path);
  while (const dirent* entry = directory ? readdir(directory.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (int id = 0; std::from_chars(name.begin(), name.end(), id).ec == std::errc{}) ids.push_back(id);
  }
  return ids;
}

}  // namespace

Fd open_pidfd(int pid) { return Fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))); }

bool has_exited(const Fd& pidfd, int wait_ms) {
  pollfd request{pidfd.get(), POLLIN, 0};
  return !pidfd || poll(&request, 1, wait_ms) > 0;
}

std::string start_time_of(int pid) {
  constexpr int kFieldsAfterName = 20;
  const std::string stat = read_proc(pid, "stat");
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string field;
  for (int count = 0; count < kFieldsAfterName; ++count) fields >> field;
  return field;
}

std::string proc_path(int pid, std::string_view name) { return fmt::format("/proc/{}/{}", pid, name); }

std::string read_proc(int pid, std::string_view name) {
  return read_file(proc_path(pid, name), kLargestFile).value_or("");
}

std::string require_proc(int pid, std::string_view name) {
  std::optional<std::string> text = read_file(proc_path(pid, name), kLargestFile);
  if (!text) throw unreadable_process(pid);
  return std::move(*text);
}

Error unreadable_process(int pid) {
  const char* hint = errno == EACCES || errno == EPERM ? "; run as its user, or as root" : "";
  return Error(fmt::format("cannot read process {}: {}{}", pid, std::strerror(errno), hint));
}

Fd root_of(int pid) { return Fd(open(proc_path(pid, "root").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)); }

std::vector<uint64_t> status_numbers(std::string_view status, std::string_view field, int base) {
  std::vector<uint64_t> numbers;
  for (std::string_view rest = record_after(status, fmt::format("{}:", field), '\n');;) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number, base);
    if (error != std::errc{}) return numbers;
    numbers.push_back(number);
    rest = {end, rest.end()};
  }
}

std::string variable_in(std::string_view environment, std::string_view name) {
  return std::string(record_after(environment, fmt::format("{}=", name), '\0'));
}

std::vector<int> all_processes() { return ids_in("/proc"); }
std::vector<int> threads_of(int pid) { return ids_in(proc_path(pid, "task")); }
std::vector<int> own_descriptors() { return ids_in("/proc/self/fd"); }

}  // namespace leasewatch
