#include "agent/util/fd.h"

#include <fcntl.h>

#include <array>
#include <cerrno>

namespace leasewatch {

std::string path_of(const Fd& pinned) { return "/proc/self/fd/" + std::to_string(pinned.get()); }

Fd open_pinned(const Fd& pinned) { return Fd(open(path_of(pinned).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)); }

std::optional<std::string> read_all(int fd, size_t limit) {
  std::string bytes;
  std::array<char, 32768> chunk;
  for (;;) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd, chunk.data(), chunk.size()));
    if (count == 0) return bytes;
    if (count < 0) return std::nullopt;
    bytes.append(chunk.data(), static_cast<size_t>(count));
    if (bytes.size() > limit) {
      errno = EFBIG;
      return std::nullopt;
    }
  }
}

std::optional<std::string> read_file(const std::string& path, size_t limit) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_all(file.get(), limit) : std::nullopt;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (count < 0) return false;
    bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

}  // namespace leasewatch
