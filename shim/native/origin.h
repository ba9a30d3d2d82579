#pragma once

#include <algorithm>
#include <cstring>

#include "shim/recorder/system.h"

namespace leasewatch::native {

// A URL's scheme, host and port as they were written: all of it that may be kept. Empty if it is too long.
class Origin {
 public:
  void assign(const char* url) {
    if (url != nullptr && starts(url)) return;
    length_ = 0;
    if (url == nullptr) return;
    const size_t first_stop = std::strcspn(url, "/?#");
    const bool has_scheme = first_stop != 0 && url[first_stop - 1] == ':' && url[first_stop] == '/' &&
                            std::memchr(url, '@', first_stop) == nullptr;
    const size_t scheme = has_scheme ? first_stop + std::strspn(url + first_stop, "/") : 0;
    std::string_view host(url + scheme, std::strcspn(url + scheme, "/?#"));
    host.remove_prefix(host.rfind('@') + 1);
    if (scheme + host.size() >= text_.size()) return;
    *std::copy(host.begin(), host.end(), std::copy_n(url, scheme, text_.begin())) = '\0';
    length_ = scheme + host.size();
  }

  std::string_view text() const { return {text_.data(), length_}; }
  const char* c_str() const { return length_ != 0 ? text_.data() : ""; }

 private:
  // A handle's next URL tends to have the same origin as its last. After a colon or a slash, a slash does not end one.
  bool starts(const char* url) const {
    if (length_ == 0 || text_[length_ - 1] == ':' || text_[length_ - 1] == '/') return false;
    return std::strncmp(url, text_.data(), length_) == 0 && url[length_] == '/';
  }

  size_t length_ = 0;
  std::array<char, 280> text_;
};

}  // namespace leasewatch::native
