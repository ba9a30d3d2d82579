#pragma once

// A keep-alive HTTPS pool for one host, which reports its leases through leasewatch.h.

#include <leasewatch.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

namespace https {

class Connection {
 public:
  Connection(boost::asio::io_context& io, boost::asio::ssl::context& tls, std::string host)
      : stream_(io, tls), host_(std::move(host)) {}
  // Only Pool::give_back() frees a slot, so one that is destroyed while leased has taken its slot with it.
  ~Connection() { lease_.lost(); }

  // Reads the whole response, and returns its status.
  unsigned get(const std::string& target);

 private:
  friend class Pool;

  boost::asio::ssl::stream<boost::asio::ip::tcp::socket> stream_;
  std::string host_;
  bool reusable_ = true;
  leasewatch_outcome why_closed_ = LEASEWATCH_DISCARDED;
  leasewatch::Lease lease_;
  leasewatch::Connection watched_{};
};

class Pool {
 public:
  Pool(std::string host, std::string port, const std::string& ca_file, uint32_t limit);

  // Null if no slot came free in time.
  std::unique_ptr<Connection> take(uint32_t timeout_ms);
  void give_back(std::unique_ptr<Connection> connection);

 private:
  void connect(Connection& connection);

  std::string host_;
  std::string port_;
  boost::asio::io_context io_;
  boost::asio::ssl::context tls_{boost::asio::ssl::context::tls_client};
  leasewatch::Pool watched_;
  leasewatch::Route route_;
  std::mutex mutex_;
  std::condition_variable slot_freed_;
  uint32_t free_slots_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace https
