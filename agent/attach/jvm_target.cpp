#include "agent/attach/jvm_target.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "agent/attach/perf_data.h"
#include "agent/symbols/process_files.h"
#include "agent/util/proc.h"
#include "agent/util/syscall_filter.h"

namespace leasewatch {
namespace {

constexpr size_t kLargestPerfData = size_t{4} << 20;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

void read_status(JvmTarget& jvm) {
  const std::string status = require_proc(jvm.pid, "status");
  // The second id is the effective one.
  jvm.uid = static_cast<uid_t>(status_numbers(status, "Uid").at(1));
  jvm.gid = static_cast<gid_t>(status_numbers(status, "Gid").at(1));
  jvm.stopped = contains(status, "\nState:\tT") || contains(status, "\nState:\tt");
  jvm.catches_sigquit = (status_numbers(status, "SigCgt", 16).at(0) >> (SIGQUIT - 1) & 1) != 0;
  if (const auto ids = status_numbers(status, "NSpid"); !ids.empty()) jvm.own_pid = static_cast<int>(ids.back());
}

std::string read_options(int pid) {
  std::string options = require_proc(pid, "cmdline");
  const std::string environment = require_proc(pid, "environ");
  for (const std::string_view name : {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"})
    options += ' ' + variable_in(environment, name);
  std::ranges::replace(options, '\0', ' ');
  return options;
}

std::string mapped_shim(std::string_view maps) {
  const size_t name = maps.find("/libleasewatch");
  if (name == std::string_view::npos) return {};
  const size_t start = maps.find('/', maps.rfind('\n', name) + 1);
  const std::string_view path = maps.substr(start, maps.find('\n', name) - start);
  return std::string(path.ends_with(" (deleted)") ? "" : path);
}

// The JVM's own word on whether it takes an attach, from the counters that it keeps under /tmp.
std::optional<bool> says_attach_is_enabled(const JvmTarget& jvm) {
  namespace fs = std::filesystem;
  const Fd temporary = open_in_root(jvm, "/tmp", O_PATH | O_DIRECTORY);
  const std::string maps = require_proc(jvm.pid, "maps");
  const std::optional<Credentials> who = credentials_of(jvm.pid);
  if (!who) return std::nullopt;
  std::error_code error;
  for (fs::directory_iterator entry(path_of(temporary), error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with("hsperfdata_")) continue;
    const std::string path = fmt::format("/tmp/{}/{}", name, jvm.own_pid);
    // Only a file that the process has mapped is its own, and not one left by an earlier process with its pid.
    if (!contains(maps, path + '\n')) continue;
    const Fd file = open_as(*who, jvm.root, path);
    const std::string capabilities =
        perf_string(read_all(file.get(), kLargestPerfData).value_or(""), "sun.rt.jvmCapabilities");
    if (!capabilities.empty()) return capabilities.front() == '1';
  }
  return std::nullopt;
}

}  // namespace

Fd open_in_root(const JvmTarget& jvm, const std::string& path, int flags) {
  open_how how{.flags = static_cast<uint64_t>(flags | O_CLOEXEC), .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  return Fd(static_cast<int>(syscall(SYS_openat2, jvm.root.get(), path.c_str(), &how, sizeof how)));
}

JvmTarget inspect_jvm(int pid) {
  JvmTarget jvm{.pid = pid, .own_pid = pid, .pidfd = open_pidfd(pid)};
  if (!jvm.pidfd) throw system_error(fmt::format("cannot attach to process {}", pid));
  const std::string maps = require_proc(pid, "maps");
  if (!contains(maps, "/libjvm.so"))
    throw Error(fmt::format("process {} is not a JVM; restart it with LD_PRELOAD to watch it", pid));
  if (contains(maps, "/libj9vm"))
    throw Error(fmt::format("process {} is OpenJ9, and leasewatch attaches only to HotSpot", pid));
  jvm.musl = contains(maps, "/ld-musl-");
  jvm.has_shim = contains(maps, "/libleasewatch");
  jvm.shim_path = mapped_shim(maps);
  jvm.options = read_options(pid);
  jvm.root = root_of(pid);
  read_status(jvm);
  if (!jvm.root || has_exited(jvm.pidfd)) throw Error(fmt::format("process {} has exited", pid));
  return jvm;
}

void check_attachable(const JvmTarget& jvm) {
  const auto refuse = [&](std::string_view why) {
    throw Error(fmt::format("not attaching to process {}: {}", jvm.pid, why));
  };
  if (!jvm.catches_sigquit)
    refuse("it does not handle SIGQUIT (it runs with -Xrs, or is still starting), so the signal would kill it");
  if (jvm.stopped) refuse("it is stopped");
  if (!open_in_root(jvm, "/", O_PATH) && (errno == ENOSYS || errno == EPERM))
    refuse("that takes openat2, which needs Linux 5.6 and a seccomp profile that allows it");
  if (const MemfdVerdict filter = memfd_verdict_of(jvm.pid); !jvm.has_shim && filter.verdict == Filtered::killed) {
    refuse(
        fmt::format("its seccomp filter would kill it when the shim calls memfd_create; add "
                    "SystemCallFilter=memfd_create to {} and restart it",
                    filter.unit));
  }
  const std::string remedy = jvm.has_shim ? "" : "; restart it with LD_PRELOAD";
  if (contains(jvm.options, "-XX:-EnableDynamicAgentLoading"))
    refuse("it runs with -XX:-EnableDynamicAgentLoading" + remedy);

  const std::optional<bool> enabled = says_attach_is_enabled(jvm);
  if (!enabled.value_or(!contains(jvm.options, "-XX:+DisableAttachMechanism"))) {
    refuse("attach is disabled in it (-XX:+DisableAttachMechanism)" + remedy);
  }
  const bool options_in_files =
      contains(jvm.options, " @") || contains(jvm.options, "-XX:Flags=") || contains(jvm.options, "-XX:VMOptionsFile=");
  if (!enabled && options_in_files) {
    refuse(
        "it keeps no counters under /tmp and takes options from a file, so there is no telling whether attach is "
        "disabled");
  }
}

}  // namespace leasewatch
