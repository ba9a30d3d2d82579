// libcurl does not say which proxy a transfer will use, so its choice is made again here, by its rules.

#include "shim/curl/route_name.h"

#include <algorithm>

#include "shim/curl/no_proxy.h"
#include "shim/curl/url.h"

namespace leasewatch::curl {
namespace {

constexpr long kSocksPort = 1080;
constexpr long kHttpsPort = 443;

bool is_set(const char* text) { return text != nullptr && *text != '\0'; }
long number_in(const UrlText& text) { return std::strtol(text.get(), nullptr, 10); }

template <class... Values>
void append(RouteName& name, const char* format, Values... values) {
  const size_t length = std::strlen(name.data());
  std::snprintf(name.data() + length, name.size() - length, format, values...);
}

void append_endpoint(RouteName& name, const char* scheme, const char* host, long port) {
  char* start = name.data() + std::strlen(name.data());
  append(name, "%s://%s:%ld", scheme, host, port);
  // Not tolower(), which goes by the service's locale.
  for (char* at = start; *at != '\0'; ++at) *at = *at >= 'A' && *at <= 'Z' ? static_cast<char>(*at - 'A' + 'a') : *at;
}

const char* first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); is_set(value)) return value;
  }
  return nullptr;
}

const char* proxy_variable(bool tls) {
  return tls ? first_variable({"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})
             : first_variable({"http_proxy", "all_proxy", "ALL_PROXY"});
}

const char* no_proxy_variable() { return first_variable({"no_proxy", "NO_PROXY"}); }

struct Proxies {
  const char* first = nullptr;  // SOCKS, on the way to the other
  const char* last = nullptr;
};

Proxies choose_proxies(const Library& library, const RouteOptions& options, bool tls, const char* host) {
  if (options.unix_socket.get() != nullptr) return {};
  Proxies proxies{options.pre_proxy.get(), options.proxy.get()};
  if (proxies.first == nullptr && proxies.last == nullptr) proxies.last = proxy_variable(tls);
  if (!is_set(proxies.first) && !is_set(proxies.last)) return {};
  const char* exempt = options.no_proxy.get();
  if (exempt == nullptr) exempt = no_proxy_variable();
  return exempt != nullptr && is_exempt_from_proxy(host, exempt, library.version) ? Proxies{} : proxies;
}

// Returns whether the proxy speaks HTTP.
bool append_proxy(RouteName& name, const Library& library, const char* proxy, Value type, Value usual_port) {
  const Url url(library, proxy, kGuessScheme | kAnyScheme);
  if (!url.valid() || native::may_show_credentials(proxy)) {
    append(name, " via %s", "invalid");
    return false;
  }
  const UrlText written = url.part(kScheme);
  const bool goes_by_type = std::strstr(proxy, ":/") == nullptr ||
                            (std::strcmp(written.get(), "http") == 0 && library.version < kHeedsProxyScheme);
  const char* scheme =
      goes_by_type ? kProxySchemes[std::clamp<Value>(type, 0, kProxySchemes.size() - 1)] : written.get();
  const bool speaks_http = std::string_view(scheme).starts_with("http");

  const UrlText host = url.part(kHost);
  const UrlText path = url.part(kPath);
  if (!speaks_http && strcasecmp(host.get(), "localhost") == 0 && std::strlen(path.get()) > 1) {
    append(name, " via %s+unix:%s", scheme, path.get());
    return false;
  }
  long port = number_in(url.part(kUrlPort));
  if (port == 0) port = usual_port;
  if (port == 0) port = std::strcmp(scheme, "https") == 0 ? kHttpsPort : kSocksPort;
  append(name, "%s", " via ");
  append_endpoint(name, scheme, host.get(), port);
  return speaks_http;
}

}  // namespace

RouteName name_route(const Library& library, const char* origin, Value port, const RouteOptions& options) {
  RouteName written{};
  const char* protocol = options.default_protocol.get();
  if (protocol != nullptr && std::strchr(origin, '/') == nullptr) append(written, "%s://", protocol);
  append(written, "%s", origin);
  const Url url(library, written.data(), kGuessScheme);
  const UrlText scheme = url.part(kScheme);
  const bool tls = std::strcmp(scheme.get(), "https") == 0;
  if (!url.valid() || (!tls && std::strcmp(scheme.get(), "http") != 0)) return {};

  const UrlText host = url.part(kHost);
  const auto [first, last] = choose_proxies(library, options, tls, host.get());
  RouteName way{};
  if (is_set(first)) append_proxy(way, library, first, kSocks4Proxy, options.proxy_port);
  const bool to_http_proxy = is_set(last) && append_proxy(way, library, last, options.proxy_type, options.proxy_port);
  if (const char* path = options.unix_socket.get()) append(way, " via unix:%s", path);
  if (const char* interface = options.interface.get()) append(way, " from %s", interface);

  RouteName name{};
  // With no tunnel, all hosts share the proxy's connections and its limit.
  if (to_http_proxy && !tls && options.tunnels == 0 && options.connect_to == 0) {
    append(name, "%s", "http://*");
  } else {
    append_endpoint(name, scheme.get(), host.get(), port != 0 ? port : number_in(url.part(kUrlPort, kDefaultPort)));
  }
  append(name, "%s", way.data());
  return name;
}

uint64_t hash_of_proxy_variables() {
  uint64_t hash = 0;
  for (const char* value : {proxy_variable(false), proxy_variable(true), no_proxy_variable()}) {
    hash = shim::mix(hash, shim::fingerprint(value != nullptr ? value : ""));
  }
  return hash;
}

}  // namespace leasewatch::curl
