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
  SOCKET_OPENED,  // under `leasewatch run` alone, which learns of its descendants this way
};

struct socket_state {
  __u64 cookie;
  __u32 unread_bytes;
  __u16 retransmits;
  __u8 tcp_state;
};

// NOLINTBEGIN(*-avoid-c-arrays)

// In network byte order. An IPv4 address is mapped into IPv6, as ::ffff:10.0.0.7.
struct socket_address {
  __u32 words[4];
};

struct socket_event {
  struct socket_state before;  // as it was up to this event
  union {
    struct socket_address peer;
    char program[16];  // of SOCKET_OPENED
  };
  __u32 pid;  // in the agent's PID namespace
  __u32 connect_us;
  __u32 quiet_jiffies;  // since data last arrived
  __be16 peer_port;
  __u8 error;
  __u8 kind;
};

// NOLINTEND(*-avoid-c-arrays)

struct listed_socket {
  struct socket_state state;  // its cookie is 0 if it was opened before the process was watched, and by no pool
  __u64 inode;
  struct socket_address peer;
  __u32 read_position;  // moves whenever the process reads
  __be16 peer_port;
  __u16 local_port;
  __u8 has_backlog;  // it listens, or was accepted from a socket that does
};
