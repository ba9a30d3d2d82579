#pragma once

// What the adapter keeps beside each of libcurl's handles. libcurl lets one thread at a time use an easy or a multi
// handle, so only what the ticker or a share handle's threads read is atomic.

#include "shim/curl/library.h"
#include "shim/curl/options.h"
#include "shim/native/session.h"

namespace leasewatch::curl {

using native::Session;
class Sockets;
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

struct Route {
  table::RouteId id = 0;  // 0 unless the URL is one of HTTP's
  bool tls = false;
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
  bool changing = false;  // inside a call that adds or removes a transfer, which may run callbacks
};

struct Share {
  const Library* library = nullptr;
  Pool pool;
  bool connections = false;
};

// A transfer takes one lease for each request that it sends: one more for each redirect, retry or authentication round.
enum class Step : uint8_t { none, waiting, connecting, sending, responded, between_leases };

struct Attempt {
  int fd;
  uint64_t cookie;
};

struct Transfer {
  Session* session = nullptr;
  Sockets* sockets = nullptr;
  Step step = Step::none;
  bool paused = false;
  bool multiplexed = false;
  shim::LeaseId lease;
  Route route;
  table::StackId stack = 0;
  uint32_t status = 0;            // of its last response
  long earlier_header_bytes = 0;  // of the responses to its earlier requests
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
  bool pausing = false;  // inside curl_easy_pause(), which may run callbacks
  Transfer transfer;
  Pool own_pool;
  Options options;
  native::Origin origin;  // of the last URL. It outlasts a reset, since the next tends to have the same
};

inline bool runs_callbacks(const Multi& multi) { return multi.driver->in_call.get() || multi.changing; }
inline bool runs_callbacks(const Easy& easy) {
  return easy.performing || easy.pausing || (easy.multi != nullptr && runs_callbacks(*easy.multi));
}

}  // namespace leasewatch::curl
