#pragma once

#include "agent/diagnose/diagnose.h"

namespace leasewatch {

// The metrics of sockets that no known pool owns, by service and peer. Counters outlive the processes that fed them.
class PeerSeries {
 public:
  // Any other peer is summed up as "other", unless its sockets are stalled.
  static constexpr size_t kPeersPerService = 20;
  static constexpr size_t kMostPeers = 1000;
  // Addresses come and go, so one with no socket and no connect soon makes room.
  static constexpr Millis kKeepQuietMs = 600'000;

  // Call it once for every snapshot.
  void count(const Process& process, Millis now);

  // In Prometheus's text format.
  std::string to_metrics(const std::vector<const Process*>& live, const Settings& settings, Millis now);

 private:
  using Labels = std::map<std::string, std::string>;

  struct Gauges {
    std::map<std::string_view, uint64_t> open{{"ESTABLISHED", 0}, {"CLOSE_WAIT", 0}};
    uint64_t stalled = 0;
    uint64_t unread_bytes = 0;
  };

  struct Series {
    SocketCounts counts;
    Gauges gauges;
    Millis fed_ms = 0;
  };

  Series& series_for(const Process& process, const Peer& peer, bool troubled, Millis now);
  void expire(Millis now);

  std::map<Labels, Series> series_;
  std::map<Labels, size_t> peers_per_service_;
};

}  // namespace leasewatch
