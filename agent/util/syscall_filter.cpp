#include "agent/util/syscall_filter.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <filesystem>
#include <map>
#include <sstream>

#include "agent/util/proc.h"

namespace leasewatch {
namespace {

constexpr uint64_t kFilterMode = 2;
constexpr size_t kLargestAnswer = size_t{1} << 20;

// Of the system's own manager. A user's services lie below user@UID.service, and are not asked about.
std::string service_unit_in(const std::string& cgroups) {
  std::istringstream lines(cgroups);
  for (std::string line; std::getline(lines, line);) {
    for (const std::filesystem::path& step : std::filesystem::path(line)) {
      if (step.extension() == ".service") return step.string().starts_with("user@") ? "" : step;
    }
  }
  return {};
}

std::string properties_of(std::string unit) {
  const Fd answer(memfd_create("systemctl", MFD_CLOEXEC));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, answer.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::array<std::string, 4> words{"systemctl", "show", "--property=LoadState,SystemCallFilter,SystemCallErrorNumber",
                                   "--"};
  const std::array<char*, 6> arguments{words[0].data(), words[1].data(), words[2].data(),
                                       words[3].data(), unit.data(),     nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {};
  waitpid(child, nullptr, 0);
  return read_file(path_of(answer), kLargestAnswer).value_or("");
}

// systemd writes the default, which is to kill, as 0 or as this number, depending on its version.
Filtered by_action(const std::string& action) {
  const bool kills = action.empty() || action == "kill" || action == "0" || action == "2147483646";
  return kills ? Filtered::killed : Filtered::refused;
}

}  // namespace

Filtered memfd_under_unit(const std::string& properties) {
  std::map<std::string, std::string> values;
  std::istringstream lines(properties);
  for (std::string name; std::getline(lines, name, '=');) std::getline(lines, values[name]);
  if (values["LoadState"] != "loaded") return Filtered::unknown;

  const std::string& filter = values["SystemCallFilter"];
  const bool denies = filter.starts_with('~');
  const Filtered usual = by_action(values["SystemCallErrorNumber"]);
  std::istringstream calls(filter.substr(denies ? 1 : 0));
  for (std::string call; calls >> call;) {
    if (call == "memfd_create") return denies ? usual : Filtered::allowed;
    if (call.starts_with("memfd_create:")) return by_action(call.substr(call.find(':') + 1));
  }
  return denies || filter.empty() ? Filtered::allowed : usual;
}

MemfdVerdict memfd_verdict_of(int pid) {
  if (status_numbers(read_proc(pid, "status"), "Seccomp") != std::vector{kFilterMode}) return {};
  const std::string unit = service_unit_in(read_proc(pid, "cgroup"));
  return {unit.empty() ? Filtered::unknown : memfd_under_unit(properties_of(unit)), unit};
}

}  // namespace leasewatch
