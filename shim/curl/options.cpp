#include "shim/curl/options.h"

#include <algorithm>

namespace leasewatch::curl {
namespace {

uint64_t hash_of(Value number) { return static_cast<uint64_t>(number); }
uint64_t hash_of(const native::OwnedText& text) { return text.get() != nullptr ? shim::fingerprint(text.get()) : 0; }

// The hash depends on the values alone, and not on the order or the number of the calls that set them.
template <class Field>
void set_field(RouteOptions& route, Field& field, const auto& value) {
  const auto share = [&] {
    const auto place = std::bit_cast<uintptr_t>(&field) - std::bit_cast<uintptr_t>(&route);
    const uint64_t hash = hash_of(field);
    return hash != 0 ? shim::mix(shim::mix(0, hash), place) : 0;
  };
  route.hash ^= share();
  field = Field(value);
  route.hash ^= share();
}

[[gnu::noinline]] void set_text(RouteOptions& route, native::OwnedText& field, Value text) {
  set_field(route, field, std::bit_cast<const char*>(text));
}

[[gnu::noinline]] void set_number(RouteOptions& route, Value& field, Value number) { set_field(route, field, number); }

Value from_seconds(Value seconds) { return std::clamp<Value>(seconds, 0, INT32_MAX) * 1000; }

}  // namespace

void remember(Options& options, int option, Value value) {
  RouteOptions& route = options.route;
  switch (option) {
    case kUrlHandle: options.url_handle = std::bit_cast<void*>(value); break;
    case kPort: options.port = value; break;
    case kTimeout: options.timeout_ms = from_seconds(value); break;
    case kTimeoutMs: options.timeout_ms = value; break;
    case kConnectTimeout: options.connect_timeout_ms = from_seconds(value); break;
    case kConnectTimeoutMs: options.connect_timeout_ms = value; break;
    case kLowSpeedLimit: options.low_speed_limit = value; break;
    case kLowSpeedTime: options.low_speed_ms = from_seconds(value); break;
    case kConnectOnly: options.connect_only = value != 0; break;
    case kForbidReuse: options.forbid_reuse = value != 0; break;
    case kReadFunction: options.has_read_function = value != 0; break;
    case kUpload:
    case kPut:
    case kPost:
    case kFormPost: options.may_send_body |= value != 0; break;
    case kDefaultProtocol: set_text(route, route.default_protocol, value); break;
    case kProxy: set_text(route, route.proxy, value); break;
    case kPreProxy: set_text(route, route.pre_proxy, value); break;
    case kNoProxy: set_text(route, route.no_proxy, value); break;
    case kUnixSocket:
    case kAbstractUnixSocket: set_text(route, route.unix_socket, value); break;
    case kInterface: set_text(route, route.interface, value); break;
    case kProxyType: set_number(route, route.proxy_type, value); break;
    case kProxyPort: set_number(route, route.proxy_port, value); break;
    case kProxyTunnel: set_number(route, route.tunnels, value); break;
    case kConnectTo: set_number(route, route.connect_to, value != 0 ? 1 : 0); break;
    default: break;
  }
}

}  // namespace leasewatch::curl
