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

// "user:12/34@host" is also a valid URL of the host "user". An ordinary path seldom has an "@" inside its first step.
bool may_be_password(std::string_view host, const char* rest) {
  const bool is_address = host.starts_with('[') || host.starts_with("localhost:") ||
                          host.find_first_not_of("0123456789.:") == std::string_view::npos;
  if (is_address || host.find(':') == std::string_view::npos || *rest == '\0') return false;
  const size_t step = std::strcspn(rest + 1, "/?#@=");
  return step != 0 && rest[1 + step] == '@';
}

}  // namespace

[[gnu::noinline]] void Origin::cut_from(const char* url) {
  std::string_view host = authority_of(url);
  const auto scheme = static_cast<size_t>(host.data() - url);
  if (const void* at = memrchr(host.data(), '@', host.size())) host = {static_cast<const char*>(at) + 1, host.end()};
  if (may_be_password(host, host.data() + host.size())) host = "invalid";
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
