#include "shim/native/origin.h"

namespace leasewatch::native {
namespace {

// User, host and port.
std::string_view authority_of(const char* url) {
  const char* stop = url + std::strcspn(url, "/?#");
  const bool has_scheme =
      stop != url && stop[-1] == ':' && *stop == '/' && std::memchr(url, '@', stop - url) == nullptr;
  if (!has_scheme) return {url, stop};
  while (*stop == '/') ++stop;
  return {stop, std::strcspn(stop, "/?#")};
}

}  // namespace

[[gnu::noinline]] void Origin::cut_from(const char* url) {
  std::string_view host = authority_of(url);
  const auto scheme = static_cast<size_t>(host.data() - url);
  if (const void* at = memrchr(host.data(), '@', host.size())) host = {static_cast<const char*>(at) + 1, host.end()};
  length_ = 0;
  if (scheme + host.size() < text_.size()) {
    length_ = scheme + host.size();
    std::memcpy(text_.data(), url, scheme);
    std::memcpy(text_.data() + scheme, host.data(), host.size());
    text_[length_] = '\0';
  }
  hash_ = shim::fingerprint(text());
}

bool may_show_credentials(const char* url) { return std::strchr(authority_of(url).end(), '@') != nullptr; }

}  // namespace leasewatch::native
