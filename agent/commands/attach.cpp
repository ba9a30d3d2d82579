#include <fmt/core.h>

#include <thread>

#include "agent/attach/hotspot_attach.h"
#include "agent/commands/report_source.h"
#include "agent/commands/shim_path.h"

namespace leasewatch {
namespace {

// A few of the shim's ticks, in which it looks at what it has found.
constexpr auto kFirstLook = std::chrono::milliseconds(600);

void say(const std::string& line) { write_all(STDERR_FILENO, "leasewatch: " + line + '\n'); }

}  // namespace

int attach_command(AttachOptions options) {
  const JvmTarget jvm = inspect_jvm(options.pid);
  if (jvm.has_shim) {
    say(fmt::format("process {} has the shim already; nothing was changed", jvm.pid));
  } else {
    check_attachable(jvm);
    std::string shim = shim_path();
    if (jvm.musl) shim.insert(shim.rfind(".so"), "-musl");
    say(options.heap_scan ? "finding the pools takes one heap walk, which pauses the JVM: about 0.5 s for 40 million "
                            "objects (--no-heap-scan leaves it out)"
                          : "without a heap walk, a pool shows at its next call, and its earlier leases never do");
    load_agent(jvm, shim, options.heap_scan ? "" : "no-heap-scan");
    say(fmt::format("attached to process {}; the sites of leases from before now are unknown", jvm.pid));
    std::this_thread::sleep_for(kFirstLook);
  }
  const Report report = ReportSource({.monitor = std::move(options.monitor), .scope = {.pids = {jvm.pid}}}).fetch();
  write_all(STDOUT_FILENO, to_text(report_lines(report, {}), terminal_on(STDOUT_FILENO)));
  return 0;
}

}  // namespace leasewatch
