// The functions behind leasewatch.h.

#include "shim/api/pools.h"

namespace leasewatch::api {
namespace {

using native::Session;
using shim::LeaseId;

static_assert(LEASEWATCH_UNKNOWN == kTimeoutUnknown && LEASEWATCH_FOREVER == kTimeoutUnlimited);

// Makes an entry point of `Event`. A lease from before a fork is the parent's, and its events are dropped.
template <auto Event, class... Arguments>
void on_lease(const leasewatch_lease* lease, Arguments... arguments) {
  if (Session* session = Session::current(); session == lease->session) {
    Event(*session, std::bit_cast<LeaseId>(lease->id), arguments...);
  }
}

void wait(void* state, uint32_t timeout_ms, leasewatch_lease* lease) {
  Route& route = *static_cast<Route*>(state);
  Session* session = session_of(route);
  if (session == nullptr) return;
  const uint64_t thread = route.pool->asynchronous ? 0 : native::own_thread();
  const auto try_wait = [&] {
    return session->wait(lease->route = route.id.get(), timeout_ms, thread, nullptr, route.pool);
  };
  LeaseId id = try_wait();
  if (!id && lease->route != 0 && !session->recorder.catalog.is_current(lease->route) && enter_table(route) == session)
    id = try_wait();
  if (thread != 0) session->watch(id).holder.set(native::own_clock());
  if (id.capture_stack) session->capture_stack(id);
  lease->session = session;
  lease->id = std::bit_cast<uint64_t>(id);
}

void give_up(Session& session, LeaseId id, int timed_out) { session.leases.give_up(id, timed_out != 0); }

void grant(Session& session, LeaseId id, const leasewatch_connection* reused) {
  if (session.leases.phase(id) != Phase::waiting) return;
  const leasewatch_connection connection = reused != nullptr ? *reused : leasewatch_connection{};
  session.use_socket(id, connection.fd, connection.cookie);
  session.leases.grant(id, connection.cookie, std::bit_cast<shim::Receipt>(connection.last_lease));
}

// The slot of a lease that has ended may be another's by now.
void set_activity(Session& session, LeaseId id, Activity activity) {
  if (session.leases.phase(id) == Phase::free) return;
  native::Watch& watch = session.watch(id);
  watch.activity.set(activity);
  watch.moved();
  if (watch.holder.get() == 0 || watch.holder.get() == native::own_clock()) return;
  watch.holder.set(native::own_clock());
  session.leases.hand_to(id, native::own_thread());
}

void reading(Session& session, LeaseId id) {
  session.note_reported_read(session.leases.route_id_of(id));
  set_activity(session, id, Activity::reading);
}

void progress(Session& session, LeaseId id) {
  session.note_reported_read(session.leases.route_id_of(id));
  set_activity(session, id, session.leases.phase(id) == Phase::sending ? Activity::reading : Activity::idle);
}

void connecting(Session& session, LeaseId id, uint32_t timeout_ms) {
  if (session.leases.connecting(id, timeout_ms)) session.capture_stack(id);
}

void socket(Session& session, LeaseId id, leasewatch_connection* connection, int fd) {
  const uint64_t cookie = shim::socket_cookie(fd);
  if (connection != nullptr) *connection = {cookie, 0, fd};
  if (session.leases.phase(id) == Phase::free) return;
  session.use_socket(id, fd, cookie);
  session.leases.bind(id, cookie);
}

void connected(Session& session, LeaseId id) { session.leases.connected(id); }

void request(Session& session, LeaseId id, uint32_t read_timeout_ms) {
  session.leases.sending(id, read_timeout_ms);
  set_activity(session, id, Activity::reading);
}

void response(Session& session, LeaseId id, uint32_t status) {
  if (session.leases.responded(id, status)) session.capture_stack(id);
  const bool awaits_reader = status != 0 && session.reports_reads(session.leases.route_id_of(id));
  set_activity(session, id, awaits_reader ? Activity::idle : Activity::unknown);
}

void failed(Session& session, LeaseId id, int timed_out) { session.leases.failed(id, timed_out != 0); }

void release(const leasewatch_lease* lease, leasewatch_connection* connection, leasewatch_outcome outcome) {
  Session* session = Session::current();
  if (session != lease->session) return;
  Outcome reason = shim::kNoReason;
  if (outcome == LEASEWATCH_ABORTED) reason = Outcome::aborted;
  if (outcome == LEASEWATCH_SERVER_CLOSE) reason = Outcome::server_close;
  const shim::Receipt receipt =
      session->release(std::bit_cast<LeaseId>(lease->id), lease->route, outcome == LEASEWATCH_REUSED, reason);
  if (connection != nullptr && receipt.outcome != 0) connection->last_lease = std::bit_cast<uint64_t>(receipt);
}

void lost(Session& session, LeaseId id) {
  session.leases.give_up(id, false);
  session.leases.prove_leaked(id);
}

void set_idle(void* state, uint32_t count) {
  Route& route = *static_cast<Route*>(state);
  if (Session* session = session_of(route)) session->set_idle(route.id.get(), count);
}

void* pool_open(const leasewatch_pool_options* options) {
  return open_pool(options != nullptr ? *options : leasewatch_pool_options{}, __builtin_return_address(0));
}

}  // namespace

extern "C" [[gnu::visibility("default")]] constinit const leasewatch_api leasewatch_api_v1{
    .pool_open = pool_open,
    .pool_close = [](void* pool) { close_pool(static_cast<Pool*>(pool)); },
    .route_open = [](void* pool, const char* name) -> void* { return open_route(*static_cast<Pool*>(pool), name); },
    .route_idle = set_idle,
    .wait = wait,
    .give_up = on_lease<give_up>,
    .grant = on_lease<grant>,
    .connecting = on_lease<connecting>,
    .socket = on_lease<socket>,
    .connected = on_lease<connected>,
    .request = on_lease<request>,
    .response = on_lease<response>,
    .reading = on_lease<reading>,
    .progress = on_lease<progress>,
    .failed = on_lease<failed>,
    .release = release,
    .lost = on_lease<lost>,
};

}  // namespace leasewatch::api
