#include "agent/diagnose/unclosed_sockets.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr size_t kFewestSockets = 10;
// One or two more are within what a bounded pool's ordinary traffic adds.
constexpr int64_t kLeastGrowth = 3;
constexpr Millis kGrowthEndsAfterMs = 600'000;
constexpr Millis kGrowthEndsAfterGaps = 3;

constexpr std::string_view kAdvice =
    "A restart frees the sockets for a time.\nFix: find the code that calls this address, and make it read or close "
    "every response, on error paths too. In Go, put `defer resp.Body.Close()` after the error check. In Node, call "
    "`res.resume()` or `res.destroy()` on a response that is not read, and `await res.body.cancel()` after fetch.";

// A bounded pool's idle sockets also stall one after another, as the peer closes them. But a pool uses what it has
// before it opens more, so growth counts only sockets that were opened beside long-stalled ones and added to the total.
int64_t growth_of(const Peer& peer, const std::vector<StalledSocket>& stalled, Millis threshold) {
  const Millis late_ms = std::ranges::max(stalled, {}, &StalledSocket::stalled_ms).stalled_ms - threshold;
  int64_t opened_late = 0;
  int64_t open_before = 0;
  for (const StalledSocket& socket : stalled) {
    if (socket.age_ms < late_ms) ++opened_late;
    if (socket.stalled_ms >= late_ms) open_before = std::max<int64_t>(open_before, socket.open_beside);
  }
  int64_t open_now = 0;
  for (const auto& [state, count] : peer.open) open_now += count;
  return std::min(opened_late, open_now - open_before);
}

std::string describe_states(const Tally& states, uint64_t unread_bytes) {
  std::vector<std::string> parts;
  for (const auto& [state, count] : states) parts.push_back(fmt::format("{} {}", count, state));
  return listed(parts) + (unread_bytes != 0 ? ", with " + counted(unread_bytes, "unread byte") : "");
}

std::optional<Finding> examine(const Process& process, const Peer& peer, Millis threshold) {
  std::vector<StalledSocket> stalled;
  std::ranges::copy_if(peer.stalled, std::back_inserter(stalled),
                       [&](const StalledSocket& socket) { return socket.stalled_ms >= threshold; });
  if (stalled.size() < kFewestSockets) return std::nullopt;
  const int64_t growth = growth_of(peer, stalled, threshold);
  const auto [newest, oldest] = std::ranges::minmax(stalled, {}, &StalledSocket::stalled_ms);
  if (growth < kLeastGrowth) return std::nullopt;
  const Millis usual_gap_ms = (oldest.stalled_ms - newest.stalled_ms) / growth;
  if (newest.stalled_ms - threshold > std::max(kGrowthEndsAfterMs, kGrowthEndsAfterGaps * usual_gap_ms))
    return std::nullopt;

  Tally states;
  uint64_t unread_bytes = 0;
  for (const StalledSocket& socket : stalled) {
    ++states[std::string(socket.state)];
    unread_bytes += socket.unread_bytes;
  }
  return Finding{
      .kind = Kind::unclosed_sockets,
      .count = stalled.size(),
      .pid = process.pid,
      .service = process.service,
      .labels = process.labels,
      .route = peer.name,
      .evidence = {{"sockets", states},
                   {"unread_bytes", static_cast<int64_t>(unread_bytes)},
                   {"oldest_ms", oldest.stalled_ms},
                   {"growth", growth}},
      .certainty = Certainty::suspected,
      .headline = fmt::format("{} neither read nor closed, and their number grows", counted(stalled.size(), "socket")),
      .summary = fmt::format(
          "{} to {} have had unread data or been in CLOSE_WAIT for {} or more, the oldest for at least {} ({}). "
          "At least {} of them were opened while older ones already lay unused. This comes from the kernel alone, so "
          "no lease, "
          "limit or line is known.",
          counted(stalled.size(), "socket"), peer.name, format_duration(threshold), format_duration(oldest.stalled_ms),
          describe_states(states, unread_bytes), growth),
      .advice = std::string(kAdvice)};
}

}  // namespace

void find_unclosed_sockets(const Process& process, const Settings& settings, std::vector<Finding>& findings) {
  size_t found = 0;
  for (const Peer& peer : process.peers) {
    if (std::optional<Finding> finding = examine(process, peer, settings.abandoned_after_ms)) {
      findings.push_back(std::move(*finding));
      if (++found == kMostPeersListed) return;
    }
  }
}

}  // namespace leasewatch
