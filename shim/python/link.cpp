#include "shim/python/link.h"

#include "shim/python/binding.h"
#include "shim/python/lease.h"
#include "shim/python/ties.h"

namespace leasewatch::python {

Link::~Link() {
  if (lease != nullptr) lease->unlink();
  if (session_ != nullptr) session_->free_resting(resting_);
}

Link* Link::of(Object* connection) {
  if (connection == nullptr) return nullptr;
  if (Link* link = Class<Link>::of(tied(connection)); link != nullptr) return link;
  tie(connection, Class<Link>::create());
  return Class<Link>::of(tied(connection));
}

Link* Link::opened(Object* connection, uint32_t fd) {
  Link* link = of(connection);
  if (link == nullptr) return nullptr;
  link->fd = fd != 0 ? static_cast<int>(fd) : -1;
  link->cookie = fd != 0 ? shim::socket_cookie(link->fd) : 0;
  link->receipt = {};
  if (link->lease != nullptr) link->lease->bind_socket();
  return link;
}

void Link::rest(Session& session, table::RouteId route, bool lost) {
  if (lease != nullptr) return;
  if (std::exchange(session_, &session) != &session) resting_ = session.claim_resting();
  Resting& resting = session.resting(resting_);
  resting.lost.set(lost);
  resting.fd.set(fd);
  resting.cookie.set(cookie);
  resting.route.publish(route);
}

void Link::wake() {
  if (session_ != nullptr) session_->resting(resting_).route.set(0);
}

}  // namespace leasewatch::python
