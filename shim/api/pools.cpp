#include "shim/api/pools.h"

#include <mutex>
#include <utility>

#include "shim/native/heap.h"

namespace leasewatch::api {
namespace {

using native::Session;

template <size_t N>
void copy_text(std::array<char, N>& target, const char* text) {
  if (text != nullptr) std::copy_n(text, strnlen(text, N - 1), target.begin());
}

void enter_pool(Pool& pool, Session& session, table::StackId made_at) {
  shim::Recorder& recorder = session.recorder;
  recorder.descriptions.add_library(pool.own_code.data());
  // Whatever the pool calls itself, nothing is known of its settings, so it gets the general words.
  const table::AdapterId adapter =
      recorder.descriptions.add_adapter(pool.asynchronous ? "knows=exchanges" : "knows=exchanges blocks_thread");
  pool.id = recorder.catalog.open_pool(pool.client.data(), adapter, made_at);
  pool.session.publish(&session);
}

}  // namespace

Pool* open_pool(const leasewatch_pool_options& options, const void* caller) {
  Pool* pool = shim::disabled() ? nullptr : native::create<Pool>();
  if (pool == nullptr) return nullptr;
  copy_text(pool->client, options.client != nullptr && *options.client != '\0' ? options.client : "custom pool");
  copy_text(pool->own_code, options.own_code);
  pool->route_limit = options.route_limit;
  pool->pool_limit = options.pool_limit;
  pool->asynchronous = options.asynchronous != 0;
  pool->caller = caller;
  if (Session* session = Session::start()) enter_pool(*pool, *session, session->stacks.capture());
  return pool;
}

void close_pool(Pool* pool) {
  Session* session = Session::current();
  if (session != nullptr && pool->session.acquire() == session) {
    session->orphan_leases(pool);
    session->recorder.catalog.forget_pool(pool->id);
  }
  for (Route* route = pool->routes.acquire(); route != nullptr;) {
    if (session != nullptr && route->session.acquire() == session) session->set_idle(route->id.get(), 0);
    native::destroy(std::exchange(route, route->next));
  }
  native::destroy(pool);
}

Route* open_route(Pool& pool, const char* name) {
  const native::Origin origin = native::origin_of_name(name);
  Route* first = pool.routes.acquire();
  for (Route* known = first; known != nullptr; known = known->next) {
    if (known->name.text() == origin.text()) return known;
  }
  auto* route = native::create<Route>();
  if (route == nullptr) return nullptr;
  route->pool = &pool;
  route->name = origin;
  do {
    route->next = first;
  } while (!pool.routes.replace(first, route));
  enter_table(*route);
  return route;
}

Session* enter_table(Route& route) {
  Session* session = Session::start();
  if (session == nullptr) return nullptr;
  Pool& pool = *route.pool;
  if (pool.session.acquire() != session) {
    const std::lock_guard lock(session->entering);
    if (pool.session.acquire() != session) enter_pool(pool, *session, session->stacks.single(pool.caller));
  }
  shim::Catalog& catalog = session->recorder.catalog;
  route.id.set(catalog.route(pool.id, route.name.text()));
  catalog.set_limits(route.id.get(), pool.route_limit, pool.pool_limit);
  route.session.publish(session);
  return session;
}

}  // namespace leasewatch::api
