#pragma once

#include <functional>
#include <list>
#include <string>

namespace leasewatch {

// The server's connections. At a limit it drops an old one rather than refuse a new one, so that clients who sit on
// connections or leave responses unread cannot lock a scrape out.
class ConnectionLimiter {
 public:
  static constexpr size_t kMostConnections = 64;
  static constexpr size_t kMostUnsentBytes = size_t{32} << 20;

  struct Entry {
    std::string peer;
    std::function<void()> drop;  // empty once it has been called
    size_t unsent_bytes = 0;
  };
  using Handle = std::list<Entry>::iterator;

  Handle join(std::string peer, std::function<void()> drop);
  // A response of this size starts on its way; with 0, it has gone.
  void sending(Handle entry, size_t bytes);
  void leave(Handle entry) { entries_.erase(entry); }

 private:
  void trim(size_t limit, const Entry& spared, size_t (*weight)(const Entry&));

  std::list<Entry> entries_;  // the longest quiet first
};

}  // namespace leasewatch
