#include "shim/recorder/table_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstring>
#include <new>

#include "shim/recorder/system.h"
#include "shim/table/notice.h"

namespace leasewatch::shim {
namespace {

// The headers of glibc 2.17 lack these.
constexpr unsigned kCloseOnExecAndSealable = 0x1 | 0x2;
constexpr unsigned kNoExecSeal = 0x8;
constexpr int kAddSeals = 1033;
constexpr int kSealSeal = 0x1;
constexpr int kSealSize = 0x2 | 0x4;
constexpr int kSealFutureWrite = 0x10;

int open_memfd() {
  // Linux 6.3 and later may insist on the no-exec seal, and earlier ones refuse it.
  auto fd = syscall(SYS_memfd_create, table::kMemfdName, kCloseOnExecAndSealable | kNoExecSeal);
  if (fd < 0 && errno == EINVAL) fd = syscall(SYS_memfd_create, table::kMemfdName, kCloseOnExecAndSealable);
  if (fd < 0 || fd > STDERR_FILENO) return static_cast<int>(fd);

  // A daemon that closed its standard streams expects to get those numbers back.
  const int moved = fcntl(static_cast<int>(fd), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(static_cast<int>(fd));
  return moved;
}

// Growing a file past this limit raises SIGXFSZ, which would kill the service.
bool file_size_allowed() {
  rlimit limit{};
  errno = EFBIG;
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= sizeof(table::Table);
}

uint64_t table_inode(int fd) {
  struct stat status{};
  return fstat(fd, &status) == 0 && status.st_size == sizeof(table::Table) ? status.st_ino : 0;
}

}  // namespace

TableFile create_table_file(void* memory) {
  const int fd = file_size_allowed() ? open_memfd() : -1;
  if (fd < 0) return {};

  const bool sized = ftruncate(fd, sizeof(table::Table)) == 0 && fcntl(fd, kAddSeals, kSealSize) == 0;
  table::Head* head = sized ? TableView::map_head(fd) : nullptr;
  TableView* view = head != nullptr ? new (memory) TableView(*head, fd) : nullptr;
  if (view == nullptr || !view->is_mapped()) {
    if (view != nullptr) view->~TableView();
    close(fd);
    return {};
  }
  fcntl(fd, kAddSeals, kSealFutureWrite);  // from Linux 5.1
  fcntl(fd, kAddSeals, kSealSeal);
  return {view, fd, table_inode(fd)};
}

bool is_still_open(const TableFile& file) { return table_inode(file.fd) == file.inode; }

// By system call, because an older glibc keeps its timers in librt.
void Notice::show(int error) {
  if (error == shown_) return;
  if (shown_ != 0) syscall(SYS_timer_delete, timer_);
  sigevent event{};
  event.sigev_notify = SIGEV_NONE;
  event.sigev_value = std::bit_cast<sigval>(table::kNoticeMark | static_cast<uint8_t>(error));
  shown_ = error != 0 && syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer_) == 0 ? error : 0;
}

bool under_run() { return !environment(table::kHandoffVariable).empty(); }

namespace {

// The token and then a byte, which is 0 when a descriptor comes with them and an errno when none does.
bool send_to_run(int fd, uint8_t error) {
  const std::string_view target = environment(table::kHandoffVariable);
  const size_t name_length = target.find(':');
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  if (name_length >= sizeof address.sun_path) return true;
  std::memcpy(&address.sun_path[1], target.data(), name_length);

  std::array payload{iovec{const_cast<char*>(&target[name_length]) + 1, target.size() - name_length - 1},
                     iovec{&error, 1}};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = payload.data();
  message.msg_iovlen = payload.size();
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  std::memcpy(CMSG_DATA(rights), &fd, sizeof(int));
  if (fd < 0) message.msg_controllen = 0;

  const int channel = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (channel < 0) return errno != EMFILE && errno != ENFILE;
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name_length);
  const bool connected = connect(channel, reinterpret_cast<sockaddr*>(&address), length) == 0;
  const bool busy = !connected && errno == EAGAIN;
  if (connected) sendmsg(channel, &message, MSG_NOSIGNAL);
  close(channel);
  return !busy;
}

}  // namespace

bool hand_off(const TableFile& file) { return send_to_run(file.fd, 0); }
void hand_off_error(int error) { send_to_run(-1, static_cast<uint8_t>(error)); }

}  // namespace leasewatch::shim
