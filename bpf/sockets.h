#pragma once

// What the BPF programs tell the agent. Sockets are named by cookie alone, which is unique on a host.

#include <linux/types.h>

enum socket_event_kind {  // NOLINT(performance-enum-size): C has no say in it
  SOCKET_CONNECTED,
  SOCKET_CONNECT_FAILED,
  SOCKET_CLOSED_BY_CLIENT,
  SOCKET_CLOSED_BY_PEER,
  SOCKET_BROKEN,    // `error` says how
  SOCKET_RELEASED,  // the client let go of a socket that the peer had closed
  SOCKET_RETRANSMITTED,
};

struct socket_state {
  __u64 cookie;
  __u32 unread_bytes;
  __u16 retransmits;
  __u8 tcp_state;
};

struct socket_event {
  struct socket_state before;  // as it was up to this event
  __u32 connect_us;
  __u32 quiet_jiffies;  // since data last arrived
  __u16 error;
  __u8 kind;
};
