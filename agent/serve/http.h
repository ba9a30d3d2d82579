#pragma once

#include <functional>
#include <map>
#include <string>

namespace leasewatch {

inline constexpr std::string_view kDefaultAddress = "127.0.0.1:19470";

struct Request {
  std::string path;
  std::map<std::string, std::string> query;  // not percent-decoded
};

// Reads "/path?name=value&…".
Request parse_target(std::string_view target);

struct Response {
  unsigned status = 200;
  std::string_view type = "text/plain; charset=utf-8";
  std::string body;
};

using Handler = std::function<Response(const Request&)>;

struct Address {
  std::string host;  // empty for every interface
  std::string port;
};

// Reads "host:port", "[::1]:port" or ":port". Throws Error.
Address parse_address(std::string_view text);

// How to reach an agent.
struct AgentAccess {
  std::string address{kDefaultAddress};  // may start with http:// or https://; a file below implies the latter
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
};

// The body of a GET. Throws Error, which says what to do, also on any status but 200.
std::string http_get(const AgentAccess& agent, const std::string& target);

}  // namespace leasewatch
