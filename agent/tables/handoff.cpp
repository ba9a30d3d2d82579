#include "agent/tables/handoff.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <random>

#include "agent/util/error.h"

namespace leasewatch {
namespace {

constexpr size_t kMostSilentSenders = 256;
constexpr std::string_view kOutOfDescriptors = "leasewatch ran out of descriptors; raise the hard limit (ulimit -Hn)";

std::string random_word() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
}

// False if the message has yet to come. One with the wrong token leaves neither a file nor a reason.
bool read_table(const Fd& channel, std::string_view token, FoundTable& found) {
  std::array<char, 64> payload{};
  iovec vector{payload.data(), payload.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  // Room for one descriptor exactly, so that the kernel closes any more.
  msghdr message{
      .msg_iov = &vector, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = CMSG_LEN(sizeof(int))};
  const ssize_t length = recvmsg(channel.get(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (length < 0) return errno != EAGAIN;

  int number = -1;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&message); rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
  }
  Fd file(number);
  if (static_cast<size_t>(length) == token.size() + 1 && std::string_view(payload.data(), token.size()) == token) {
    if (!file && (message.msg_flags & MSG_CTRUNC) != 0) found.why_no_file = kOutOfDescriptors;
    if (found.why_no_file.empty()) found.file = std::move(file);
    if (const int error = static_cast<uint8_t>(payload[token.size()]); error != 0) found.why_no_file = refusal(error);
  } else {
    found.why_no_file.clear();
  }
  return true;
}

}  // namespace

Handoff::Handoff()
    : name_("leasewatch-" + random_word()),
      token_(random_word()),
      listener_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  name_.copy(&address.sun_path[1], name_.size());
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name_.size());
  if (!listener_ || bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), length) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0) {
    throw system_error("cannot open a socket for the command's lease tables");
  }
}

std::vector<FoundTable> Handoff::receive() {
  // No more than the backlog holds, so that this ends even while somebody keeps connecting.
  for (int accepted = 0; accepted <= SOMAXCONN; ++accepted) {
    Fd channel(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!channel) break;
    ucred peer{};
    socklen_t length = sizeof peer;
    getsockopt(channel.get(), SOL_SOCKET, SO_PEERCRED, &peer, &length);
    Fd process = open_pidfd(peer.pid);
    // It would pass for a process that has exited, and its table would be read once, too early.
    const bool out_of_descriptors = !process && (errno == EMFILE || errno == ENFILE);
    senders_.push_back({std::move(channel), {peer.pid, std::move(process)}});
    if (out_of_descriptors) senders_.back().table.why_no_file = kOutOfDescriptors;
  }

  std::vector<FoundTable> found;
  std::vector<Sender> silent;
  for (Sender& sender : senders_) {
    if (!read_table(sender.channel, token_, sender.table)) {
      silent.push_back(std::move(sender));
    } else if (sender.table.file || !sender.table.why_no_file.empty()) {
      found.push_back(std::move(sender.table));
    }
  }
  // The oldest go, since a shim speaks as soon as it has connected.
  if (silent.size() > kMostSilentSenders) silent.erase(silent.begin(), silent.end() - kMostSilentSenders);
  senders_ = std::move(silent);
  return found;
}

}  // namespace leasewatch
