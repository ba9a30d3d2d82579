#pragma once

// What the adapter keeps beside each of libcurl's handles. libcurl lets one thread at a time use an easy or a multi
// handle, so only what the ticker or a share handle's threads read is atomic.

#include <cstdio>

#include "shim/curl/library.h"
#include "shim/native/origin.h"
#include "shim/native/session.h"

namespace leasewatch::curl {

using native::Session;
struct Easy;

// A connection cache: that of a multi handle, of a share handle, or of an easy handle that is used alone.
struct Pool {
  const void* caller = nullptr;  // of the function that made it
  table::Cell<Session*> session;
  table::PoolId id = 0;
  uint32_t host_limit = 0;
  uint32_t total_limit = 0;
  bool multiplexes = false;  // its limits count connections, and no longer say how many transfers fit

  bool limited() const { return host_limit != 0 || total_limit != 0; }
};

// The last route that was looked up.
struct RouteMemo {
  const Session* session = nullptr;
  table::PoolId pool = 0;
  table::RouteId route = 0;
  Value port = 0;
  bool tls = false;
  native::Origin origin;
};

// How the application drives a multi handle. The ticker reads it, so it is never freed.
struct Driver {
  table::Cell<uint32_t> calls;
  table::Cell<bool> in_call;
  table::Cell<bool> by_events;    // it calls only when a socket or a timer has news
  table::Cell<bool> some_unread;  // transfers have finished, and the application has yet to ask which
  table::Cell<bool> none_running;
};

struct Multi {
  const Library* library = nullptr;
  void* handle = nullptr;
  Driver* driver = nullptr;
  Pool pool;
  Easy* first = nullptr;
  int unfinished = 0;
  int running = 0;  // as libcurl last said
  bool takes_pushes = false;
  RouteMemo memo;
};

struct Share {
  const Library* library = nullptr;
  Pool pool;
  bool connections = false;
};

struct Callback {
  Value function = 0;
  Value data = 0;
};

// The options that the application has set.
struct Options {
  Callback write{0, reinterpret_cast<Value>(stdout)};
  Callback header, sockopt, resolver_start, prereq;
  Value close_socket = 0;
  Value read = 0;
  Value port = 0;
  Value timeout_ms = 0;
  Value connect_timeout_ms = 0;
  Value low_speed_limit = 0;
  Value low_speed_ms = 0;
  Value connect_only = 0;
  Value forbid_reuse = 0;
  void* url_handle = nullptr;
  native::Origin origin;
};

// A transfer takes one lease for each request that it sends: one more for each redirect, retry or authentication round.
enum class Step : uint8_t { none, waiting, connecting, sending, responded, between_leases };

struct Attempt {
  int fd;
  uint64_t cookie;
};

struct Transfer {
  Session* session = nullptr;
  Step step = Step::none;
  bool paused = false;
  bool tls = false;
  bool multiplexed = false;
  shim::LeaseId lease;
  table::RouteId route = 0;
  table::StackId stack = 0;
  Millis started_ms = 0;
  int fd = -1;
  uint64_t cookie = 0;
  std::array<Attempt, 4> attempts;  // the last sockets that it opened
  uint32_t attempt_count = 0;
};

struct Easy {
  const Library* library = nullptr;
  void* handle = nullptr;
  Multi* multi = nullptr;
  Easy* previous = nullptr;
  Easy* next = nullptr;
  Share* share = nullptr;
  bool finished = false;  // in its multi handle
  bool hooked = false;
  bool performing = false;
  Transfer transfer;
  Pool own_pool;
  Options options;
  RouteMemo memo;
};

}  // namespace leasewatch::curl
