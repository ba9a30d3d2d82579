#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include <algorithm>
#include <filesystem>

#include "agent/commands/doctor_checkup.h"
#include "agent/commands/report_source.h"
#include "agent/commands/shim_path.h"
#include "agent/tables/table_search.h"
#include "agent/util/text.h"

namespace leasewatch::doctor {
namespace {

constexpr ino_t kHostPidNamespace = 0xEFFFFFFC;  // PROC_PID_INIT_INO

bool has_capability(int capability) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
}

// Capabilities are not enough where a security module confines the agent, and then not even the first process shows.
void check_policy(Checkup& checkup) {
  std::string label = read_proc(getpid(), "attr/current");
  label.resize(std::min(label.find_first_of(std::string_view("\n\0", 2)), label.size()));
  const bool app_armor = label.ends_with(" (enforce)");
  const bool selinux = label.find("_t:") != std::string::npos;
  if ((!app_armor && !selinux) || may_search(1)) return;
  checkup.say(kFails, "policy",
              fmt::format("{} hides other processes from {}; run the agent {}", app_armor ? "AppArmor" : "SELinux",
                          printable(label),
                          app_armor ? "with appArmorProfile: {type: Unconfined}, or --security-opt apparmor=unconfined"
                                    : "with seLinuxOptions: {type: spc_t}, or --security-opt label=disable"));
}

// Their processes run on another kernel, and the host sees only the runtime's own.
void check_sandboxes(Checkup& checkup) {
  const std::map<std::string, std::string> runtimes{{"runsc-sandbox", "gVisor"},
                                                    {"containerd-shim-kata-v2", "Kata Containers"}};
  std::set<std::string> found;
  for (const int pid : all_processes()) {
    const std::string arguments = read_proc(pid, "cmdline");
    const auto runtime = runtimes.find(std::filesystem::path(arguments.substr(0, arguments.find('\0'))).filename());
    if (runtime != runtimes.end()) found.insert(runtime->second);
  }
  if (found.empty()) return;
  checkup.say(kOff, "sandboxes",
              fmt::format("pods under {} have a kernel of their own, and no agent on this machine sees into them; to "
                          "watch one, give it the default runtime class",
                          listed({found.begin(), found.end()})));
}

void check_agent(Checkup& checkup, const AgentAccess& agent) {
  Report report;
  try {
    report = ReportSource({.agent = agent}).fetch();
  } catch (const Error& error) {
    if (error.exit_code() == kExitUsage) throw;
    checkup.say(kOff, "agent", error.what());
    return;
  }
  std::string state = fmt::format("{} watches {} process{}", printable(agent.address), report.processes,
                                  report.processes == 1 ? "" : "es");
  if (!report.kernel_reason.empty()) state += ", without the kernel's evidence: " + printable(report.kernel_reason);
  std::map<std::string, uint64_t> unseen;
  for (const Unseen& one : report.unseen) {
    if (one.client == kEveryPool) ++unseen[one.reason];
  }
  for (const auto& [reason, count] : unseen)
    state += fmt::format("; it sees no lease in {} of them: {}", count, printable(reason));
  const Verdict otherwise = report.kernel_reason.empty() ? kOk : kOff;
  checkup.say(unseen.empty() ? otherwise : kFails, "agent", state);
}

}  // namespace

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
  const bool has_capabilities = checkup.probe(kOff, "users", [] {
    if (!has_capability(CAP_SYS_PTRACE) || !(has_capability(CAP_DAC_READ_SEARCH) || has_capability(CAP_DAC_OVERRIDE)))
      throw Error("other users' processes are hidden; it takes root, or CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
    return "it has the capabilities to read every user's processes";
  });
  if (has_capabilities) check_policy(checkup);
  checkup.probe(kOff, "containers", [] {
    struct stat own{};
    if (stat("/proc/self/ns/pid", &own) == 0 && own.st_ino != kHostPidNamespace)
      throw Error("only this PID namespace is seen; for the whole machine, use hostPID: true or --pid=host");
    return "this is the host's PID namespace, so every container is in sight";
  });
  check_sandboxes(checkup);
  check_agent(checkup, options.agent);
}

}  // namespace leasewatch::doctor
