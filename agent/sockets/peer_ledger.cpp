#include "agent/sockets/peer_ledger.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "agent/sockets/socket_counts.h"

namespace leasewatch {
namespace {

constexpr Millis kPoolNamesWithinMs = 3000;

auto address_of(const socket_address& peer, uint16_t port) { return std::pair(std::to_array(peer.words), ntohs(port)); }

std::string name_of(const std::array<uint32_t, 4>& words, uint16_t port) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (words[0] == 0 && words[1] == 0 && words[2] == htonl(0xffff))
    return fmt::format("{}:{}", inet_ntop(AF_INET, &words[3], text.data(), text.size()), port);
  return fmt::format("[{}]:{}", inet_ntop(AF_INET6, words.data(), text.data(), text.size()), port);
}

bool awaits_the_process(const socket_state& socket) {
  // Once both sides have closed, the peer's FIN counts as a byte.
  const bool fin_counts =
      socket.tcp_state == TCP_CLOSE || socket.tcp_state == TCP_LAST_ACK || socket.tcp_state == TCP_CLOSING;
  return socket.tcp_state == TCP_CLOSE_WAIT || socket.unread_bytes > (fin_counts ? 1U : 0U);
}

// A route is named by its host, which the agent does not resolve, so only its port can be compared with a peer's.
struct RoutePorts {
  std::set<uint16_t> all;
  std::set<uint16_t> with_unknown_sockets;

  RoutePorts(const Process& process, const SocketLedger& pools) {
    for (const Pool& pool : process.pools) {
      for (const Route& route : pool.routes) add(route.name, pools.names_sockets(process, route));
    }
  }

  void add(std::string_view route, bool names_sockets) {
    for (size_t colon = route.find(':'); colon != std::string_view::npos; colon = route.find(':', colon + 1)) {
      uint16_t port = 0;
      if (std::from_chars(route.begin() + colon + 1, route.end(), port).ec != std::errc{}) continue;
      all.insert(port);
      if (!names_sockets) with_unknown_sockets.insert(port);
    }
  }
};

}  // namespace

void PeerLedger::record(const socket_event& event, const SocketLedger& pools, Millis now) {
  Book& book = books_[address_of(event.peer, event.peer_port)];
  book.active_ms = now;
  book.pooled = book.pooled || pools.pool_owns(event.before.cookie);
  count_event(book.new_counts, event);
}

void PeerLedger::record(const std::vector<listed_socket>& listing, const SocketLedger& pools, Millis now) {
  // What is accepted after listen(fd, 0) inherits no backlog to be known by.
  std::set<uint16_t> listening;
  for (const listed_socket& listed : listing) {
    if (listed.state.tcp_state == TCP_LISTEN && listed.has_backlog == 0) listening.insert(listed.local_port);
  }
  for (auto& [address, book] : books_) book.open = 0;
  const auto earlier = std::exchange(sockets_, {});
  for (const listed_socket& listed : listing) {
    if (listed.peer_port == 0 || listed.has_backlog != 0 || listening.contains(listed.local_port)) continue;
    const auto known = earlier.find(listed.inode);
    const auto [entry, is_new] =
        sockets_.try_emplace(listed.inode, known != earlier.end() ? known->second : Socket{.first_seen_ms = now});
    if (!is_new) continue;  // a second descriptor of the same socket
    Socket& socket = entry->second;
    socket.peer = address_of(listed.peer, listed.peer_port);
    socket.state = listed.state;
    if (std::exchange(socket.read_position, listed.read_position) != listed.read_position ||
        !awaits_the_process(socket.state))
      socket.stalled_since_ms.reset();

    Book& book = books_[socket.peer];
    ++book.open;
    book.active_ms = now;
    book.pooled = book.pooled || pools.pool_owns(listed.state.cookie);
    book.unclaimed = book.unclaimed || now - socket.first_seen_ms >= kPoolNamesWithinMs;
  }
  for (auto& [inode, socket] : sockets_) {
    if (socket.stalled_since_ms || !awaits_the_process(socket.state)) continue;
    socket.stalled_since_ms = now;
    socket.open_beside = books_[socket.peer].open;
  }
  listed_ms_ = now;
}

void PeerLedger::fold_quiet_peers(const std::map<Address, Peer>& shown) {
  std::vector<std::pair<Millis, Address>> quiet;
  for (const auto& [address, book] : books_) {
    if (book.open == 0) quiet.emplace_back(book.active_ms, address);
  }
  if (quiet.size() <= kMostQuietPeers) return;
  std::ranges::sort(quiet);
  quiet.resize(quiet.size() - kMostQuietPeers);
  for (const auto& [active_ms, address] : quiet) {
    if (shown.contains(address)) (folded_ ? *folded_ : folded_.emplace()) += books_[address].counts;
    books_.erase(address);
  }
}

void PeerLedger::annotate(Process& process, const SocketLedger& pools) {
  std::optional<RoutePorts> ports;
  std::map<Address, Peer> shown;
  for (auto& [address, book] : books_) {
    if (book.pooled) continue;
    if (!ports) ports.emplace(process, pools);
    const uint16_t port = address.second;
    if (ports->with_unknown_sockets.contains(port) || (ports->all.contains(port) && !book.unclaimed)) continue;
    book.counts += book.new_counts;
    shown[address] = {
        .name = name_of(address.first, port), .counts = book.counts, .new_counts = std::exchange(book.new_counts, {})};
  }
  for (const auto& [inode, socket] : sockets_) {
    const auto found = shown.find(socket.peer);
    if (found == shown.end()) continue;
    Peer& peer = found->second;
    const std::string_view state = state_name(socket.state.tcp_state);
    ++peer.open[state];
    peer.unread_bytes += socket.state.unread_bytes;
    if (!socket.stalled_since_ms) continue;
    peer.stalled.push_back({.state = state,
                            .unread_bytes = socket.state.unread_bytes,
                            .stalled_ms = listed_ms_ - *socket.stalled_since_ms,
                            .age_ms = listed_ms_ - socket.first_seen_ms,
                            .open_beside = socket.open_beside});
  }
  process.peers.clear();
  if (folded_) process.peers.push_back({.name = std::string(kOtherPeers), .counts = *folded_});
  fold_quiet_peers(shown);
  for (auto& [address, peer] : shown) process.peers.push_back(std::move(peer));
}

}  // namespace leasewatch
