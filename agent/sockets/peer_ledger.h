#pragma once

#include <set>

#include "agent/sockets/ledger.h"

namespace leasewatch {

// One process's outgoing sockets, by peer. Events give the counts, and listings give the sockets that are open.
class PeerLedger {
 public:
  // Past this many peers with no open socket, the counts of the longest quiet are folded into one sum.
  static constexpr size_t kMostQuietPeers = 256;

  void record(const socket_event& event, const SocketLedger& pools, Millis now);
  void record(const std::vector<listed_socket>& listing, const SocketLedger& pools, Millis now);

  // Sets `process.peers` to the peers that none of its pools talks to.
  void annotate(Process& process, const SocketLedger& pools);

 private:
  using Address = std::pair<std::array<uint32_t, 4>, uint16_t>;

  struct Book {
    SocketCounts counts;
    SocketCounts new_counts;
    Millis active_ms = 0;
    uint32_t open = 0;
    bool pooled = false;     // a pool has named one of its sockets
    bool unclaimed = false;  // one has been open for longer than a pool takes to name it
  };

  struct Socket {
    Address peer;
    socket_state state{};
    uint32_t read_position = 0;
    Millis first_seen_ms = 0;
    std::optional<Millis> stalled_since_ms;
    uint32_t open_beside = 0;
  };

  void fold_quiet_peers(const std::map<Address, Peer>& shown);

  std::map<Address, Book> books_;
  std::optional<SocketCounts> folded_;
  std::unordered_map<uint64_t, Socket> sockets_;  // by inode
  Millis listed_ms_ = 0;
};

}  // namespace leasewatch
