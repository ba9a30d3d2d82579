#include "shim/python/lease.h"

#include "shim/python/binding.h"
#include "shim/python/ties.h"

namespace leasewatch::python {
namespace {

// So many of a route's collected leases wait for the ticker, which alone can give them a site. The rest are only
// counted, and at once, so that the route's count stays the pool's own.
constexpr uint32_t kCollectedWithSite = 8;
constexpr uint32_t kSwitchingProtocols = 101;

}  // namespace

Ref Lease::start(Session& session, Route& route, const Holder& holder, Seconds timeout) {
  Ref object = Class<Lease>::create(session, Ref::share(Class<Route>::around(&route)), holder);
  if (object == nullptr) return {};
  Lease& lease = Class<Lease>::in(object);
  Pool& pool = route.pool();
  const shim::LeaseId id = lease.leases().wait(route.id(), timeout.ms, holder.key(), pool.open_leases_ + 1);
  if (!id) return {};
  if (!session.make_room_for(id)) {
    lease.leases().give_up(id, false);
    session.recorder.count_dropped(Dropped::leases);
    return {};
  }

  Watch& watch = session.watch(id);
  // The recorder ends an orphan by itself.
  if (watch.lease != nullptr) Class<Lease>::in(watch.lease).end();
  watch = {.lease = Ref(object).release()};
  watch.id.publish(id);
  lease.id_ = id;
  ++pool.open_leases_;
  lease.older_ = std::exchange(session.newest, &lease);
  if (lease.older_ != nullptr) lease.older_->newer_ = &lease;
  if (id.capture_stack) lease.capture_stack();
  return object;
}

Ref Lease::of(Object* object) {
  const Ref value = tied(object);
  const Link* link = Class<Link>::of(value);
  Lease* lease = link != nullptr ? link->lease : Class<Lease>::of(value);
  return lease != nullptr && lease->is_open() ? Ref::share(Class<Lease>::around(lease)) : Ref();
}

Ref Lease::latest(Object* adapter) {
  const Holder running = Holder::current();
  const Session* session = Session::current();
  for (Lease* lease = session != nullptr ? session->newest : nullptr; lease != nullptr; lease = lease->older_) {
    if (lease->taker_.key() == running.key() && Class<Route>::in(lease->route_).pool().adapter() == adapter &&
        lease->leases().phase(lease->id_) != Phase::responded) {
      return Ref::share(Class<Lease>::around(lease));
    }
  }
  return {};
}

void Lease::orphan_all(const Pool& pool, const Route* route) {
  const Session* session = Session::current();
  if (session == nullptr || pool.open_leases_ == 0) return;
  for (Lease *lease = session->newest, *next = nullptr; lease != nullptr; lease = next) {
    next = lease->older_;
    const Route& own = Class<Route>::in(lease->route_);
    const bool waits = lease->leases().phase(lease->id_) == Phase::waiting;
    if (&own.pool() != &pool || (route != nullptr && &own != route) || lease->frees_slot_ || waits) continue;
    Watch& watch = lease->own_watch();
    watch.fate.set(Watch::Fate::held);
    lease->handle_ = {};
    if (lease->leases().orphan(lease->id_, watch.users.get() != 0 ? Activity::reading : Activity::idle)) {
      lease->leave_pool();
    } else {
      lease->end();
    }
  }
}

void Lease::capture_stack() {
  const int64_t started_ns = shim::now_ns();
  const Holder running = holder_;
  const Ref name = running.name();
  const table::StackId stack = session_.stacks.capture(running);
  if (!is_open()) return;
  Watch& watch = own_watch();
  const std::string_view text = shim::at_most(text_of(name), watch.holder_name.size());
  for (size_t i = 0; i < text.size(); ++i) watch.holder_name[i].set(text[i]);
  watch.stack.publish(stack);
  leases().stack_captured(id_, shim::now_ns() - started_ns);
}

void Lease::unlink() {
  if (link_ != nullptr) std::exchange(link_, nullptr)->lease = nullptr;
}

void Lease::leave_pool() {
  if (route_ == nullptr) return;
  if (pinned_ != nullptr) unpin(pinned_, Class<Lease>::around(this));
  (newer_ != nullptr ? newer_->older_ : session_.newest) = older_;
  if (older_ != nullptr) older_->newer_ = newer_;
  --Class<Route>::in(route_).pool().open_leases_;
  route_ = {};
}

void Lease::end() {
  const Ref itself = Ref::own(std::exchange(own_watch().lease, nullptr));
  id_ = {};
  unlink();
  leave_pool();
  handle_ = {};
}

void Lease::give_up(bool timed_out) {
  if (!is_open() || leases().phase(id_) != Phase::waiting) return;
  leases().give_up(id_, timed_out);
  end();
}

void Lease::bind_socket() {
  if (!is_open() || link_ == nullptr) return;
  own_watch().fd.set(link_->fd);
  own_watch().cookie.set(link_->cookie);
  leases().bind(id_, link_->cookie);
}

void Lease::grant(Object* connection) {
  Link* link = Link::of(connection);
  if (!is_open()) return;
  if (link == nullptr) {
    leases().grant(id_);
    if (connection != nullptr) pin(pinned_ = connection, Class<Lease>::around(this));
    return;
  }
  if (Lease* unreturned = link->lease; unreturned != nullptr && unreturned != this) {
    unreturned->unlink();
    if (unreturned->is_open()) {
      leases().write_off(unreturned->id_);
      unreturned->end();
    }
  }
  unlink();
  link_ = link;
  link->lease = this;
  link->wake();
  // A cookie that comes with the grant is one that the agent has been told of.
  leases().grant(id_, link->receipt.released_ms != 0 ? link->cookie : 0, link->receipt);
  bind_socket();
}

void Lease::watch(Object* handle, bool frees_slot) {
  static constinit MethodDef callback{};
  callback = raw("collected", on_handle_collected, MethodDef::kOneArgument);
  const Ref tell = function_of(callback, Class<Lease>::around(this));
  Ref weak = tell != nullptr ? weak_reference(handle, tell) : Ref();
  if (!is_open() || route_ == nullptr) return;
  handle_ = std::move(weak);
  frees_slot_ = frees_slot;
}

Object* Lease::on_handle_collected(Object* self, Object* /*weak*/) {
  const Ref kept = Ref::share(self);
  if (Lease& lease = Class<Lease>::in(self); lease.is_open() && lease.route_ != nullptr && is_running()) {
    if (!lease.frees_slot_) {
      lease.own_watch().fate.set(Watch::Fate::handle_gone);
    } else if (lease.leases().phase(lease.id_) == Phase::responded) {
      lease.take_back();
    } else {
      lease.leases().write_off(lease.id_);
      lease.end();
    }
  }
  return Ref::share(py.none).release();
}

void Lease::take_back() {
  if (Class<Route>::in(route_).collected_++ < kCollectedWithSite) {
    own_watch().fate.set(Watch::Fate::collected);
  } else {
    leases().prove_leaked(id_);
    leases().take_back(id_, Outcome::collected);
  }
  end();
}

void Lease::connecting(Seconds timeout) {
  if (is_open() && leases().connecting(id_, timeout.ms)) capture_stack();
}

void Lease::handshaking() {
  if (is_open()) leases().handshaking(id_);
}

// Some clients connect in the midst of a request.
void Lease::connected() {
  if (!is_open()) return;
  leases().connected(id_);
  if (request_begun_) leases().sending(id_, read_timeout_ms_);
}

void Lease::sending(Seconds timeout) {
  if (!is_open()) return;
  request_begun_ = true;
  read_timeout_ms_ = timeout.ms;
  leases().sending(id_, timeout.ms);
  own_watch().at_rest.set(Activity::reading);
}

// Reads are seen only by way of the connection, and not once it speaks another protocol.
void Lease::responded(uint32_t status) {
  if (!is_open()) return;
  own_watch().at_rest.set(link_ != nullptr && status != kSwitchingProtocols ? Activity::idle : Activity::unknown);
  if (leases().responded(id_, status)) capture_stack();
}

void Lease::failed(bool timed_out) {
  if (is_open()) leases().failed(id_, timed_out);
}

void Lease::blame(Outcome reason) {
  if (is_open()) leases().blame(id_, reason);
}

void Lease::release(bool reusable, Outcome reason) {
  if (!is_open() || leases().phase(id_) == Phase::waiting) return;
  const table::RouteId route = route_ != nullptr ? Class<Route>::in(route_).id() : 0;
  Link* link = link_;
  if (handle_ != nullptr && target_of(handle_) == nullptr) {
    take_back();
  } else {
    if (!reusable && reason != shim::kNoReason) leases().blame(id_, reason);
    const shim::Receipt receipt = leases().release(id_, reusable);
    if (receipt.sample) leases().sample(session_.recorder.catalog.site(route, own_watch().stack.get()), receipt);
    if (link != nullptr) link->receipt = receipt;
    end();
  }
  if (link != nullptr && reusable) link->rest(session_, route);
}

void Lease::begin_use() {
  Holder running = Holder::current();
  if (!is_open()) return;
  if (running.key() != holder_.key()) leases().hand_to(id_, running.key());
  holder_ = std::move(running);
  Watch& watch = own_watch();
  watch.users.set(watch.users.get() + 1);
}

void Lease::end_use() {
  if (!is_open()) return;
  Watch& watch = own_watch();
  if (watch.users.get() != 0) watch.users.set(watch.users.get() - 1);
  watch.progress.set(watch.progress.get() + 1);
}

}  // namespace leasewatch::python
