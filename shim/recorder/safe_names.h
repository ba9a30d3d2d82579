#pragma once

// Names that come from the service may hold anything. Only the parts that have a known, harmless form are kept.

#include <algorithm>

#include "shim/recorder/system.h"
#include "shim/table/layout.h"

namespace leasewatch::shim {

class SafeName {
 public:
  std::string_view text() const { return {bytes_.data(), length_}; }

  // What does not fit is left out.
  void append(std::string_view more) {
    more = at_most(more, bytes_.size() - length_);
    std::copy(more.begin(), more.end(), bytes_.begin() + length_);
    length_ += more.size();
  }

 private:
  std::array<char, table::kMaxTextLength> bytes_;
  size_t length_ = 0;
};

// Of a URL of any scheme, JDBC's included, this keeps the scheme, hosts and ports. " via ADDRESS" and " from INTERFACE"
// may follow a bare address. Plain words are kept whole, and anything else is "invalid". `label` is a name that the
// service gave its pool, and is added in brackets if it is one plain word.
SafeName safe_route_name(std::string_view address, std::string_view label = {});

// Keeps the words and numbers that a thread factory makes, as in "http-nio-8080-exec-3", and ends in "..." if there was
// more. Servers and loggers add requests, users and tokens after those.
SafeName safe_thread_name(std::string_view name);

}  // namespace leasewatch::shim
