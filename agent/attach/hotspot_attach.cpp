#include "agent/attach/hotspot_attach.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <algorithm>
#include <csignal>
#include <random>
#include <thread>

#include "agent/util/proc.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr auto kPoll = std::chrono::milliseconds(20);
constexpr int kPolls = 500;
constexpr timeval kLongestLoad{300, 0};
constexpr size_t kLargestReply = 65536;
constexpr size_t kLargestLibrary = size_t{64} << 20;

// The listener answers only its own user, and whatever is written into the JVM's files should be that user's too.
class AsTargetUser {
 public:
  explicit AsTargetUser(const JvmTarget& jvm) {
    if ((jvm.gid != gid_ && setegid(jvm.gid) != 0) || (jvm.uid != uid_ && seteuid(jvm.uid) != 0)) {
      throw Error(fmt::format("process {} belongs to user {} and group {}; {}", jvm.pid, jvm.uid, jvm.gid,
                              uid_ != 0 ? "run as them, or as root"
                                        : "root needs CAP_SETUID and CAP_SETGID to act as them. The chart's agent has "
                                          "neither: in Kubernetes, run this in a `kubectl debug` container"));
    }
  }
  AsTargetUser(const AsTargetUser&) = delete;
  AsTargetUser& operator=(const AsTargetUser&) = delete;
  ~AsTargetUser() {
    if (seteuid(uid_) != 0 || setegid(gid_) != 0) std::abort();
  }

 private:
  uid_t uid_ = geteuid();
  gid_t gid_ = getegid();
};

// A file in the JVM's /tmp that is removed again.
class TemporaryFile {
 public:
  TemporaryFile(const JvmTarget& jvm, std::string name, std::string_view contents)
      : directory_(open_in_root(jvm, "/tmp", O_PATH | O_DIRECTORY)), name_(std::move(name)) {
    unlinkat(directory_.get(), name_.c_str(), 0);
    file_ = Fd(openat(directory_.get(), name_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0700));
    if (file_ && write_all(file_.get(), contents)) return;
    const int number = errno;
    unlinkat(directory_.get(), name_.c_str(), 0);
    throw system_error(fmt::format("not attaching to process {}: cannot write to its /tmp", jvm.pid), kExitFailure,
                       number);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlinkat(directory_.get(), name_.c_str(), 0); }

  std::string path() const { return "/tmp/" + name_; }
  std::string read() const {
    lseek(file_.get(), 0, SEEK_SET);
    return read_all(file_.get(), kLargestReply).value_or("");
  }

 private:
  Fd directory_;
  std::string name_;
  Fd file_;
};

bool sees_same_file(const JvmTarget& jvm, const std::string& path, const struct stat& ours) {
  struct stat theirs{};
  const Fd file = open_in_root(jvm, path, O_PATH);
  return file && fstat(file.get(), &theirs) == 0 && theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino &&
         open_pinned(file);
}

// Empty unless the JVM itself is listening.
Fd connect_to_listener(const JvmTarget& jvm) {
  const Fd place = open_in_root(jvm, fmt::format("/tmp/.java_pid{}", jvm.own_pid), O_PATH | O_NOFOLLOW);
  Fd channel(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  setsockopt(channel.get(), SOL_SOCKET, SO_RCVTIMEO, &kLongestLoad, sizeof kLongestLoad);
  setsockopt(channel.get(), SOL_SOCKET, SO_SNDTIMEO, &kLongestLoad, sizeof kLongestLoad);
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path_of(place).copy(address.sun_path, sizeof address.sun_path - 1);
  ucred peer{};
  socklen_t length = sizeof peer;
  const bool connected = place && connect(channel.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
                         getsockopt(channel.get(), SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0;
  return connected && peer.pid == jvm.pid ? std::move(channel) : Fd();
}

// With this file there, SIGQUIT starts the listener and prints no thread dump.
Fd start_listener(const JvmTarget& jvm) {
  const TemporaryFile request(jvm, fmt::format(".attach_pid{}", jvm.own_pid), "");
  if (syscall(SYS_pidfd_send_signal, jvm.pidfd.get(), SIGQUIT, nullptr, 0) != 0) {
    throw system_error(fmt::format("cannot signal process {}", jvm.pid));
  }
  for (int poll = 0; poll < kPolls && !has_exited(jvm.pidfd); ++poll) {
    std::this_thread::sleep_for(kPoll);
    if (Fd channel = connect_to_listener(jvm)) return channel;
  }
  throw Error(fmt::format("process {} did not start its attach listener", jvm.pid));
}

// "0", and then "0" on JDK 8 or "return code: 0" on later ones.
void check_reply(const JvmTarget& jvm, std::string reply) {
  if (reply == "0\n0\n" || reply.starts_with("0\nreturn code: 0\n")) return;
  reply.erase(0, reply.find('\n') + 1);
  std::ranges::replace(reply, '\n', ' ');
  throw Error(fmt::format("process {} did not load the shim (is its /tmp noexec, or LEASEWATCH_DISABLE set?): {}",
                          jvm.pid, printable(reply)));
}

}  // namespace

std::string ask_shim(const JvmTarget& jvm, const std::string& shim, std::string_view request) {
  struct stat original{};
  const std::optional<std::string> contents = read_file(shim, kLargestLibrary);
  if (!contents || stat(shim.c_str(), &original) != 0) throw system_error("cannot read the shim at " + printable(shim));

  const AsTargetUser as_target(jvm);
  const std::string name = fmt::format("leasewatch-{:08x}", std::random_device()());
  std::string library = jvm.shim_path.empty() ? shim : jvm.shim_path;
  std::optional<TemporaryFile> copy;
  if (jvm.shim_path.empty() && !sees_same_file(jvm, shim, original)) {
    library = copy.emplace(jvm, "lib" + name + ".so", *contents).path();
  }
  const TemporaryFile answer(jvm, '.' + name, "");
  Fd channel = connect_to_listener(jvm);
  if (!channel) channel = start_listener(jvm);

  const std::string load = fmt::format("1{0}load{0}{1}{0}true{0}{2} {3}{0}", '\0', library, request, answer.path());
  const bool sent = send(channel.get(), load.data(), load.size(), MSG_NOSIGNAL) == std::ssize(load);
  std::optional<std::string> reply = sent ? read_all(channel.get(), kLargestReply) : std::nullopt;
  if (!reply) throw system_error(fmt::format("process {} did not answer", jvm.pid));
  check_reply(jvm, std::move(*reply));
  return answer.read();
}

}  // namespace leasewatch
