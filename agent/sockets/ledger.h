#pragma once

#include <unordered_map>

#include "agent/snapshot/snapshot.h"
#include "bpf/sockets.h"

namespace leasewatch {

// Joins the kernel's sockets to routes and leases, by cookie.
class SocketLedger {
 public:
  // Learns which of the process's routes each socket belongs to, and forgets the routes that have gone.
  void learn(const Process& process, Millis now);

  // Take the events before reading the tables. One for a socket that no table names is tried once more, next time.
  void record(const std::vector<socket_event>& events);
  void record(const std::vector<listed_socket>& open_sockets);

  void annotate(Process& process) const;

  bool pool_owns(uint64_t cookie) const { return sockets_.contains(cookie); }
  // Not every adapter can say which sockets are its pool's.
  bool names_sockets(const Process& process, const Route& route) const {
    return routes_.contains({process.key, route.id});
  }

  void forget_process(uint64_t key);
  // Drops the sockets that their tables have long stopped naming.
  void expire(Millis now);

 private:
  using RouteId = decltype(Route::id);

  struct Socket {
    uint64_t process = 0;
    RouteId route = 0;
    Millis named_ms = 0;
    uint32_t connect_timeout_ms = kTimeoutUnknown;
    std::optional<SocketFacts> facts;
  };

  struct RouteBook {
    SocketCounts counts;
    std::vector<Millis> silences;  // before the peer's latest closes
    uint32_t reads_missed = 0;
  };

  bool apply(const socket_event& event);
  std::optional<SocketFacts> facts_of(uint64_t cookie, uint64_t process) const;

  std::unordered_map<uint64_t, Socket> sockets_;
  std::map<std::pair<uint64_t, RouteId>, RouteBook> routes_;
  std::vector<socket_event> unclaimed_;
  Millis next_expiry_ms_ = 0;
};

}  // namespace leasewatch
