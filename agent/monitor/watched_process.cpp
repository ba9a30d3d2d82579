#include "agent/monitor/watched_process.h"

#include "agent/tables/table_search.h"
#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr Millis kKeepEndedMs = 600'000;

std::string program_name(int pid) {
  const std::string name = read_proc(pid, "comm");
  return name.empty() ? "unknown" : printable(name.substr(0, name.size() - 1));
}

void list_as_unseen(Process& process, std::string reason) {
  process.service = program_name(process.pid);
  process.unseen = {{"every pool", std::move(reason)}};
}

}  // namespace

WatchedProcess::WatchedProcess(FoundTable found, uint64_t key, const MonitorOptions& options)
    : process{.key = key, .pid = found.pid, .labels = std::move(found.labels)},
      tracker(options.supervising ? INT64_MAX : kKeepEndedMs),
      found_(std::move(found)),
      inode_(inode_of(found_)) {
  // Now, while even a short-lived process still has its name.
  if (!found_.file) list_as_unseen(process, found_.why_no_file);
}

void WatchedProcess::open(const MonitorOptions& options) {
  try {
    source_ = TableSource::open(found_, options);
    // The shim may yet give that file up and make another, so the process is left to be found again.
    if (!source_) {
      process.exited = true;
      return;
    }
    exec_.emplace(found_, steady_now());
  } catch (const Error& error) {
    list_as_unseen(process, error.what());
  }
  found_.file = {};
}

void WatchedProcess::read(const MonitorOptions& options, bool all_histories) {
  if (found_.file) open(options);
  // It has got a table or runs another program, and the next search will say which.
  if (found_.notice != 0 && notice_of(process.pid) != found_.notice) process.exited = true;
  if (!source_) return;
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

void WatchedProcess::close() {
  source_.reset();
  found_ = {};
}

}  // namespace leasewatch
