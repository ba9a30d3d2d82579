#include <fmt/core.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include <array>

#include "agent/attach/jvm_target.h"
#include "agent/commands/report_source.h"
#include "agent/commands/shim_path.h"
#include "agent/tables/pod_labels.h"
#include "agent/util/proc.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr ino_t kHostPidNamespace = 0xEFFFFFFC;  // PROC_PID_INIT_INO

// What fails leaves leases unseen. What is off leaves only part of the picture.
enum Verdict : uint8_t { kOk, kOff, kFails };

class Checkup {
 public:
  void say(Verdict verdict, std::string_view topic, std::string_view text) {
    constexpr std::array kWords{"ok", "off", "FAIL"};
    write_all(STDOUT_FILENO, fmt::format("{:<5} {:<10} {}\n", kWords[verdict], topic, text));
    failed_ = failed_ || verdict == kFails;
  }

  // Says what the probe returns, or what it throws.
  bool probe(Verdict on_error, std::string_view topic, const std::function<std::string()>& run) {
    try {
      say(kOk, topic, run());
      return true;
    } catch (const Error& error) {
      if (error.exit_code() == kExitUsage) throw;
      say(on_error, topic, error.what());
      return false;
    }
  }

  bool failed() const { return failed_; }

 private:
  bool failed_ = false;
};

bool has_capability(int capability) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
}

void check_machine(Checkup& checkup, const DoctorOptions& options) {
  checkup.probe(kFails, "shim", [] { return printable(shim_path()); });
  utsname system{};
  uname(&system);
  checkup.probe(kFails, "kernel", [&] {
    const Discovery possible(Scope{});
    return "Linux " + printable(system.release);
  });
  checkup.probe(kOff, "bpf", [] {
    const Tracer tracer(true);
    return "the programs load, so reports have the kernel's evidence";
  });
  checkup.probe(kOff, "users", [] {
    if (!has_capability(CAP_SYS_PTRACE) || !(has_capability(CAP_DAC_READ_SEARCH) || has_capability(CAP_DAC_OVERRIDE)))
      throw Error("other users' processes are hidden; it takes root, or CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
    return "it has the capabilities to read every user's processes";
  });
  checkup.probe(kOff, "containers", [] {
    struct stat own{};
    if (stat("/proc/self/ns/pid", &own) == 0 && own.st_ino != kHostPidNamespace)
      throw Error("only this PID namespace is seen; for the whole machine, use hostPID: true or --pid=host");
    return "this is the host's PID namespace, so every container is in sight";
  });
  checkup.probe(kOff, "agent", [&] {
    const Report report = ReportSource({.agent = options.agent}).fetch();
    const std::string state = fmt::format("{} watches {} process{}", printable(options.agent.address), report.processes,
                                          report.processes == 1 ? "" : "es");
    if (report.kernel_reason.empty()) return state;
    throw Error(fmt::format("{}, without the kernel's evidence: {}", state, printable(report.kernel_reason)));
  });
}

std::string check_loaded(int pid) {
  const std::string maps = require_proc(pid, "maps");
  const std::string environment = require_proc(pid, "environ");
  const auto has = [&](std::string_view name) { return maps.find(name) != std::string::npos; };
  if (has("/libleasewatch")) {
    const std::string disable = variable_in(environment, "LEASEWATCH_DISABLE");
    if (!disable.empty() && disable != "0") throw Error("LEASEWATCH_DISABLE turns the shim off; restart without it");
    return "the process has the shim";
  }
  if (has("/libjvm.so")) {
    check_attachable(inspect_jvm(pid));
    throw Error(fmt::format("this JVM has no shim; run `leasewatch attach {}`, or restart it with LD_PRELOAD", pid));
  }
  if (!has("/ld-")) throw Error("the process has no dynamic loader, so nothing can be preloaded into it");
  const std::string shim = has("/ld-musl-") ? "libleasewatch-musl.so" : "libleasewatch.so";
  if (variable_in(environment, "LD_PRELOAD").find("libleasewatch") == std::string::npos)
    throw Error(fmt::format("the process has no shim; restart it with the path of {} in LD_PRELOAD", shim));
  throw Error(
      fmt::format("LD_PRELOAD names the shim, but it is not loaded; the path must lead to {} in the process's "
                  "own file system, and the program must have no setuid bit or file capability",
                  shim));
}

void check_process(Checkup& checkup, int pid, const std::string& container_logs) {
  Report report;
  const auto read = [&] {
    report = ReportSource({.monitor = {.kernel = false}, .scope = {.pids = {pid}}}).fetch();
    return fmt::format("{} can be read", pid);
  };
  if (!checkup.probe(kFails, "process", read)) return;
  // A table shows that the shim is there, whatever its file is called.
  if (report.processes == 0 && !checkup.probe(kFails, "loaded", [&] { return check_loaded(pid); })) return;

  uint64_t leases = 0;
  for (const RouteReport& route : report.routes) leases += route.leases;
  if (!report.routes.empty()) {
    checkup.say(kOk, "leases",
                fmt::format("{} on {}", counted(leases, "lease"), counted(report.routes.size(), "route")));
  } else if (report.unseen.empty()) {
    checkup.say(kOff, "leases", "none so far; a pool shows at its first use, if its client is supported");
  }
  for (const Unseen& unseen : report.unseen) checkup.say(kFails, "unseen", unseen.client + ": " + unseen.reason);

  if (const std::optional<PodContainer> container = pod_container_of(pid)) {
    checkup.probe(kOff, "pod", [&] {
      auto labels = pod_labels(*container, container_logs);
      if (!labels.empty()) return fmt::format("{}/{} {}", labels["namespace"], labels["pod"], labels["container"]);
      throw Error(fmt::format("no link in {} names its container; mount the node's {} there", printable(container_logs),
                              kContainerLogs));
    });
  }
}

}  // namespace

int doctor_command(const DoctorOptions& options) {
  Checkup checkup;
  check_machine(checkup, options);
  if (options.pid) check_process(checkup, *options.pid, options.container_logs);
  return checkup.failed() ? kExitFailure : 0;
}

}  // namespace leasewatch
