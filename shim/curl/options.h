#pragma once

// The options that the application has set on an easy handle. libcurl has no call to read them back.

#include <bit>
#include <cstdio>

#include "shim/curl/abi.h"
#include "shim/native/heap.h"
#include "shim/native/origin.h"

namespace leasewatch::curl {

struct Callback {
  Value function = 0;
  Value data = 0;
};

struct Callbacks {
  Callback write{0, std::bit_cast<Value>(stdout)};
  Callback header, sockopt, resolver_start, prereq;
  Value close_socket = 0;
};

// What decides a route, beside the URL.
struct RouteOptions {
  uint64_t hash = 0;  // of the rest
  native::OwnedText default_protocol, proxy, pre_proxy, no_proxy, unix_socket, interface;
  Value proxy_type = 0;
  Value proxy_port = 0;
  Value tunnels = 0;
  Value connect_to = 0;
};

struct Options {
  Callbacks callbacks;
  Value port = 0;
  Value timeout_ms = 0;
  Value connect_timeout_ms = 0;
  Value low_speed_limit = 0;
  Value low_speed_ms = 0;
  void* url_handle = nullptr;
  bool has_url = false;
  bool connect_only = false;
  bool forbid_reuse = false;
  bool has_read_function = false;
  bool may_send_body = false;
  bool unknown = false;  // libcurl may hold others than these
  RouteOptions route;
};

// Null unless the option is the function or the data of a callback that the adapter stands in front of.
inline Value* callback_option(Callbacks& callbacks, int option) {
  switch (option) {
    case kWriteFunction: return &callbacks.write.function;
    case kWriteData: return &callbacks.write.data;
    case kHeaderFunction: return &callbacks.header.function;
    case kHeaderData: return &callbacks.header.data;
    case kResolverStartFunction: return &callbacks.resolver_start.function;
    case kResolverStartData: return &callbacks.resolver_start.data;
    case kSockoptFunction: return &callbacks.sockopt.function;
    case kSockoptData: return &callbacks.sockopt.data;
    case kPrereqFunction: return &callbacks.prereq.function;
    case kPrereqData: return &callbacks.prereq.data;
    case kCloseSocketFunction: return &callbacks.close_socket;
    default: return nullptr;
  }
}

// For any other option that libcurl has accepted, the URL aside.
void remember(Options& options, int option, Value value);

}  // namespace leasewatch::curl
