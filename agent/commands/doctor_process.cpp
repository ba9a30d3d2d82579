#include "agent/attach/jvm_target.h"
#include "agent/commands/doctor_checkup.h"
#include "agent/commands/report_source.h"
#include "agent/tables/pod_labels.h"
#include "agent/tables/process_identity.h"
#include "agent/util/proc.h"
#include "agent/util/syscall_filter.h"
#include "agent/util/text.h"

namespace leasewatch::doctor {
namespace {

// For a process that has no table yet, and so before the restart or the attach that would make one.
void check_seccomp(Checkup& checkup, int pid) {
  const auto [verdict, unit] = memfd_verdict_of(pid);
  const std::string fix =
      fmt::format("run `systemctl edit {}`, and add SystemCallFilter=memfd_create under [Service]", printable(unit));
  switch (verdict) {
    case Filtered::no_filter: break;
    case Filtered::allowed:
      checkup.say(kOk, "seccomp", printable(unit) + " allows memfd_create, which the shim calls");
      break;
    case Filtered::refused:
      checkup.say(kFails, "seccomp", "its filter refuses memfd_create, so the shim could record nothing; " + fix);
      break;
    case Filtered::killed:
      checkup.say(kFails, "seccomp",
                  "its filter kills it if it calls memfd_create, as the shim does; before you preload or attach, " +
                      fix + ", and restart it");
      break;
    case Filtered::unknown:
      checkup.say(
          kOff, "seccomp",
          "it has a filter whose rules cannot be read from here. The shim calls memfd_create, and a filter that kills "
          "on that call would kill the process; the default profiles of Docker and containerd allow it");
  }
}

std::string check_loaded(int pid) {
  const std::string maps = require_proc(pid, "maps");
  const std::string environment = require_proc(pid, "environ");
  const auto has = [&](std::string_view name) { return maps.find(name) != std::string::npos; };
  if (maps_shim(maps)) {
    if (is_disabled(environment)) throw Error("LEASEWATCH_DISABLE turns the shim off; restart without it");
    return "the process has the shim";
  }
  if (has("/libjvm.so")) {
    check_attachable(inspect_jvm(pid));
    throw Error(fmt::format("this JVM has no shim; run `leasewatch attach {}`, or restart it with LD_PRELOAD", pid));
  }
  if (!has("/ld-")) {
    throw Error(fmt::format(
        "the process has no dynamic loader, so the shim cannot see its leases; the agent follows its sockets {}",
        is_preloaded(environment) && !is_disabled(environment)
            ? "from the kernel alone"
            : "if LD_PRELOAD names the shim, or with --pid or --cgroup"));
  }
  const std::string shim = has("/ld-musl-") ? "libleasewatch-musl.so" : "libleasewatch.so";
  if (!is_preloaded(environment))
    throw Error(fmt::format("the process has no shim; restart it with the path of {} in LD_PRELOAD", shim));
  throw Error(
      fmt::format("LD_PRELOAD names the shim, but it is not loaded; the path must lead to {} in the process's "
                  "own file system, and the program must have no setuid bit or file capability",
                  shim));
}

}  // namespace

void check_process(Checkup& checkup, int pid, const std::string& container_logs) {
  Report report;
  const auto read = [&] {
    report = ReportSource({.monitor = {.kernel = false}, .scope = {.pids = {pid}}}).fetch();
    return fmt::format("{} can be read", pid);
  };
  if (!checkup.probe(kFails, "process", read)) return;
  if (report.processes == 0) check_seccomp(checkup, pid);
  // A table shows that the shim is there, whatever its file is called.
  if (report.processes == 0 && !checkup.probe(kFails, "loaded", [&] { return check_loaded(pid); })) return;

  uint64_t leases = 0;
  for (const RouteReport& route : report.routes) leases += route.leases;
  if (!report.routes.empty()) {
    checkup.say(kOk, "leases",
                fmt::format("{} on {}", counted(leases, "lease"), counted(report.routes.size(), "route")));
  } else if (report.unseen.empty()) {
    checkup.say(kOff, "leases",
                "none so far; a pool shows at its first use, if its client is supported. Until then, only its sockets "
                "are followed");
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

}  // namespace leasewatch::doctor
