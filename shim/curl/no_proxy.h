#pragma once

#include <string_view>

namespace leasewatch::curl {

// Whether that version of libcurl finds the host, written as in a URL, in a list for CURLOPT_NOPROXY or `no_proxy`.
bool is_exempt_from_proxy(std::string_view host, std::string_view list, unsigned version);

}  // namespace leasewatch::curl
