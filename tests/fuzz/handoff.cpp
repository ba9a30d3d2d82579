// Messages to the socket on which `leasewatch run` takes tables.

#include "agent/tables/handoff.h"

#include <sys/socket.h>
#include <sys/un.h>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace leasewatch;
  static Handoff handoff;
  if (size == 0) return -1;
  const std::string both = handoff.address();
  const std::string name = both.substr(0, both.find(':'));
  const std::string token = both.substr(name.size() + 1);
  // The token is random, so the first byte says how much of it the sender knows.
  const std::string message = token.substr(0, data[0] % 32) + std::string(data + 1, data + size);

  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  name.copy(&address.sun_path[1], name.size());
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
  const Fd channel(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  if (connect(channel.get(), reinterpret_cast<sockaddr*>(&address), length) != 0) std::abort();
  if (send(channel.get(), message.data(), message.size(), 0) < 0) std::abort();

  const bool valid = message.size() == token.size() + 1 && message.starts_with(token) && message.back() != 0;
  if (handoff.receive().size() != (valid ? 1 : 0)) std::abort();
  return 0;
}
