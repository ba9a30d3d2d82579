#include "agent/tables/table_search.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <array>
#include <charconv>

#include "shim/table/layout.h"
#include "shim/table/notice.h"

namespace leasewatch {
namespace {

enum class Link : uint8_t { table, socket, other };

Link kind_of_link(int directory, const char* name) {
  static const std::string expected = fmt::format("/memfd:{} (deleted)", table::kMemfdName);
  std::array<char, 64> target{};
  const ssize_t length = readlinkat(directory, name, target.data(), target.size());
  const std::string_view text(target.data(), length > 0 ? static_cast<size_t>(length) : 0);
  if (text == expected) return Link::table;
  return text.starts_with("socket:") ? Link::socket : Link::other;
}

bool on_memfd_device(const struct statx& file) {
  static const auto device = [] {
    struct stat sample{};
    fstat(Fd(memfd_create("sample", MFD_CLOEXEC)).get(), &sample);
    return sample.st_dev;
  }();
  return makedev(file.stx_dev_major, file.stx_dev_minor) == device;
}

// The process can swap the descriptor at any moment, for a device or for a file of the host's. So the link is first
// pinned without opening what it names, and checked again.
Fd open_table(const Fd& pinned) {
  struct statx status{};
  if (!pinned || kind_of_link(AT_FDCWD, path_of(pinned).c_str()) != Link::table ||
      statx(pinned.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status) != 0 ||
      !S_ISREG(status.stx_mode) || !on_memfd_device(status)) {
    return {};
  }
  return open_pinned(pinned);
}

struct Scan {
  Fd file;
  size_t links = 0;
  bool cut_short = false;
  bool has_sockets = false;
  bool forbidden = false;  // a link names a table, and the agent may not follow it
};

Scan scan_links(const std::string& path, size_t most_links) {
  Scan scan;
  const Directory directory = open_directory(path);
  while (const dirent* entry = directory && !scan.file ? readdir(directory.get()) : nullptr) {
    if (entry->d_name[0] == '.') continue;
    scan.cut_short = scan.links == most_links;
    if (scan.cut_short) break;
    ++scan.links;
    const Link link = kind_of_link(dirfd(directory.get()), entry->d_name);
    scan.has_sockets = scan.has_sockets || link == Link::socket;
    if (link != Link::table) continue;
    const Fd pinned(openat(dirfd(directory.get()), entry->d_name, O_PATH | O_CLOEXEC));
    scan.forbidden = scan.forbidden || (!pinned && errno == EPERM);
    scan.file = open_table(pinned);
  }
  return scan;
}

// 0 if the agent may follow the task's links, which takes the right to trace it, and ENOENT if it has none.
int link_error(int task) {
  char first = 0;
  return readlink(proc_path(task, "exe").c_str(), &first, 1) >= 0 ? 0 : errno;
}

// Once the main thread has ended, only the others show the process's descriptors.
int living_thread(int pid) {
  const std::vector<int> threads = link_error(pid) != 0 ? threads_of(pid) : std::vector<int>{};
  return threads.size() > 1 ? threads[1] : pid;
}

}  // namespace

int notice_of(int pid) {
  static const std::string mark = fmt::format("/{:014x}", table::kNoticeMark >> 8);
  const std::string timers = read_proc(pid, "timers");
  uint8_t error = 0;
  if (const size_t at = timers.find(mark); at != std::string::npos)
    std::from_chars(&timers[at + mark.size()], timers.data() + timers.size(), error, 16);
  return error;
}

bool may_search(int pid) {
  const int thread = living_thread(pid);
  return open_directory(proc_path(thread, "fd")) && link_error(thread) != EACCES;
}

TableSearch search_for_table(int pid, size_t most_links) {
  FoundTable found{.pid = pid, .pidfd = open_pidfd(pid)};
  const int thread = living_thread(pid);
  Scan descriptors = scan_links(proc_path(thread, "fd"), most_links);
  TableSearch search{.links = descriptors.links, .has_sockets = descriptors.has_sockets};
  found.file = std::move(descriptors.file);

  const int notice = found.file || !may_search(pid) ? 0 : notice_of(pid);
  const bool closed = notice == table::kNoticeClosed;
  if (closed || descriptors.cut_short) {
    Scan mappings = scan_links(proc_path(thread, "map_files"), most_links);
    search.links += mappings.links;
    found.file = std::move(mappings.file);
    if (mappings.forbidden) {
      found.why_no_file = fmt::format(
          "{}, and only an agent with CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN can open it",
          closed ? "it has closed its table's descriptor" : "it has too many descriptors to search for its table");
    }
  }
  if (!found.file && notice != 0) {
    found.notice = notice;
    if (found.why_no_file.empty()) found.why_no_file = refusal(notice);
  }
  if ((found.file || !found.why_no_file.empty()) && !has_exited(found.pidfd)) search.table = std::move(found);
  return search;
}

}  // namespace leasewatch
