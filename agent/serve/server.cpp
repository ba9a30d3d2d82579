#include "agent/serve/server.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <sstream>
#include <utility>

#include "agent/serve/connection_limiter.h"
#include "agent/serve/tls.h"
#include "agent/util/error.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr uint32_t kLargestRequest = 16384;
constexpr auto kIdleLimit = std::chrono::seconds(30);
constexpr const char* kMetricsOnly =
    "This agent gives other hosts only /metrics and /-/healthy (--web.remote-metrics-only). Its page, reports and "
    "runbook are served on its loopback address: in Kubernetes, reach them with kubectl port-forward.\n";

struct Server {
  tcp::acceptor acceptor;
  Handler handler;
  ServerTls tls;
  bool remote_metrics_only = false;
  ConnectionLimiter limiter;
};

struct Connection {
  std::shared_ptr<Server> server;
  beast::tcp_stream socket;
  bool metrics_only = false;
  ConnectionLimiter::Handle entry;
};

using Message = http::response<http::string_body>;
using Parser = http::request_parser<http::empty_body>;

Message message_of(Response response, unsigned version = 11) {
  Message message(static_cast<http::status>(response.status), version);
  message.set(http::field::content_type, std::string(response.type));
  message.set(http::field::cache_control, "no-store");
  message.set("X-Content-Type-Options", "nosniff");
  message.set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'");
  message.keep_alive(false);
  message.content_length(response.body.size());
  message.body() = std::move(response.body);
  return message;
}

Message refusal(unsigned status, std::string_view reason) {
  return message_of({.status = status, .body = fmt::format("{}\n", reason)});
}

Message answer(const Connection& connection, const Parser& parser) {
  const auto& request = parser.get();
  const bool head = request.method() == http::verb::head;
  if (!head && request.method() != http::verb::get) {
    Message message = refusal(405, "Only GET and HEAD are served.");
    message.set(http::field::allow, "GET, HEAD");
    return message;
  }
  if (!parser.is_done()) return refusal(413, "A request may have no body.");
  const Request asked = parse_target({request.target().data(), request.target().size()});
  const bool allowed = !connection.metrics_only || asked.path == "/metrics" || asked.path == "/-/healthy";
  Message message = message_of(
      allowed ? connection.server->handler(asked) : Response{.status = 403, .body = kMetricsOnly}, request.version());
  message.keep_alive(request.keep_alive());
  if (head) message.body().clear();
  return message;
}

// True if the connection goes on.
template <class Stream>
asio::awaitable<bool> send(Connection& connection, Stream& stream, Message message) {
  connection.server->limiter.sending(connection.entry, message.body().size());
  connection.socket.expires_after(kIdleLimit);
  error_code error;
  co_await http::async_write(stream, message, asio::redirect_error(asio::use_awaitable, error));
  connection.server->limiter.sending(connection.entry, 0);
  co_return !error && message.keep_alive();
}

template <class Stream>
asio::awaitable<void> converse(Connection& connection, Stream& stream) {
  beast::flat_buffer buffer(kLargestRequest);
  for (bool more = true; more;) {
    Parser parser;
    parser.header_limit(kLargestRequest);
    connection.socket.expires_after(kIdleLimit);
    error_code error;
    const size_t size =
        co_await http::async_read_header(stream, buffer, parser, asio::redirect_error(asio::use_awaitable, error));
    Message message;
    // Beast's limit starts again after the first read, so the total is checked here.
    if (error == http::error::header_limit || error == http::error::buffer_overflow || size > kLargestRequest) {
      message = refusal(431, fmt::format("A request may have {} bytes.", kLargestRequest));
    } else if (!error) {
      message = answer(connection, parser);
    } else if (error.category() == make_error_code(http::error::bad_method).category() && parser.got_some()) {
      message = refusal(400, "That is not an HTTP request without a body.");
    } else {
      break;
    }
    more = co_await send(connection, stream, std::move(message));
  }
}

