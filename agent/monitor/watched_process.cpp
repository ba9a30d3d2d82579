#include "agent/monitor/watched_process.h"

#include <fmt/core.h>

#include <chrono>

#include "agent/diagnose/unclosed_sockets.h"
#include "agent/tables/process_identity.h"
#include "agent/tables/table_search.h"
#include "agent/util/duration.h"
#include "agent/util/limits.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr Millis kKeepEndedMs = 600'000;
constexpr Millis kNameAgainAfterMs = 5000;

std::string program_name(int pid) {
  const std::string name = read_proc(pid, "comm");
  return name.empty() ? "unknown" : printable(name.substr(0, name.size() - 1));
}

void list_as_unseen(Process& process, std::string reason) {
  process.service = program_name(process.pid);
  process.unseen = {{std::string(kEveryPool), std::move(reason)}};
}

}  // namespace

std::string out_of_descriptors() {
  return fmt::format(
      "leasewatch is out of descriptors: it needs one for each process, and its limit is {}. Raise the hard limit with "
      "`ulimit -Hn` or LimitNOFILE=",
      descriptor_limit());
}

WatchedProcess::WatchedProcess(FoundTable found, uint64_t key, const MonitorOptions& options)
    : process{.key = key,
              .pid = found.pid,
              .service = printable(found.program),
              .labels = std::move(found.labels),
              .kernel_only = found.kernel_only},
      tracker(options.supervising ? INT64_MAX : kKeepEndedMs),
      found_(std::move(found)),
      inode_(inode_of(found_)) {
  if (!can_keep(found_.pidfd) && !has_exited()) {
    go_without_descriptor();
  } else if (found_.file) {
    open(options);
  } else if (process.kernel_only) {
    name_service();
  } else {
    list_as_unseen(process, found_.why_no_file);
  }
}

void WatchedProcess::go_without_descriptor() {
  lacks_descriptor_ = true;
  inode_ = 0;
  found_ = {};
  process.kernel_only = false;
  process.dropped["processes"] = 1;
  list_as_unseen(process, out_of_descriptors());
}

// Again from time to time, since a start-up script may turn into the service.
void WatchedProcess::name_service() {
  next_naming_ms_ = steady_now() + kNameAgainAfterMs;
  std::string name = service_name_of(process.pid);
  if (!name.empty() && !has_exited()) process.service = std::move(name);
  if (process.service.empty()) process.service = program_name(process.pid);
}

void WatchedProcess::open(const MonitorOptions& options) {
  try {
    source_ = TableSource::open(found_, options);
    unfinished_ = !source_;
    exec_.emplace(found_, steady_now());
  } catch (const Error& error) {
    list_as_unseen(process, error.what());
  }
  found_.file = {};
}

bool WatchedProcess::has_exited() const {
  return lacks_descriptor_ ? leasewatch::has_exited(open_pidfd(process.pid)) : leasewatch::has_exited(found_.pidfd);
}

void WatchedProcess::read(bool all_histories) {
  // It has got a table or runs another program, and the next search will say which.
  if (found_.notice != 0 && notice_of(process.pid) != found_.notice) process.exited = true;
  if (!source_) {
    process.now_ms = steady_now();
    process.wall_ms =
        std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch())
            .count();
    if (process.kernel_only && process.now_ms >= next_naming_ms_) name_service();
    return;
  }
  std::optional<Process> named = source_->read_with_names(all_histories);
  // A name becomes a label, so it is worth waiting for. Meanwhile the last snapshot stands.
  if (!named) {
    if (process.pools.empty()) list_as_unseen(process, "its debug information is still being read");
    return;
  }
  Process& fresh = *named;
  fresh.key = process.key;
  fresh.pid = process.pid;
  fresh.exited = process.exited;
  fresh.labels = std::move(process.labels);
  process = std::move(fresh);
  if (exec_ && exec_->has_left(process.now_ms, steady_now())) process.exited = true;
}

std::vector<Finding> WatchedProcess::findings_now(const Settings& settings) const {
  std::vector<Finding> findings = diagnose(process, settings);
  find_unclosed_sockets(process, settings, findings);
  return findings;
}

void WatchedProcess::close() {
  source_.reset();
  found_ = {};
}

}  // namespace leasewatch
