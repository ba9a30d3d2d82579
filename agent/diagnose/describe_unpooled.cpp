#include <algorithm>

#include "agent/diagnose/unclosed_sockets.h"

namespace leasewatch {
namespace {

template <class Enum>
void add_counts(Tally& tally, const Names<Enum>& names, const PerEnum<Enum, uint64_t>& counts) {
  for (size_t index = 0; index < names.size(); ++index)
    tally[std::string(names[index])] += static_cast<int64_t>(counts[index]);
}

void add_peer(PeerReport& row, const Peer& peer, const Settings& settings) {
  for (const auto& [state, count] : peer.open) row.sockets[std::string(state)] += count;
  row.unread_bytes += peer.unread_bytes;
  row.stalled += long_stalled(peer, settings);
  add_counts(row.connects, kConnectResultNames, peer.counts.connects);
  add_counts(row.closes, kClosedByNames, peer.counts.closes);
  row.retransmits += peer.counts.retransmits;
}

}  // namespace

uint64_t long_stalled(const Peer& peer, const Settings& settings) {
  return static_cast<uint64_t>(std::ranges::count_if(
      peer.stalled, [&](const StalledSocket& socket) { return socket.stalled_ms >= settings.abandoned_after_ms; }));
}

std::optional<UnpooledSockets> describe_unpooled(const Process& process, const Settings& settings) {
  if (!process.kernel_only && process.peers.empty()) return std::nullopt;
  using Rank = std::tuple<uint64_t, bool, uint64_t>;
  std::multimap<Rank, const Peer*, std::greater<>> ranked;
  for (const Peer& peer : process.peers)
    ranked.emplace(Rank{long_stalled(peer, settings), !peer.open.empty(), peer.counts.connects[ConnectResult::ok]},
                   &peer);

  UnpooledSockets sockets{.pid = process.pid,
                          .service = process.service,
                          .labels = process.labels,
                          .kernel_only = process.kernel_only,
                          .exited = process.exited};
  PeerReport others;
  for (const auto& [rank, peer] : ranked) {
    const bool named = sockets.peers.size() < kMostPeersListed && peer->name != kOtherPeers;
    PeerReport& row = named ? sockets.peers.emplace_back() : others;
    row.peer = named ? std::string_view(peer->name) : kOtherPeers;
    add_peer(row, *peer, settings);
  }
  if (!others.peer.empty()) sockets.peers.push_back(std::move(others));
  return sockets;
}

}  // namespace leasewatch
