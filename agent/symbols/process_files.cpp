#include "agent/symbols/process_files.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace leasewatch {
namespace {

constexpr off_t kLargestFile = off_t{1} << 30;
// Their files can block for ever, or act when they are read.
constexpr std::array<uint32_t, 5> kUnsafeFilesystems{PROC_SUPER_MAGIC, SYSFS_MAGIC, DEBUGFS_MAGIC, TRACEFS_MAGIC,
                                                     0x65735546 /* FUSE */};

// `access` is R_OK or X_OK. An access list can deny what the mode seems to give, so only the owner gets past one.
bool permits(const Credentials& who, const Fd& pinned, mode_t type, mode_t access) {
  struct statfs filesystem{};
  struct stat file{};
  if (!pinned || fstatfs(pinned.get(), &filesystem) != 0 ||
      std::ranges::count(kUnsafeFilesystems, static_cast<uint32_t>(filesystem.f_type)) != 0 ||
      fstat(pinned.get(), &file) != 0 || (file.st_mode & S_IFMT) != type || file.st_size > kLargestFile) {
    return false;
  }
  if (who.reads_everything) return true;
  if (file.st_uid == who.user) return (file.st_mode >> 6 & access) != 0;
  if (getxattr(path_of(pinned).c_str(), "system.posix_acl_access", nullptr, 0) > 0) return false;
  return (file.st_mode >> (std::ranges::count(who.groups, file.st_gid) != 0 ? 3 : 0) & access) != 0;
}

bool in_own_user_namespace(int pid) {
  std::error_code error;
  return std::filesystem::equivalent(proc_path(pid, "ns/user"), "/proc/self/ns/user", error);
}

}  // namespace

std::optional<Credentials> credentials_of(int pid) {
  const std::string status = read_proc(pid, "status");
  // The fourth id is the one for files.
  const auto users = status_numbers(status, "Uid");
  const auto groups = status_numbers(status, "Gid");
  const auto others = status_numbers(status, "Groups");
  const auto capabilities = status_numbers(status, "CapEff", 16);
  if (users.size() != 4 || groups.size() != 4 || capabilities.size() != 1) return std::nullopt;

  constexpr uint64_t kOverrides = 1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH;
  Credentials who{.user = static_cast<uid_t>(users[3]),
                  .groups = {others.begin(), others.end()},
                  .reads_everything = (capabilities[0] & kOverrides) != 0 && in_own_user_namespace(pid)};
  who.groups.push_back(static_cast<gid_t>(groups[3]));
  return who;
}

Fd open_as(const Credentials& who, const Fd& root, std::string_view path) {
  if (!path.starts_with('/')) return {};
  Fd pinned(fcntl(root.get(), F_DUPFD_CLOEXEC, 0));
  // One step at a time, since each directory's permissions count too. Nothing is opened until all have been checked.
  for (const std::filesystem::path& step : std::filesystem::path(path).relative_path()) {
    if (step == ".." || !permits(who, pinned, S_IFDIR, X_OK)) return {};
    // A link is pinned as itself, and fails the next check. systemd denies openat2 to a dynamic user.
    pinned = Fd(openat(pinned.get(), step.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  }
  if (!permits(who, pinned, S_IFREG, R_OK)) return {};
  return open_pinned(pinned);
}

std::optional<Credentials> owner_of(const Fd& file) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) return std::nullopt;
  return Credentials{.user = status.st_uid, .groups = {status.st_gid}, .reads_everything = status.st_uid == 0};
}

Fd ProcessFiles::open(std::string_view path) const {
  const Fd root = root_of(pid_);
  const std::optional<Credentials> who = credentials_of(pid_);
  // Asked last: until it has exited, the id is nobody else's.
  if (root && who && !has_exited(*pidfd_)) return open_as(*who, root, path);
  return after_exit_ ? open_as(*after_exit_, root_of(getpid()), path) : Fd();
}

}  // namespace leasewatch
