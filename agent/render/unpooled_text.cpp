#include <fmt/core.h>

#include "agent/render/text_parts.h"
#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr size_t kProcessesShown = 10;
constexpr size_t kPeersShown = 5;

bool has_stalled(const UnpooledSockets& process) {
  return std::ranges::any_of(process.peers, [](const PeerReport& peer) { return peer.stalled != 0; });
}

Line peer_line(const PeerReport& peer, Millis threshold) {
  std::string text = peer.sockets.empty() ? "none open" : describe_counts(peer.sockets);
  if (peer.unread_bytes != 0) text += fmt::format(", {} unread", counted(peer.unread_bytes, "byte"));
  if (peer.stalled != 0) text += fmt::format(", {} stalled for {} or more", peer.stalled, format_duration(threshold));
  if (const std::string connects = describe_counts(peer.connects); !connects.empty()) text += "; connects: " + connects;
  if (const std::string closes = describe_counts(peer.closes); !closes.empty()) text += "; closed first by: " + closes;
  if (peer.retransmits != 0) text += "; " + counted(peer.retransmits, "retransmit");
  return {2, {{peer.peer, Style::strong}, {"  " + text}}};
}

Lines process_lines(const UnpooledSockets& process, Millis threshold, Detail detail) {
  const auto pod = process.labels.find("pod");
  Lines lines{{0,
               {{"sockets", Style::strong},
                {"  " + process.service, Style::strong},
                {fmt::format("    {}pid {}{}, {}", pod != process.labels.end() ? "pod " + pod->second + ", " : "",
                             process.pid, process.exited ? " (exited; as last seen)" : "",
                             process.kernel_only ? "from the kernel alone" : "not tied to any of its pools"),
                 Style::faint}}}};
  const size_t shown = detail.all_routes ? process.peers.size() : std::min(process.peers.size(), kPeersShown);
  for (size_t index = 0; index < shown; ++index) lines.push_back(peer_line(process.peers[index], threshold));
  if (shown < process.peers.size())
    lines.push_back({2, {{"and " + counted(process.peers.size() - shown, "more peer"), Style::faint}}});
  if (process.peers.empty()) lines.push_back({2, {{"No outgoing connection has been seen."}}});
  return lines;
}

}  // namespace

Lines unpooled_lines(const Report& report, Detail detail) {
  std::vector<const UnpooledSockets*> processes;
  for (const UnpooledSockets& process : report.unpooled) {
    if (detail.all_routes || process.kernel_only || has_stalled(process)) processes.push_back(&process);
  }
  std::ranges::stable_partition(processes, [](const UnpooledSockets* process) { return has_stalled(*process); });
  const size_t shown = detail.all_routes ? processes.size() : std::min(processes.size(), kProcessesShown);
  Lines lines;
  for (size_t index = 0; index < shown; ++index)
    append(lines, process_lines(*processes[index], report.abandoned_after_ms, detail));
  if (shown < processes.size())
    lines.push_back({0, {{fmt::format("and the sockets of {} more", processes.size() - shown), Style::faint}}});
  return lines;
}

}  // namespace leasewatch
