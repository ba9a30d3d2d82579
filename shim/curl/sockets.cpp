#include "shim/curl/sockets.h"

#include <mutex>
#include <new>

namespace leasewatch::curl {

uint64_t address_of(const char* remote_ip, int remote_port, int local_port) {
  const auto hash = static_cast<uint32_t>(shim::fingerprint(remote_ip != nullptr ? remote_ip : ""));
  return uint64_t{hash | 1U << 31} << 32 | uint32_t{static_cast<uint16_t>(remote_port)} << 16 |
         static_cast<uint16_t>(local_port);
}

[[gnu::noinline]] Sockets* Sockets::create(Session& session) {
  const std::lock_guard lock(session.entering);
  if (void* memory = current() == nullptr ? native::reserve_memory(session.recorder, sizeof(Sockets)) : nullptr) {
    latest.publish(new (memory) Sockets(session));
    session.recorder.add_examiner([](shim::Recorder&, bool) { current()->report_idle(); });
  }
  return current();
}

uint64_t Sockets::opened(int fd) {
  if (fd < 0 || !sockets_.reach(static_cast<size_t>(fd))) return 0;
  closed(fd);  // if the service closed the last one behind libcurl's back
  Socket& socket = sockets_[fd];
  socket.receipt.set({});
  socket.holder.set(nullptr);
  socket.multiplexed.set(false);
  socket.cookie.set(shim::socket_cookie(fd));
  end_.raise(fd + 1);
  return socket.cookie.get();
}

void Sockets::connected(int fd, uint64_t address) {
  const std::lock_guard lock(chains_);
  if (sockets_[fd].address.get() != 0) return;
  sockets_[fd].address.set(address);
  sockets_[fd].next_in_bucket.set(buckets_[address % kBuckets].exchange(fd + 1));
}

void Sockets::closed(int fd) {
  if (cookie_of(fd) == 0) return;
  const std::lock_guard lock(chains_);
  Socket& socket = sockets_[fd];
  socket.cookie.set(0);
  socket.route.set(0);
  const uint64_t address = socket.address.exchange(0);
  if (address == 0) return;
  table::Cell<int>* link = &buckets_[address % kBuckets];
  while (link->get() != fd + 1) link = &sockets_[link->get() - 1].next_in_bucket;
  *link = socket.next_in_bucket;
}

// Unix sockets have no port to tell them apart, so any that is free will do.
bool Sockets::fits(int fd, uint64_t address) const {
  const auto local_port = static_cast<uint16_t>(address);
  const bool has_port = local_port != 0 && local_port != UINT16_MAX;
  return sockets_[fd].address.get() == address && (has_port || sockets_[fd].holder.get() == nullptr);
}

[[gnu::noinline]] int Sockets::search(uint64_t address) {
  // The first of a chain needs no lock, and few chains have a second.
  const table::Cell<int>& bucket = buckets_[address % kBuckets];
  if (const int first = bucket.get(); first != 0 && fits(first - 1, address)) return first - 1;
  const std::lock_guard lock(chains_);
  int link = bucket.get();
  while (link != 0 && !fits(link - 1, address)) link = sockets_[link - 1].next_in_bucket.get();
  return link - 1;
}

void Sockets::report_idle() {
  for (int fd = 0, end = end_.acquire(); fd < end; ++fd) {
    const Socket& socket = sockets_[fd];
    const table::RouteId route = socket.route.get();
    if (route != 0 && session_.leases.phase(socket.lease.get()) == Phase::free) {
      session_.recorder.inspector.idle_connection(route, socket.cookie.get());
    }
  }
}

}  // namespace leasewatch::curl
