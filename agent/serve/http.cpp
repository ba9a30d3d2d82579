#include "agent/serve/http.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>  // Asio 1.18 needs it first

#include <boost/asio/io_context.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>

#include "agent/util/error.h"
#include "agent/util/text.h"

namespace leasewatch {

Address parse_address(std::string_view text) {
  const size_t colon = text.rfind(':');
  const std::string_view port = text.substr(colon + 1);
  uint16_t number = 0;
  const auto [end, error] = std::from_chars(port.begin(), port.end(), number);
  if (colon == std::string_view::npos || error != std::errc{} || end != port.end()) {
    throw Error(fmt::format("\"{}\" is not an address: write HOST:PORT, as in {}", printable(text), kDefaultAddress),
                kExitUsage);
  }
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {std::string(host), std::string(port)};
}

std::string http_get(const std::string& address, const std::string& target) {
  namespace http = boost::beast::http;
  using boost::system::error_code;
  constexpr auto kPatience = std::chrono::seconds(30);
  constexpr size_t kLargestBody = size_t{256} << 20;

  const Address parts = parse_address(address);
  boost::asio::io_context context;
  boost::beast::tcp_stream stream(context);
  http::request<http::empty_body> request(http::verb::get, target, 11);
  request.set(http::field::host, address);
  boost::beast::flat_buffer buffer;
  http::response_parser<http::string_body> parser;
  parser.body_limit(kLargestBody);

  error_code error;
  const auto keep_error = [&](error_code result, const auto& /*detail*/) { error = result; };
  const auto finish_step = [&] {
    context.run();
    context.restart();
    if (error) throw Error(fmt::format("no agent answers at {}: {}", address, error.message()));
  };
  const auto endpoints = boost::asio::ip::tcp::resolver(context).resolve(parts.host, parts.port, error);
  finish_step();
  stream.expires_after(kPatience);
  stream.async_connect(endpoints, keep_error);
  finish_step();
  http::async_write(stream, request, keep_error);
  finish_step();
  http::async_read(stream, buffer, parser, keep_error);
  finish_step();

  auto response = parser.release();
  if (response.result_int() != 200) {
    throw Error(fmt::format("the agent at {} answered {}: {}", address, response.result_int(),
                            printable(response.body().substr(0, std::min<size_t>(response.body().find('\n'), 200)))));
  }
  return std::move(response.body());
}

}  // namespace leasewatch