asio::awaitable<void> converse_in_tls(Connection& connection) {
  const std::shared_ptr<const ServerTls::Loaded> tls = connection.server->tls.current();
  SSL_CTX_up_ref(tls->context.get());
  asio::ssl::context context(tls->context.get());
  asio::ssl::stream<beast::tcp_stream&> stream(connection.socket, context);
  connection.socket.expires_after(kIdleLimit);
  error_code error;
  co_await stream.async_handshake(asio::ssl::stream_base::server, asio::redirect_error(asio::use_awaitable, error));
  if (error.category() == asio::error::get_ssl_category() && ERR_GET_REASON(error.value()) == SSL_R_HTTP_REQUEST) {
    co_await send(
        connection, connection.socket,
        refusal(400, "This agent serves TLS: use https://, as in --agent https://HOST:PORT --agent-ca FILE."));
  }
  if (error) co_return;
  if (client_allowed(stream.native_handle(), tls->settings)) {
    co_await converse(connection, stream);
  } else {
    co_await send(connection, stream, refusal(403, "The client's certificate has none of client_allowed_sans."));
  }
  co_await stream.async_shutdown(asio::redirect_error(asio::use_awaitable, error));
}

bool is_loopback(const asio::ip::address& address) {
  const bool mapped = address.is_v6() && address.to_v6().is_v4_mapped();
  return mapped ? asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).is_loopback() : address.is_loopback();
}

void admit(const std::shared_ptr<Server>& server, tcp::socket socket) {
  error_code error;
  std::ignore = socket.set_option(tcp::no_delay(true), error);
  // Or the kernel would go on holding a response that was not read, long after the connection was closed.
  const int patience_ms = std::chrono::milliseconds(kIdleLimit).count();
  setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_USER_TIMEOUT, &patience_ms, sizeof patience_ms);
  const tcp::endpoint peer = socket.remote_endpoint(error);
  if (error) return;
  // Both ends count, since a service mesh passes others' requests on from a loopback address to the pod's own.
  const bool local = is_loopback(peer.address()) && is_loopback(socket.local_endpoint(error).address());
  auto connection = std::make_shared<Connection>(
      Connection{server, beast::tcp_stream(std::move(socket)), server->remote_metrics_only && !local});
  connection->entry = server->limiter.join(peer.address().to_string(), [open = &connection->socket] { open->close(); });
  asio::co_spawn(server->acceptor.get_executor(),
                 server->tls.enabled() ? converse_in_tls(*connection) : converse(*connection, connection->socket),
                 [connection](const std::exception_ptr&) { connection->server->limiter.leave(connection->entry); });
}

asio::awaitable<void> accept_forever(std::shared_ptr<Server> server) {
  for (;;) {
    error_code error;
    tcp::socket socket = co_await server->acceptor.async_accept(asio::redirect_error(asio::use_awaitable, error));
    if (error) {
      // Out of descriptors, most likely, and trying again at once would spin.
      asio::steady_timer pause(server->acceptor.get_executor(), std::chrono::milliseconds(100));
      co_await pause.async_wait(asio::use_awaitable);
    } else {
      admit(server, std::move(socket));
    }
  }
}

tcp::acceptor listen_on(asio::io_context& context, const Address& address) {
  const auto resolve = [&](const std::string& host) {
    return tcp::resolver(context).resolve(host, address.port, tcp::resolver::passive).begin()->endpoint();
  };
  tcp::acceptor acceptor(context);
  tcp::endpoint endpoint = resolve(address.host.empty() ? "::" : address.host);
  error_code error;
  if (acceptor.open(endpoint.protocol(), error) && address.host.empty()) endpoint = resolve("0.0.0.0");  // no IPv6 here
  if (!acceptor.is_open()) acceptor.open(endpoint.protocol());
  fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
  if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false));
  acceptor.set_option(tcp::acceptor::reuse_address(true));
  acceptor.bind(endpoint);
  acceptor.listen();
  return acceptor;
}

}  // namespace

std::string serve(EventLoop& loop, const WebOptions& options, Handler handler) {
  const Address address = parse_address(options.listen_address);
  ServerTls tls(options.config_file);
  try {
    auto server = std::make_shared<Server>(
        Server{listen_on(loop.context(), address), std::move(handler), std::move(tls), options.remote_metrics_only});
    asio::co_spawn(loop.context(), accept_forever(server), asio::detached);
    std::ostringstream url;
    url << (server->tls.enabled() ? "https://" : "http://") << server->acceptor.local_endpoint();
    return url.str();
  } catch (const boost::system::system_error& error) {
    throw Error(fmt::format("cannot listen on {}: {}", printable(options.listen_address), error.code().message()));
  }
}

}  // namespace leasewatch
