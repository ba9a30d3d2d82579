#pragma once

// The pools and routes of the C API. They outlive a fork, and enter the child's table when it first uses them.

#include "include/leasewatch.h"
#include "shim/native/heap.h"
#include "shim/native/session.h"

namespace leasewatch::api {

struct Route;

struct Pool {
  std::array<char, 64> client{};
  std::array<char, 128> own_code{};
  uint32_t route_limit = 0;
  uint32_t pool_limit = 0;
  bool asynchronous = false;
  const void* caller = nullptr;
  table::Cell<native::Session*> session;
  table::PoolId id = 0;
  table::Cell<Route*> routes;
};

struct Route {
  table::Cell<native::Session*> session;
  table::Cell<table::RouteId> id;
  Pool* pool = nullptr;
  uint64_t hash = 0;
  native::OwnedText name;
  // A pool's routes are a tree, in which each bit of the hash in turn chooses a branch.
  std::array<table::Cell<Route*>, 2> branches;
};

Pool* open_pool(const leasewatch_pool_options& options, const void* caller);
void close_pool(Pool* pool);
Route* open_route(Pool& pool, const char* name);

native::Session* enter_table(Route& route);

// The session in which the route's id is good, or null if nothing is being recorded.
inline native::Session* session_of(Route& route) {
  native::Session* session = native::Session::current();
  const bool entered = session != nullptr && route.session.acquire() == session;
  return entered && session->recorder.catalog.is_current(route.id.get()) ? session : enter_table(route);
}

}  // namespace leasewatch::api
