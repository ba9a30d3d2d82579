#pragma once

// What only the kernel knows of sockets.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "shim/table/vocabulary.h"

namespace leasewatch {

struct SocketFacts {
  std::string_view state;  // as ss(8) and netstat(8) users know it: "ESTABLISHED", "CLOSE_WAIT"
  uint32_t unread_bytes = 0;
  uint32_t retransmits = 0;
  bool closed = false;  // the client has since closed it, and these were its last facts
};

enum class ConnectResult : uint8_t { ok, refused, timeout, canceled, error, size };
enum class ClosedBy : uint8_t { client, peer, reset, timeout, size };

inline constexpr std::array<uint32_t, 11> kConnectBoundsUs{250,     1'000,   5'000,     10'000,    25'000,    50'000,
                                                           100'000, 250'000, 1'000'000, 3'000'000, 10'000'000};

struct SocketCounts {
  PerEnum<ConnectResult, uint64_t> connects{};
  PerEnum<ClosedBy, uint64_t> closes{};
  uint64_t retransmits = 0;
  std::array<uint64_t, kConnectBoundsUs.size() + 1> connect_times{};
  uint64_t connect_us = 0;
  Millis peer_idle_limit_ms = 0;  // the median silence before the peer's latest closes

  bool operator==(const SocketCounts&) const = default;

  // The idle limit is no count, and stays as it is.
  SocketCounts& operator+=(const SocketCounts& more) {
    const auto add = [](auto& totals, const auto& parts) {
      for (size_t index = 0; index < totals.size(); ++index) totals[index] += parts[index];
    };
    add(connects, more.connects);
    add(closes, more.closes);
    add(connect_times, more.connect_times);
    retransmits += more.retransmits;
    connect_us += more.connect_us;
    return *this;
  }
};

// An open socket that has unread data or is in CLOSE_WAIT, and from which nothing has been read since.
struct StalledSocket {
  std::string_view state;
  uint32_t unread_bytes = 0;
  Millis stalled_ms = 0;
  Millis age_ms = 0;         // since it was first seen
  uint32_t open_beside = 0;  // how many sockets to the peer were open when it stalled
};

// A process's outgoing sockets to one address and port, leaving out those that a known pool owns.
struct Peer {
  std::string name;                           // "10.0.0.7:443" or "[::1]:80"; kOtherPeers for those that were folded
  std::map<std::string_view, uint32_t> open;  // by state
  uint64_t unread_bytes = 0;
  std::vector<StalledSocket> stalled;
  SocketCounts counts;
  SocketCounts new_counts;  // the part of those that no earlier snapshot had
};
inline constexpr std::string_view kOtherPeers = "other";

}  // namespace leasewatch
