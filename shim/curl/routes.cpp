#include "shim/curl/routes.h"

#include <mutex>

#include "shim/curl/description.h"
#include "shim/curl/route_name.h"
#include "shim/curl/url.h"

namespace leasewatch::curl {
namespace {

// An entry is the top of a hash of all that decides a route, then whether it has TLS, then its id. With no
// id, that bit says that the table was full, and that it is worth asking again.
constexpr uint64_t kTlsBit = uint64_t{1} << 31;
constexpr uint64_t kRouteBits = kTlsBit * 2 - 1;
constinit std::array<table::Cell<uint64_t>, 2 * size_t{table::kMaxRoutes}> remembered;

// The environment has a say too, and costs too much to read for each transfer. So it is read once a tick.
constinit table::Cell<uint64_t> environment;
constinit table::Cell<uint32_t> environment_tick;

[[gnu::noinline]] uint64_t read_environment(const Session& session) {
  const uint64_t hash = hash_of_proxy_variables();
  environment.set(hash);
  environment_tick.set(session.ticks());
  return hash;
}

[[gnu::noinline]] uint64_t look_up(Easy& easy, Session& session, const native::Origin& origin, Value port) {
  const shim::KeepErrno keep_errno;
  const RouteName name = name_route(*easy.library, origin.c_str(), port, easy.options.route);
  const std::string_view text = name.data();
  if (text.empty()) return 0;
  const table::RouteId id = session.recorder.catalog.route(pool_of(easy).id, text);
  if (id == 0) session.leases.count_unrecorded(0);
  return id | (id == 0 || text.starts_with("https") ? kTlsBit : 0);
}

[[gnu::noinline]] void enter_table(Pool& pool, const Library& library, Session& session) {
  open_pool(pool, library, session, session.stacks.single(pool.caller));
}

Route route_to(Easy& easy, Session& session, const native::Origin& origin, Value port) {
  using shim::mix;
  Pool& pool = pool_of(easy);
  if (pool.session.acquire() != &session) enter_table(pool, *easy.library, session);
  const uint64_t place = mix(mix(origin.hash(), easy.options.route.hash), uint64_t{pool.id} << 32 | port);
  const auto hash_in = [&](uint64_t variables) { return mix(place, variables ^ std::bit_cast<uintptr_t>(&session)); };
  const bool is_recent = environment_tick.get() == session.ticks();
  table::Cell<uint64_t>& entry = remembered[place % remembered.size()];
  uint64_t known = entry.acquire();
  const bool missed = (known ^ hash_in(is_recent ? environment.get() : read_environment(session))) > kRouteBits;
  const auto id = static_cast<table::RouteId>(known % kTlsBit);
  if (missed || (id == 0 ? (known & kTlsBit) != 0 : !session.recorder.catalog.is_current(id))) {
    known = (hash_in(read_environment(session)) & ~kRouteBits) | look_up(easy, session, origin, port);
    entry.publish(known);
  }
  return {static_cast<table::RouteId>(known % kTlsBit), (known & kTlsBit) != 0};
}

[[gnu::noinline]] Route route_to_url(Easy& easy, Session& session, const char* url, Value port) {
  native::Origin origin;
  origin.assign(url);
  return route_to(easy, session, origin, port);
}

}  // namespace

void open_pool(Pool& pool, const Library& library, Session& session, table::StackId made_at) {
  const std::lock_guard lock(session.entering);
  if (pool.session.get() == &session) return;
  shim::Recorder& recorder = session.recorder;
  pool.id = recorder.catalog.open_pool(library.client.data(), recorder.descriptions.add_adapter(kDescription), made_at);
  pool.session.publish(&session);
}

void close_pool(const Pool& pool) {
  Session* session = Session::current();
  if (session != nullptr && pool.session.acquire() == session) session->recorder.catalog.forget_pool(pool.id);
}

Route first_route(Easy& easy, Session& session) {
  const Options& options = easy.options;
  if (options.url_handle != nullptr) {
    return route_to_url(easy, session, UrlText(*easy.library, options.url_handle, kWholeUrl).get(), options.port);
  }
  return options.has_url ? route_to(easy, session, easy.origin, options.port) : Route{};
}

Route redirected_route(Easy& easy, Session& session) {
  const char* url = nullptr;
  easy.library->easy_getinfo(easy.handle, kEffectiveUrl, &url);
  return route_to_url(easy, session, url, 0);
}

}  // namespace leasewatch::curl
