#include "agent/monitor/kernel_evidence.h"

#include <algorithm>

namespace leasewatch {
namespace {

// Longer than discovery waits for a pod's name.
constexpr Millis kKeepStrangersMs = 15'000;
constexpr Millis kLongestBetweenListingsMs = 5000;

// Each thread lets go of the program first and then of the sockets, and only after the last has the process exited.
bool is_ending(int pid) {
  const auto has_no_program = [](int task) {
    char first = 0;
    return readlink(proc_path(task, "exe").c_str(), &first, 1) < 0 && (errno == ENOENT || errno == ESRCH);
  };
  return has_no_program(pid) && std::ranges::all_of(threads_of(pid), has_no_program);
}

}  // namespace

KernelEvidence::KernelEvidence(const MonitorOptions& options)
    : list_every_ms_(std::min(options.settings.abandoned_after_ms / 4, kLongestBetweenListingsMs)) {
  try {
    if (!options.kernel) throw Error("--no-kernel was given");
    tracer_ = std::make_unique<Tracer>(options.supervising);
    if (options.supervising) tracer_->watch(open_pidfd(getpid()));
  } catch (const Error& error) {
    why_off_ = error.what();
  }
}

bool KernelEvidence::follow(const FoundTable& found, bool has_sockets) {
  tracer_->watch(found.pidfd);
  return followed_.contains(found.pid) || (has_sockets && !tracer_->list_sockets(found.pidfd).empty());
}

std::set<int> KernelEvidence::strangers() const {
  std::set<int> pids;
  for (const auto& [pid, followed] : followed_) {
    if (!followed.listed_ms) pids.insert(pid);
  }
  return pids;
}

void KernelEvidence::find_connecting_descendants(std::set<int> known, const std::function<void(FoundTable)>& take) {
  known.insert(getpid());
  for (const socket_event& event : std::exchange(announcements_, {})) {
    const auto pid = static_cast<int>(event.pid);
    if (!known.insert(pid).second) continue;
    Fd pidfd = open_pidfd(pid);
    // Its id may have passed to another process already.
    if (!tracer_->is_watched(pidfd)) pidfd = {};
    take({.pid = pid,
          .pidfd = std::move(pidfd),
          .kernel_only = true,
          .program = {event.program, strnlen(event.program, sizeof event.program)}});
  }
}

void KernelEvidence::take_events() {
  if (!tracer_) return;
  for (const socket_event& event : tracer_->take_events())
    (event.kind == SOCKET_OPENED ? announcements_ : events_).push_back(event);
}

void KernelEvidence::learn(const WatchedProcess& watched, Millis now) {
  if (!tracer_) return;
  ledger_.learn(watched.process, now);
  if (const auto followed = followed_.find(watched.process.pid); followed != followed_.end())
    followed->second.may_name_sockets = watched.table_inode() != 0 && !watched.process.exited;
}

void KernelEvidence::record_by_peer(const socket_event& event, Millis now) {
  const auto [entry, is_new] = followed_.try_emplace(static_cast<int>(event.pid));
  if (is_new) entry->second.first_event_ms = now;
  entry->second.peers.record(event, ledger_, now);
}

void KernelEvidence::record_events(Millis now) {
  const std::vector<socket_event> events = std::exchange(events_, {});
  ledger_.record(events);
  ledger_.expire(now);
  for (const socket_event& event : std::exchange(put_off_, {})) record_by_peer(event, now);
  for (const socket_event& event : events) {
    if (event.peer_port == 0) continue;
    // A pool may name a socket one read after its event, and it must not count twice.
    const auto followed = followed_.find(static_cast<int>(event.pid));
    if (followed != followed_.end() && followed->second.may_name_sockets && !ledger_.pool_owns(event.before.cookie)) {
      put_off_.push_back(event);
    } else {
      record_by_peer(event, now);
    }
  }
  std::erase_if(followed_, [now](const auto& entry) {
    return !entry.second.listed_ms && now - entry.second.first_event_ms > kKeepStrangersMs;
  });
}

void KernelEvidence::annotate(WatchedProcess& watched, bool list_sockets, Millis now) {
  if (!tracer_ || watched.lacks_descriptor()) return;
  Process& process = watched.process;
  Followed& followed = followed_[process.pid];
  if (!followed.listed_ms) tracer_->watch(watched.pidfd());
  if (!followed.listed_ms || list_sockets || now - *followed.listed_ms >= list_every_ms_) {
    followed.listed_ms = now;
    const std::vector<listed_socket> listing = tracer_->list_sockets(watched.pidfd());
    ledger_.record(listing);
    // What a process had open as it ended is its last word, and the kernel's closing of it is no cure.
    if (!is_ending(process.pid) && !watched.has_exited()) followed.peers.record(listing, ledger_, now);
  }
  ledger_.annotate(process);
  followed.peers.annotate(process, ledger_);
}

void KernelEvidence::forget(const Process& process) {
  ledger_.forget_process(process.key);
  followed_.erase(process.pid);
  std::erase_if(announcements_, [&](const socket_event& event) { return static_cast<int>(event.pid) == process.pid; });
}

}  // namespace leasewatch
