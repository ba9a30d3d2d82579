#pragma once

// The pools and routes of the C API. They outlive a fork, and enter the child's table when it first uses them.

#include "include/leasewatch.h"
#include "shim/native/origin.h"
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
  Route* next = nullptr;
  native::Origin name;
};

Pool* open_pool(const leasewatch_pool_options& options, const void* caller);
void close_pool(Pool* pool);
Route* open_route(Pool& pool, const char* name);

native::Session* enter_table(Route& route);

// The session in which the route's id is good, or null if nothing is being recorded.
inline native::Session* session_of(Route& route) {
  native::Session* session = native::Session::current();
  return session != nullptr && route.session.acquire() == session ? session : enter_table(route);
}

}  // namespace leasewatch::api
