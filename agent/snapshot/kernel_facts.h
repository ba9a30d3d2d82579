#pragma once

// What only the kernel knows of a route's sockets.

#include <string_view>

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
};

}  // namespace leasewatch
