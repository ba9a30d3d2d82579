#pragma once

#include "shim/python/link.h"
#include "shim/python/pool.h"

namespace leasewatch::python {

// One wait and the lease that follows it. Its watch keeps it alive until it ends. After that, and in the child of a
// fork, its calls do nothing.
class Lease {
 public:
  Lease(Session& session, Ref route, const Holder& holder)
      : session_(session), route_(std::move(route)), holder_(holder), taker_(holder) {}

  static Ref start(Session& session, Route& route, const Holder& holder, Seconds timeout);
  // The open lease of this connection, or the one that is tied to this object.
  static Ref of(Object* object);
  // The newest lease with no response that the running holder took from one of this adapter's pools.
  static Ref latest(Object* adapter);
  // Those of one route, or with null of them all.
  static void orphan_all(const Pool& pool, const Route* route);

  void give_up(bool timed_out);
  // Once granted, it only ties the lease to the connection.
  void grant(Object* connection);
  // Nothing can return the lease once `handle` is collected. `frees_slot`: the pool then no longer misses it.
  void watch(Object* handle, bool frees_slot);

  void connecting(Seconds timeout);
  void handshaking();
  void connected();
  void sending(Seconds timeout);
  void responded(uint32_t status);
  void failed(bool timed_out);
  void blame(Outcome reason);
  // With no reason, the connection is kept.
  void release(bool reusable, Outcome reason);

  // Around a call that uses the connection. Whoever makes it is the holder from then on.
  void begin_use();
  void end_use();

  Ref route() { return route_; }
  const Holder& holder() const { return holder_; }
  void bind_socket();
  void unlink();

 private:
  static Object* on_handle_collected(Object* self, Object* weak);

  bool is_open() const { return id_ && &session_ == Session::current(); }
  shim::Leases& leases() const { return session_.recorder.leases; }
  Watch& own_watch() const { return session_.watch(id_); }
  void capture_stack();
  void take_back();
  void leave_pool();
  // It may destroy this object.
  void end();

  Session& session_;
  shim::LeaseId id_;
  Ref route_;  // null once its pool is closed or gone
  Holder holder_;
  Holder taker_;
  Ref handle_;
  Link* link_ = nullptr;
  const void* pinned_ = nullptr;  // a connection that can have no link, as in redis-py 4
  Lease* older_ = nullptr;
  Lease* newer_ = nullptr;
  uint32_t read_timeout_ms_ = kTimeoutUnknown;
  bool request_begun_ = false;
  bool frees_slot_ = false;
};

}  // namespace leasewatch::python
