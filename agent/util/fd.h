#pragma once

#include <unistd.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace leasewatch {

class Fd {
 public:
  Fd() = default;
  explicit Fd(int number) : number_(number) {}
  Fd(Fd&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Fd() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// A name for what a descriptor names, whatever has since become of its path.
std::string path_of(const Fd& pinned);
// Opens for reading what O_PATH has pinned. Check first what it is: opening a device may act on it.
Fd open_pinned(const Fd& pinned);

// Nothing, with errno set, on an error or past `limit` bytes.
std::optional<std::string> read_all(int fd, size_t limit);
std::optional<std::string> read_file(const std::string& path, size_t limit);

bool write_all(int fd, std::string_view bytes);

}  // namespace leasewatch
