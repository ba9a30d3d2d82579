#include "https_pool.h"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

namespace https {

namespace asio = boost::asio;
namespace http = boost::beast::http;

unsigned Connection::get(const std::string& target) {
  http::request<http::empty_body> request(http::verb::get, target, 11);
  request.set(http::field::host, host_);
  http::response<http::string_body> response;
  boost::beast::flat_buffer buffer;
  reusable_ = false;
  lease_.request(LEASEWATCH_FOREVER);
  try {
    http::write(stream_, request);
    http::read(stream_, buffer, response);
  } catch (const boost::system::system_error&) {
    lease_.failed(false);
    throw;
  }
  lease_.response(response.result_int());
  reusable_ = response.keep_alive();
  if (!reusable_) why_closed_ = LEASEWATCH_SERVER_CLOSE;
  return response.result_int();
}

Pool::Pool(std::string host, std::string port, const std::string& ca_file, uint32_t limit)
    : host_(std::move(host)),
      port_(std::move(port)),
      watched_({.client = "https_pool", .own_code = "https::", .route_limit = limit}),
      route_(watched_.route(("https://" + host_ + ":" + port_).c_str())),
      free_slots_(limit) {
  tls_.load_verify_file(ca_file);
  tls_.set_verify_mode(asio::ssl::verify_peer);
  tls_.set_verify_callback(asio::ssl::host_name_verification(host_));
}

std::unique_ptr<Connection> Pool::take(uint32_t timeout_ms) {
  leasewatch::Lease lease = route_.wait(timeout_ms);
  std::unique_lock lock(mutex_);
  if (!slot_freed_.wait_for(lock, std::chrono::milliseconds(timeout_ms), [this] { return free_slots_ != 0; })) {
    lease.timed_out();
    return nullptr;
  }
  --free_slots_;
  const bool is_new = idle_.empty();
  auto connection = is_new ? std::make_unique<Connection>(io_, tls_, host_) : std::move(idle_.back());
  if (!is_new) idle_.pop_back();
  route_.idle(idle_.size());
  lease.grant(&connection->watched_);
  connection->lease_ = std::move(lease);
  lock.unlock();

  try {
    if (is_new) connect(*connection);
  } catch (const boost::system::system_error&) {
    connection->lease_.failed(false);
    connection->reusable_ = false;
    give_back(std::move(connection));
    throw;
  }
  return connection;
}

void Pool::connect(Connection& connection) {
  connection.lease_.connecting(LEASEWATCH_FOREVER);
  const asio::ip::tcp::endpoint address = *asio::ip::tcp::resolver(io_).resolve(host_, port_).begin();
  asio::ip::tcp::socket& socket = connection.stream_.next_layer();
  socket.open(address.protocol());
  socket.set_option(asio::ip::tcp::no_delay(true));
  connection.lease_.socket(connection.watched_, socket.native_handle());
  socket.connect(address);
  SSL_set_tlsext_host_name(connection.stream_.native_handle(), host_.c_str());
  connection.stream_.handshake(asio::ssl::stream_base::client);
  connection.lease_.connected();
}

void Pool::give_back(std::unique_ptr<Connection> connection) {
  connection->lease_.release(connection->reusable_ ? LEASEWATCH_REUSED : connection->why_closed_,
                             &connection->watched_);
  const std::lock_guard lock(mutex_);
  if (connection->reusable_) idle_.push_back(std::move(connection));
  route_.idle(idle_.size());
  ++free_slots_;
  slot_freed_.notify_one();
}

}  // namespace https
