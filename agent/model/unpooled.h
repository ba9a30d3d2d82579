#pragma once

// Outgoing sockets that no known pool owns. The kernel alone tells of them, so no lease, limit or line is known.

#include "agent/model/finding.h"

namespace leasewatch {

struct PeerReport {
  std::string peer;  // an address and port, or "other" for the sum of those that are not listed
  Tally sockets;     // the open ones, by state
  uint64_t unread_bytes = 0;
  uint64_t stalled = 0;  // those that have had unread data, or been in CLOSE_WAIT, for the threshold
  Tally connects;        // by result
  Tally closes;          // by who closed first
  uint64_t retransmits = 0;
};

// One process's.
struct UnpooledSockets {
  int pid = 0;
  std::string service;
  std::map<std::string, std::string> labels;
  bool kernel_only = false;  // it has no lease table, so these sockets are all that is known of it
  bool exited = false;
  std::vector<PeerReport> peers;  // the most troubled first
};

}  // namespace leasewatch
