#pragma once

#include "shim/curl/library.h"
#include "shim/curl/options.h"

namespace leasewatch::curl {

// Such as "https://reviews:443 via http://proxy:3128 from 10.0.0.2". Empty unless the origin is one of HTTP's.
using RouteName = std::array<char, 512>;

// A `port` that is not 0 overrules the origin's.
RouteName name_route(const Library& library, const char* origin, Value port, const RouteOptions& options);

// Of the environment variables that a name may depend on.
uint64_t hash_of_proxy_variables();

}  // namespace leasewatch::curl
