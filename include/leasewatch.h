/* Reports the leases of a connection pool of your own to leasewatch. C99 or C++11, with nothing to link but libdl.
 *
 * Every call does nothing unless libleasewatch.so is preloaded, and none can fail. A zeroed handle is valid, and does
 * nothing. Any thread may make any call, but one lease or connection takes one call at a time. */
#ifndef LEASEWATCH_H
#define LEASEWATCH_H

#include <dlfcn.h>
#include <stdint.h>

/* NOLINTBEGIN(modernize-*): this part is C */

/* Timeouts are in milliseconds, or one of these. */
#define LEASEWATCH_UNKNOWN 0u
#define LEASEWATCH_FOREVER 0xffffffffu

typedef struct leasewatch_pool_options {
  const char* client;    /* the pool's kind and version, as reports show it */
  const char* own_code;  /* functions whose names start with this are the pool's, and are never blamed; may be NULL */
  uint32_t route_limit;  /* 0: none */
  uint32_t pool_limit;   /* 0: none */
  uint32_t asynchronous; /* not 0 if a wait does not block its thread */
} leasewatch_pool_options;

typedef enum leasewatch_outcome {
  LEASEWATCH_REUSED,    /* the connection stays in the pool */
  LEASEWATCH_DISCARDED, /* the rest close it; this one takes its reason from what was reported before */
  LEASEWATCH_ABORTED,
  LEASEWATCH_SERVER_CLOSE
} leasewatch_outcome;

/* The members of these four are private. */
typedef struct leasewatch_pool {
  const struct leasewatch_api* api;
  void* state;
} leasewatch_pool;

typedef struct leasewatch_route {
  const struct leasewatch_api* api;
  void* state;
} leasewatch_route;

typedef struct leasewatch_lease {
  const struct leasewatch_api* api;
  void* session;
  uint64_t id;
  uint32_t route;
} leasewatch_lease;

/* Keep one with each connection, zeroed at first. It carries the socket from one lease to the next. */
typedef struct leasewatch_connection {
  uint64_t cookie;
  uint64_t last_lease;
  int fd;
} leasewatch_connection;

/* What the shim exports. It never changes: a later version gets another symbol. */
struct leasewatch_api {
  void* (*pool_open)(const leasewatch_pool_options*);
  void (*pool_close)(void*);
  void* (*route_open)(void*, const char*);
  void (*route_idle)(void*, uint32_t);
  void (*wait)(void*, uint32_t, leasewatch_lease*);
  void (*give_up)(const leasewatch_lease*, int);
  void (*grant)(const leasewatch_lease*, const leasewatch_connection*);
  void (*connecting)(const leasewatch_lease*, uint32_t);
  void (*socket)(const leasewatch_lease*, leasewatch_connection*, int);
  void (*connected)(const leasewatch_lease*);
  void (*request)(const leasewatch_lease*, uint32_t);
  void (*response)(const leasewatch_lease*, uint32_t);
  void (*reading)(const leasewatch_lease*);
  void (*progress)(const leasewatch_lease*);
  void (*failed)(const leasewatch_lease*, int);
  void (*release)(const leasewatch_lease*, leasewatch_connection*, leasewatch_outcome);
  void (*lost)(const leasewatch_lease*);
};

/* The pool is named after the function that calls this. */
static inline leasewatch_pool leasewatch_pool_open(const leasewatch_pool_options* options) {
  leasewatch_pool pool = {0, 0};
  pool.api = (const struct leasewatch_api*)dlsym(0 /* RTLD_DEFAULT */, "leasewatch_api_v1");
  if (pool.api) {
    pool.state = pool.api->pool_open(options);
  } else {
    dlerror();
  }
  return pool;
}

/* Ends the pool and its routes, which must not be used again. Its leases may still be released. */
static inline void leasewatch_pool_close(leasewatch_pool* pool) {
  if (pool->state) pool->api->pool_close(pool->state);
  pool->state = 0;
}

/* `name` is like "https://reviews:443"; a path, query or credential in it is left out. Keep the result. */
static inline leasewatch_route leasewatch_route_open(const leasewatch_pool* pool, const char* name) {
  leasewatch_route route = {pool->api, pool->state ? pool->api->route_open(pool->state, name) : 0};
  return route;
}

/* How many idle connections the route has now. */
static inline void leasewatch_route_idle(const leasewatch_route* route, uint32_t count) {
  if (route->state) route->api->route_idle(route->state, count);
}

/* A caller asks for a connection, whether or not one is free. Follow it with a grant, or give up. */
static inline leasewatch_lease leasewatch_wait(const leasewatch_route* route, uint32_t timeout_ms) {
  leasewatch_lease lease = {route->api, 0, 0, 0};
  if (route->state) route->api->wait(route->state, timeout_ms, &lease);
  return lease;
}

static inline void leasewatch_give_up(const leasewatch_lease* lease, int timed_out) {
  if (lease->session) lease->api->give_up(lease, timed_out);
}

/* The caller has its slot. `reused` is the idle connection that it got, or NULL. */
static inline void leasewatch_grant(const leasewatch_lease* lease, const leasewatch_connection* reused) {
  if (lease->session) lease->api->grant(lease, reused);
}

