#include "agent/commands/jvm_session.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/attach/hotspot_attach.h"
#include "agent/commands/shim_path.h"
#include "shim/jvm/protocol.h"

namespace leasewatch {

JvmSession::JvmSession(int pid, const MonitorOptions& options)
    : jvm_(inspect_jvm(pid)), source_{.monitor = options, .scope = {.pids = {pid}}} {}

Report JvmSession::report() const { return ReportSource(source_).fetch(); }

bool JvmSession::is_watched() const {
  return jvm_.has_shim &&
         std::ranges::none_of(report().unseen, [](const auto& unseen) { return unseen.client == jvm::kAfterTheLook; });
}

std::string JvmSession::ask(std::string_view request, std::string_view notice) const {
  check_attachable(jvm_);
  std::string shim = shim_path();
  if (jvm_.musl) shim.insert(shim.rfind(".so"), "-musl");
  tell_user(notice);
  return ask_shim(jvm_, shim, request);
}

void JvmSession::print_report() const {
  write_all(STDOUT_FILENO, to_text(report_lines(report(), {}), terminal_on(STDOUT_FILENO)));
}

void tell_user(std::string_view line) { write_all(STDERR_FILENO, fmt::format("leasewatch: {}\n", line)); }

}  // namespace leasewatch
