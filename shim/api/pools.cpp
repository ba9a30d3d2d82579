#include "shim/api/pools.h"

#include <mutex>

#include "shim/recorder/fingerprint.h"
#include "shim/recorder/safe_names.h"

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

void close_routes(Route* route, Session* session) {  // NOLINT(misc-no-recursion): a hash has 64 bits
  if (route == nullptr) return;
  for (const table::Cell<Route*>& branch : route->branches) close_routes(branch.acquire(), session);
  if (session != nullptr && route->session.acquire() == session) session->set_idle(route->id.get(), 0);
  native::destroy(route);
}

Route* create_route(Pool& pool, std::string_view name, uint64_t hash) {
  auto* route = native::create<Route>();
  if (route == nullptr) return nullptr;
  route->pool = &pool;
  route->hash = hash;
  std::array<char, table::kMaxTextLength + 1> text{};
  std::copy(name.begin(), name.end(), text.begin());
  route->name = native::OwnedText(text.data());
  if (route->name.get() != nullptr) return route;
  native::destroy(route);
  return nullptr;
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
  close_routes(pool->routes.acquire(), session);
  if (session != nullptr && pool->session.acquire() == session) {
    session->orphan_leases(pool);
    session->recorder.catalog.forget_pool(pool->id);
  }
  native::destroy(pool);
}

Route* open_route(Pool& pool, const char* name) {
  const shim::SafeName safe = shim::safe_route_name(name != nullptr ? name : "");
  const uint64_t hash = shim::fingerprint(safe.text());
  table::Cell<Route*>* link = &pool.routes;
  for (uint64_t bits = hash;; bits >>= 1) {
    Route* known = link->acquire();
    if (known == nullptr) {
      Route* route = create_route(pool, safe.text(), hash);
      if (route == nullptr) return nullptr;
      if (link->replace(known, route)) {
        enter_table(*route);
        return route;
      }
      native::destroy(route);
    }
    if (known->hash == hash) return known;
    link = &known->branches[bits & 1];
  }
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
  route.id.set(catalog.route(pool.id, route.name.get()));
  catalog.set_limits(route.id.get(), pool.route_limit, pool.pool_limit);
  route.session.publish(session);
  return session;
}

}  // namespace leasewatch::api
