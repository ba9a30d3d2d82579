#pragma once

#include "shim/python/session.h"

namespace leasewatch::python {

// What is known of one of a library's connections, from lease to lease.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  // It is made if need be, and lives as long as the connection. Null if that takes no weak reference.
  static Link* of(Object* connection);
  // The connection has a new socket. An `fd` of 0 is none that is known.
  static Link* opened(Object* connection, uint32_t fd);

  // Counts it as idle on this route, or as lost by the pool, unless it is leased.
  void rest(Session& session, table::RouteId route, bool lost = false);
  void wake();

  Lease* lease = nullptr;  // until that one ends
  shim::Receipt receipt;
  int fd = -1;
  uint64_t cookie = 0;

 private:
  Session* session_ = nullptr;
  uint32_t resting_ = 0;
};

}  // namespace leasewatch::python
