#pragma once

// Pools and routes, as adapters see them. Each enters the table only when it is first used, and again in the child of a
// fork. So a server's parent process, which makes its pools and never uses them, has no table and no thread.

#include "shim/python/session.h"

namespace leasewatch::python {

// A library's timeout in seconds, where None is no limit.
struct Seconds {
  explicit Seconds(Object* seconds);

  uint32_t ms;
};

class Pool {
 public:
  Pool(Ref adapter, Ref made_at) : adapter_(std::move(adapter)), made_at_(std::move(made_at)) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  // `adapter` has a name and a description. `by_library`: keep only the innermost frame of the current stack.
  static Ref create(Object* adapter, bool by_library);

  Ref route(Object* name, uint32_t key);
  void limit(uint32_t slots, bool by_default);
  void close();
  void dropped();

  Object* adapter() const { return adapter_; }

 private:
  friend class Route;
  friend class Lease;

  void enter(Session& session);

  Ref adapter_;
  Ref made_at_;  // a list of (code, module, line), outermost first
  Session* session_ = nullptr;
  table::PoolId id_ = 0;
  uint32_t limit_ = 0;
  bool default_limit_ = false;
  uint32_t open_leases_ = 0;
};

class Route {
 public:
  Route(Ref pool, Ref name, uint32_t key) : pool_(std::move(pool)), name_(std::move(name)), key_(key) {}

  void rename(Object* name) { name_ = Ref::share(name); }
  void limit(uint32_t slots, bool by_default);
  // The same route of a new pool that takes this one's place.
  Ref successor();
  Ref wait(Seconds timeout);

  // For a pool that connects before it grants.
  void connecting();
  void connected(Object* connection, uint32_t fd);
  // With no `error`, it was cancelled.
  void connect_failed(std::string_view error);
  void count_closed_call();
  // The pool counts this connection as leased, and no caller has it.
  void lost(Object* connection);

  void close();
  void dropped();

  Pool& pool() const;
  table::RouteId id() const { return id_; }

 private:
  // Null when there is no recorder.
  Session* enter();

  Ref pool_;
  Ref name_;
  uint32_t key_;
  Session* session_ = nullptr;
  table::RouteId id_ = 0;
  uint32_t limit_ = 0;
  bool default_limit_ = false;
  std::array<uint32_t, 2> limits_told_{};

  friend class Lease;
  uint32_t collected_ = 0;
};

}  // namespace leasewatch::python
