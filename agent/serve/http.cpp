#include "agent/serve/http.h"

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>

#include "agent/serve/tls.h"
#include "agent/util/error.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using boost::system::error_code;

constexpr auto kPatience = std::chrono::seconds(30);
constexpr size_t kLargestBody = size_t{256} << 20;
constexpr size_t kLongestQuote = 200;

// One GET, a step at a time. The steps are asynchronous only because Beast times no others.
class Exchange {
 public:
  explicit Exchange(std::string authority) : authority_(std::move(authority)), address_(parse_address(authority_)) {}

  void connect() {
    const auto endpoints = asio::ip::tcp::resolver(context_).resolve(address_.host, address_.port, error_);
    socket_.expires_after(kPatience);
    if (!error_) socket_.async_connect(endpoints, KeepError{&error_});
    finish("no agent answers", "start `leasewatch agent`, or name a process with --pid");
  }

  std::string get(const std::string& target) { return get(socket_, target, "check that it is an agent's address"); }

  std::string get(const std::string& target, const TlsContext& tls) {
    SSL_CTX_up_ref(tls.get());
    asio::ssl::context settings(tls.get());
    asio::ssl::stream<beast::tcp_stream&> stream(socket_, settings);
    SSL* session = stream.native_handle();
    const std::string host = address_.host.empty() ? "localhost" : address_.host;
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1) {
      SSL_set_tlsext_host_name(session, host.c_str());
      if (SSL_set1_host(session, host.c_str()) != 1) throw Error(printable(host) + " is not a host name", kExitUsage);
    }
    stream.async_handshake(asio::ssl::stream_base::client, KeepError{&error_});
    context_.run();
    if (const auto verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
      throw Error(
          fmt::format("the certificate of {} is not trusted: {}; give its CA with --agent-ca, and use a name "
                      "that it has",
                      printable(authority_), X509_verify_cert_error_string(verdict)));
    }
    constexpr std::string_view kClientAdvice = "if it checks clients, give --agent-cert and --agent-key";
    finish("the TLS handshake failed", fmt::format("if it serves plain HTTP, leave out https://; {}", kClientAdvice));
    return get(stream, target, kClientAdvice);
  }

 private:
  struct KeepError {
    error_code* kept;
    void operator()(error_code result, const auto&... /*detail*/) const { *kept = result; }
  };

  void finish(std::string_view failure, std::string_view advice) {
    context_.run();
    context_.restart();
    if (error_) throw Error(fmt::format("{} at {}: {}; {}", failure, printable(authority_), error_.message(), advice));
  }

  template <class Stream>
  std::string get(Stream& stream, const std::string& target, std::string_view advice) {
    http::request<http::empty_body> request(http::verb::get, target, 11);
    request.set(http::field::host, authority_);
    http::async_write(stream, request, KeepError{&error_});
    finish("the request failed", advice);
    beast::flat_buffer buffer;
    buffer.reserve(size_t{64} << 10);  // Beast reads no more at a time than it has room for
    http::response_parser<http::string_body> parser;
    parser.body_limit(kLargestBody);
    http::async_read(stream, buffer, parser, KeepError{&error_});
    finish("the request failed", advice);

    auto response = parser.release();
    std::string& body = response.body();
    if (response.result_int() != 200) {
      throw Error(fmt::format("the agent at {} answered {}: {}", printable(authority_), response.result_int(),
                              printable(body.substr(0, std::min(body.find('\n'), kLongestQuote)))));
    }
    return std::move(body);
  }

  std::string authority_;
  Address address_;
  asio::io_context context_;
  beast::tcp_stream socket_{context_};
  error_code error_;
};

}  // namespace

std::string http_get(const AgentAccess& agent, const std::string& target) {
  std::string_view authority = agent.address;
  const bool tls = authority.starts_with("https://") || !agent.ca_file.empty() || !agent.cert_file.empty();
  if (tls && authority.starts_with("http://")) throw Error("--agent-ca and --agent-cert need https://", kExitUsage);
  if (authority.starts_with(tls ? "https://" : "http://")) authority.remove_prefix(authority.find("//") + 2);
  if (authority.ends_with('/')) authority.remove_suffix(1);

  const TlsContext context = tls ? client_context(agent) : nullptr;
  Exchange exchange{std::string(authority)};
  exchange.connect();
  return tls ? exchange.get(target, context) : exchange.get(target);
}

}  // namespace leasewatch
