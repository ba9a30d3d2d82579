#include "shim/python/pool.h"

#include <ranges>

#include "shim/python/binding.h"
#include "shim/python/lease.h"
#include "shim/python/place.h"

namespace leasewatch::python {
namespace {

constexpr uint32_t kUntold = UINT32_MAX;

Ref remember_stack(bool innermost_only) {
  const NoCollection no_collection;
  Frames frames;
  frames.add_current(Holder::current());
  Ref places = result_of(py.PyList_New(0));
  std::span<Object* const> kept = frames.all();
  if (innermost_only) {
    const auto first = std::ranges::find_if(kept, [](Object* frame) { return !Place::of(frame).is_own(); });
    kept = {kept.begin(), first + (first != kept.end() ? 1 : 0)};
  }
  for (Object* frame : std::views::reverse(kept)) {
    const Ref place = Class<Place>::create(Place::of(frame));
    if (places == nullptr || place == nullptr || py.PyList_Append(places, place) != 0) py.PyErr_Clear();
  }
  return places;
}

}  // namespace

Seconds::Seconds(Object* seconds) : ms(kTimeoutUnlimited) {
  if (seconds == py.none) return;
  const double value = py.PyFloat_AsDouble(seconds) * 1000;
  if (value < 0) py.PyErr_Clear();
  if (!(value >= INT32_MAX)) ms = value >= 0 ? std::max(static_cast<uint32_t>(value), 1U) : kTimeoutUnknown;
}

Ref Pool::create(Object* adapter, bool by_library) {
  return Class<Pool>::create(Ref::share(adapter), remember_stack(by_library));
}

Pool::~Pool() {
  if (session_ != nullptr && session_ == Session::current()) session_->recorder.catalog.forget_pool(id_);
}

void Pool::enter(Session& session) {
  shim::Recorder& recorder = session.recorder;
  table::StackId stack = 0;
  for (ssize_t i = 0; made_at_ != nullptr && i < py.PyList_Size(made_at_) && (i == 0 || stack != 0); ++i) {
    stack = Class<Place>::in(py.PyList_GetItem(made_at_, i)).push(recorder.stacks, stack);
  }
  const table::AdapterId described = recorder.descriptions.add_adapter(text_of(field(adapter_, "description"_py)));
  id_ = recorder.catalog.open_pool(text_of(field(adapter_, "name"_py)), described, stack);
  session_ = &session;
  open_leases_ = 0;
}

Ref Pool::route(Object* name, uint32_t key) {
  return Class<Route>::create(Ref::share(Class<Pool>::around(this)), Ref::share(name), key);
}

void Pool::limit(uint32_t slots, bool by_default) {
  limit_ = slots;
  default_limit_ = by_default;
}

void Pool::close() {
  if (session_ == nullptr || session_ != Session::current()) return;
  dropped();
  session_->recorder.catalog.close_pool(id_, session_->stacks.capture(Holder::current()));
}

void Pool::dropped() { Lease::orphan_all(*this, nullptr); }

Pool& Route::pool() const { return Class<Pool>::in(pool_); }

void Route::limit(uint32_t slots, bool by_default) {
  limit_ = slots;
  default_limit_ = by_default;
}

Ref Route::successor() {
  const Ref pool = Class<Pool>::create(this->pool().adapter_, this->pool().made_at_);
  Ref route = pool != nullptr ? Class<Route>::create(pool, name_, key_) : Ref();
  if (route != nullptr) Class<Route>::in(route).limit(limit_, default_limit_);
  return route;
}

Session* Route::enter() {
  Session* session = Session::start();
  if (session == nullptr) return nullptr;
  shim::Catalog& catalog = session->recorder.catalog;
  Pool& owner = pool();
  if (owner.session_ != session) owner.enter(*session);
  if (session_ != session || !catalog.is_current(id_)) {
    id_ = catalog.route(owner.id_, text_of(name_), key_);
    session_ = session;
    limits_told_.fill(kUntold);
  }
  if (const std::array limits{limit_, owner.limit_}; std::exchange(limits_told_, limits) != limits) {
    catalog.set_limits(id_, limit_, owner.limit_, limit_ != 0 ? default_limit_ : owner.default_limit_);
  }
  return session;
}

Ref Route::wait(Seconds timeout) {
  const Holder holder = Holder::current();
  Session* session = enter();
  return session != nullptr ? Lease::start(*session, *this, holder, timeout) : Ref();
}

void Route::connecting() {
  if (Session* session = enter(); session != nullptr) session->recorder.connects.begin(id_);
}

void Route::connected(Object* connection, uint32_t fd) {
  Session* session = enter();
  if (session == nullptr) return;
  session->recorder.connects.succeeded(id_);
  if (Link* link = Link::opened(connection, fd); link != nullptr) link->rest(*session, id_);
}

void Route::connect_failed(std::string_view error) {
  Session* session = enter();
  if (session == nullptr) return;
  if (error.empty()) return session->recorder.connects.cancelled(id_);
  session->recorder.connects.failed(id_, error);
}

void Route::count_closed_call() {
  if (Session* session = enter(); session != nullptr) session->recorder.leases.count(id_, Count::closed_pool_calls);
}

void Route::lost(Object* connection) {
  Session* session = enter();
  if (Link* link = Link::of(connection); session != nullptr && link != nullptr) link->rest(*session, id_, true);
}

void Route::close() { pool().close(); }

void Route::dropped() { Lease::orphan_all(pool(), this); }

}  // namespace leasewatch::python
