#include "shim/curl/no_proxy.h"

#include <arpa/inet.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "shim/curl/abi.h"
#include "shim/recorder/system.h"

namespace leasewatch::curl {
namespace {

struct Address {
  unsigned bits = 0;  // 0 if the text is not an address
  std::array<uint8_t, 16> bytes{};
};

Address parse_address(std::string_view text) {
  std::array<char, INET6_ADDRSTRLEN> copy{};
  Address address;
  if (text.size() >= copy.size()) return address;
  std::copy(text.begin(), text.end(), copy.begin());
  if (inet_pton(AF_INET, copy.data(), address.bytes.data()) == 1) address.bits = 32;
  if (inet_pton(AF_INET6, copy.data(), address.bytes.data()) == 1) address.bits = 128;
  return address;
}

bool is_in_network(const Address& host, std::string_view network) {
  const size_t slash = network.find('/');
  const Address base = parse_address(shim::at_most(network, slash));
  unsigned bits = 0;
  if (slash != std::string_view::npos) std::from_chars(network.begin() + slash + 1, network.end(), bits);
  if (bits == 0) bits = host.bits;
  if (base.bits != host.bits || bits > host.bits) return false;
  for (unsigned bit = 0; bit < bits; ++bit) {
    if (((host.bytes[bit / 8] ^ base.bytes[bit / 8]) & 0x80 >> bit % 8) != 0) return false;
  }
  return true;
}

bool is_in_domain(std::string_view host, std::string_view domain) {
  if (host.ends_with('.')) host.remove_suffix(1);
  if (domain.ends_with('.')) domain.remove_suffix(1);
  if (domain.starts_with('.')) domain.remove_prefix(1);
  if (domain.empty() || domain.size() > host.size()) return false;
  const size_t start = host.size() - domain.size();
  return (start == 0 || host[start - 1] == '.') && strncasecmp(host.data() + start, domain.data(), domain.size()) == 0;
}

void skip(std::string_view& text, const char* letters) {
  text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
}

}  // namespace

bool is_exempt_from_proxy(std::string_view host, std::string_view list, unsigned version) {
  if (list == "*") return true;
  if (host.starts_with('[') && host.ends_with(']')) host = {host.data() + 1, host.size() - 2};
  const Address address = version >= kExemptsNetworks ? parse_address(host) : Address{};
  for (skip(list, ", \t"); !list.empty(); skip(list, ", \t")) {
    const std::string_view entry = shim::at_most(list, list.find_first_of(", \t"));
    if (address.bits != 0 ? is_in_network(address, entry) : is_in_domain(host, entry)) return true;
    list.remove_prefix(entry.size());
    skip(list, " \t");
    if (version >= kExemptsByCommasOnly && !list.starts_with(',')) break;
  }
  return false;
}

}  // namespace leasewatch::curl
