#pragma once

#include "agent/snapshot/names.h"

namespace leasewatch {

// The part of the advice that depends on the client and its version.
struct ClientAdvice {
  std::string_view client;  // the start of the client's name and version
  std::string_view return_lease;
  std::string_view evictor;      // why the client's own clean-up does not bring a lost lease back
  std::string_view route_limit;  // settings, as the user would search for them
  std::string_view pool_limit;
  Names<Timeout> timeouts;
  std::string_view keep_connection;  // for responses that are closed unread
  std::string_view outlive_peer;     // for connections that the peer closes first
  std::string_view library_fix;      // for slots that the library loses
  std::string_view closes_on_error;  // the end of the name of a function that closes the pool on an Error
};

const ClientAdvice& advice_for(std::string_view client);

}  // namespace leasewatch
