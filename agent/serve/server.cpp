#include "agent/serve/server.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <sstream>
#include <utility>  // Asio 1.18 needs it first

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>

#include "agent/util/error.h"

namespace leasewatch {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr uint32_t kLargestRequest = 16384;
constexpr size_t kMostConnections = 64;
constexpr auto kIdleLimit = std::chrono::seconds(30);

struct Server {
  tcp::acceptor acceptor;
  Handler handler;
  size_t connections = 0;
};

Request parse_target(std::string_view target) {
  const size_t mark = std::min(target.find('?'), target.size());
  Request request{std::string(target.substr(0, mark))};
  std::istringstream query{std::string(target.substr(std::min(mark + 1, target.size())))};
  for (std::string pair; std::getline(query, pair, '&');) {
    if (const size_t equals = pair.find('='); equals != std::string::npos)
      request.query[pair.substr(0, equals)] = pair.substr(equals + 1);
  }
  return request;
}

http::response<http::string_body> answer(const Handler& handler, const http::request<http::empty_body>& request) {
  const bool head = request.method() == http::verb::head;
  Response response{.status = 405, .body = "Only GET and HEAD are served.\n"};
  if (head || request.method() == http::verb::get)
    response = handler(parse_target({request.target().data(), request.target().size()}));

  http::response<http::string_body> message(static_cast<http::status>(response.status), request.version());
  message.set(http::field::content_type, std::string(response.type));
  message.set(http::field::cache_control, "no-store");
  message.set("X-Content-Type-Options", "nosniff");
  message.set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'");
  message.keep_alive(request.keep_alive());
  message.content_length(response.body.size());
  if (!head) message.body() = std::move(response.body);
  return message;
}

asio::awaitable<void> converse(std::shared_ptr<Server> server, beast::tcp_stream stream) {
  beast::flat_buffer buffer(kLargestRequest);
  error_code error;
  for (bool more = true; more && !error;) {
    http::request_parser<http::empty_body> parser;
    parser.header_limit(kLargestRequest);
    stream.expires_after(kIdleLimit);
    co_await http::async_read(stream, buffer, parser, asio::redirect_error(asio::use_awaitable, error));
    if (error) break;
    auto message = answer(server->handler, parser.get());
    more = message.keep_alive();
    stream.expires_after(kIdleLimit);
    co_await http::async_write(stream, message, asio::redirect_error(asio::use_awaitable, error));
  }
}

asio::awaitable<void> accept_forever(std::shared_ptr<Server> server) {
  for (;;) {
    error_code error;
    tcp::socket socket = co_await server->acceptor.async_accept(asio::redirect_error(asio::use_awaitable, error));
    if (error) {
      // Out of descriptors, most likely, and trying again at once would spin.
      asio::steady_timer pause(server->acceptor.get_executor(), std::chrono::milliseconds(100));
      co_await pause.async_wait(asio::use_awaitable);
    } else if (server->connections < kMostConnections) {
      ++server->connections;
      asio::co_spawn(server->acceptor.get_executor(), converse(server, beast::tcp_stream(std::move(socket))),
                     [server](const std::exception_ptr&) { --server->connections; });
    }
  }
}

}  // namespace

std::string serve(EventLoop& loop, const WebOptions& options, Handler handler) {
  const Address address = parse_address(options.listen_address);
  try {
    tcp::resolver resolver(loop.context());
    const tcp::endpoint endpoint =
        *resolver.resolve(address.host.empty() ? "0.0.0.0" : address.host, address.port, tcp::resolver::passive)
             .begin();
    auto server = std::make_shared<Server>(Server{tcp::acceptor(loop.context(), endpoint), std::move(handler)});
    fcntl(server->acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
    asio::co_spawn(loop.context(), accept_forever(server), asio::detached);
    std::ostringstream url;
    url << "http://" << server->acceptor.local_endpoint();
    return url.str();
  } catch (const boost::system::system_error& error) {
    throw Error(fmt::format("cannot listen on {}: {}", options.listen_address, error.code().message()));
  }
}

}  // namespace leasewatch
