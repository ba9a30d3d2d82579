#pragma once

// libcurl's open sockets, by descriptor. A transfer that reuses one is told only its addresses.

#include "shim/curl/handles.h"

namespace leasewatch::curl {

struct Socket {
  table::Cell<uint64_t> cookie;      // 0 once closed
  table::Cell<uint64_t> address;     // 0 until connected
  table::Cell<shim::LeaseId> lease;  // the last one on it
  table::Cell<shim::Receipt> receipt;
  table::Cell<Easy*> holder;
  table::Cell<const Multi*> holders_multi;
  table::Cell<table::RouteId> route;
  table::Cell<bool> multiplexed;
  table::Cell<int> next_in_bucket;  // one more than a descriptor, or 0

  // False if `easy` is not the holder. Only through a share handle can another thread be taking the socket meanwhile.
  bool vacate(Easy* easy, bool shared) {
    if (shared) return holder.replace(easy, nullptr);
    if (holder.get() != easy) return false;
    holder.set(nullptr);
    return true;
  }
};

// One number for a connection's two ends. Never 0.
uint64_t address_of(const char* remote_ip, int remote_port, int local_port);

class Sockets {
 public:
  // Null if nothing is being recorded, or memory runs out.
  static Sockets* of(Session& session) {
    Sockets* sockets = current();
    return sockets != nullptr ? sockets : create(session);
  }
  static Sockets* current() {
    Sockets* sockets = latest.acquire();
    return sockets != nullptr && &sockets->session_ == Session::current() ? sockets : nullptr;
  }

  // Null unless the descriptor is still that socket.
  Socket* find(int fd, uint64_t cookie) { return cookie != 0 && cookie_of(fd) == cookie ? &sockets_[fd] : nullptr; }
  uint64_t cookie_of(int fd) const { return fd >= 0 && fd < end_.acquire() ? sockets_[fd].cookie.get() : 0; }

  uint64_t opened(int fd);
  void connected(int fd, uint64_t address);
  void closed(int fd);
  // The descriptor, or -1. `likely` is tried first.
  int with_address(uint64_t address, int likely) {
    return cookie_of(likely) != 0 && fits(likely, address) ? likely : search(address);
  }

 private:
  static constexpr int kMostDescriptors = 1 << 20;
  static constexpr size_t kBuckets = 4096;

  explicit Sockets(Session& session) : session_(session) {}
  static Sockets* create(Session& session);
  bool fits(int fd, uint64_t address) const;
  int search(uint64_t address);
  void report_idle();

  static inline constinit table::Cell<Sockets*> latest;

  Session& session_;
  shim::Mutex chains_;
  table::Cell<int> end_;
  shim::ZeroedArray<table::Cell<int>, kBuckets> buckets_;
  shim::GrowingArray<Socket, kMostDescriptors> sockets_;
};

}  // namespace leasewatch::curl
