// The two parts of a URL that the agent reads.

#include <fmt/core.h>

#include <charconv>
#include <sstream>

#include "agent/serve/http.h"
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

}  // namespace leasewatch