/* From before DNS until leasewatch_connected(), which comes after any handshake. */
static inline void leasewatch_connecting(const leasewatch_lease* lease, uint32_t timeout_ms) {
  if (lease->session) lease->api->connecting(lease, timeout_ms);
}

/* Once for each new socket, best before connect(). It joins the lease to the kernel's facts, with one system call. */
static inline void leasewatch_socket(const leasewatch_lease* lease, leasewatch_connection* connection, int fd) {
  if (lease->session) lease->api->socket(lease, connection, fd);
}

static inline void leasewatch_connected(const leasewatch_lease* lease) {
  if (lease->session) lease->api->connected(lease);
}

/* The holder sends a request, and waits until leasewatch_response() or leasewatch_failed(). */
static inline void leasewatch_request(const leasewatch_lease* lease, uint32_t read_timeout_ms) {
  if (lease->session) lease->api->request(lease, read_timeout_ms);
}

/* `status` is HTTP's, or 0. */
static inline void leasewatch_response(const leasewatch_lease* lease, uint32_t status) {
  if (lease->session) lease->api->response(lease, status);
}

/* The holder starts a read that may block. It is not idle until the next leasewatch_progress(). */
static inline void leasewatch_reading(const leasewatch_lease* lease) {
  if (lease->session) lease->api->reading(lease);
}

/* The holder has moved data. */
static inline void leasewatch_progress(const leasewatch_lease* lease) {
  if (lease->session) lease->api->progress(lease);
}

/* The connect or the request failed. The lease still has to be released. */
static inline void leasewatch_failed(const leasewatch_lease* lease, int timed_out) {
  if (lease->session) lease->api->failed(lease, timed_out);
}

/* Call it before another caller can have the slot. `connection` may be NULL. A second release does nothing. */
static inline void leasewatch_release(const leasewatch_lease* lease, leasewatch_connection* connection,
                                      leasewatch_outcome outcome) {
  if (lease->session) lease->api->release(lease, connection, outcome);
}

/* Nothing that could release the lease is left: it is reported as leaked. After a release it does nothing. */
static inline void leasewatch_lost(const leasewatch_lease* lease) {
  if (lease->session) lease->api->lost(lease);
}

/* NOLINTEND(modernize-*) */

#ifdef __cplusplus

namespace leasewatch {
inline namespace v1 {

using Connection = leasewatch_connection;

// A wait and the lease that follows it. Destroying it gives up the wait, or releases the lease as discarded.
class Lease {
 public:
  Lease() = default;
  explicit Lease(const leasewatch_lease& lease) : lease_(lease) {}
  Lease(Lease&& other) noexcept : lease_(other.take()) {}
  Lease& operator=(Lease&& other) noexcept {
    const Lease earlier(take());
    lease_ = other.take();
    return *this;
  }
  ~Lease() {
    leasewatch_give_up(&lease_, 0);
    leasewatch_release(&lease_, nullptr, LEASEWATCH_DISCARDED);
  }

  void timed_out() { leasewatch_give_up(&lease_, 1); }
  void grant(const Connection* reused = nullptr) { leasewatch_grant(&lease_, reused); }
  void connecting(uint32_t timeout_ms) { leasewatch_connecting(&lease_, timeout_ms); }
  void socket(Connection& connection, int fd) { leasewatch_socket(&lease_, &connection, fd); }
  void connected() { leasewatch_connected(&lease_); }
  void request(uint32_t read_timeout_ms) { leasewatch_request(&lease_, read_timeout_ms); }
  void response(uint32_t status) { leasewatch_response(&lease_, status); }
  void reading() { leasewatch_reading(&lease_); }
  void progress() { leasewatch_progress(&lease_); }
  void failed(bool timed_out) { leasewatch_failed(&lease_, timed_out ? 1 : 0); }
  void release(leasewatch_outcome outcome, Connection* connection = nullptr) {
    const leasewatch_lease ended = take();
    leasewatch_release(&ended, connection, outcome);
  }
  void lost() {
    const leasewatch_lease ended = take();
    leasewatch_lost(&ended);
  }

 private:
  leasewatch_lease take() {
    const leasewatch_lease taken = lease_;
    lease_.session = nullptr;
    return taken;
  }

  leasewatch_lease lease_{};
};

// Good for as long as its pool.
class Route {
 public:
  Route() = default;
  explicit Route(const leasewatch_route& route) : route_(route) {}

  Lease wait(uint32_t timeout_ms) const { return Lease(leasewatch_wait(&route_, timeout_ms)); }
  void idle(uint32_t count) const { leasewatch_route_idle(&route_, count); }

 private:
  leasewatch_route route_{};
};

class Pool {
 public:
  explicit Pool(const leasewatch_pool_options& options) : pool_(leasewatch_pool_open(&options)) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { leasewatch_pool_close(&pool_); }

  Route route(const char* name) const { return Route(leasewatch_route_open(&pool_, name)); }

 private:
  leasewatch_pool pool_;
};

}  // namespace v1
}  // namespace leasewatch

#endif
#endif
