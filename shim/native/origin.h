#pragma once

#include <array>

#include "shim/recorder/fingerprint.h"

namespace leasewatch::native {

// A URL's scheme, host and port as they were written: all of it that may be kept. Empty if it is too long.
class Origin {
 public:
  void assign(const char* url) {
    if (url == nullptr || !starts(url)) cut_from(url != nullptr ? url : "");
  }

  std::string_view text() const { return {text_.data(), length_}; }
  const char* c_str() const { return length_ != 0 ? text_.data() : ""; }
  uint64_t hash() const { return hash_; }

 private:
  // A handle's next URL tends to have the same origin as its last. After a colon or a slash, a slash does not end one.
  bool starts(const char* url) const {
    if (length_ == 0 || text_[length_ - 1] == ':' || text_[length_ - 1] == '/') return false;
    return std::strncmp(url, text_.data(), length_) == 0 && url[length_] == '/' &&
           std::strchr(url + length_, '@') == nullptr;
  }
  void cut_from(const char* url);

  size_t length_ = 0;
  uint64_t hash_ = 0;
  std::array<char, 280> text_;
};

// A password with a bare slash in it ends the origin early, and its start would pass for a host or a port.
bool may_show_credentials(const char* url);

}  // namespace leasewatch::native
