#include "agent/commands/attach.h"

#include <fmt/core.h>

#include "agent/commands/jvm_session.h"
#include "shim/jvm/protocol.h"

namespace leasewatch {
namespace {

constexpr std::string_view kWalkCost =
    "finding the pools takes a heap walk, which pauses the JVM for about 0.5 s per 40 million objects";
constexpr std::string_view kEditCost =
    "editing the pools' classes makes the JVM throw away its compiled code, so the service runs many times slower "
    "until it has compiled that again, which takes some seconds (--once edits nothing)";

void look_once(const JvmSession& session, int pid) {
  session.ask(jvm::kLookOnce, fmt::format("{}; a second walk follows if slots look lost", kWalkCost));
  tell_user(fmt::format("looked at process {} once; no class was edited, and the sites of leases are unknown", pid));
}

void watch(const JvmSession& session, const AttachOptions& options) {
  const std::string_view walk =
      options.heap_scan ? kWalkCost
                        : "without a heap walk, a pool shows at its next call, and its earlier leases never do";
  session.ask(options.heap_scan ? jvm::kWatch : jvm::kWatchWithoutHeapScan,
              fmt::format("{}\nleasewatch: {}", kEditCost, walk));
  tell_user(fmt::format("attached to process {}; the sites of leases from before now are unknown", options.pid));
}

}  // namespace

int attach_command(const AttachOptions& options) {
  const JvmSession session(options.pid, options.monitor);
  if (session.is_watched()) {
    tell_user(fmt::format("process {} has the shim already; nothing was changed", options.pid));
  } else if (options.once) {
    look_once(session, options.pid);
  } else {
    watch(session, options);
  }
  session.print_report();
  return 0;
}

}  // namespace leasewatch
