// Which processes the monitor takes on, and what a process that is found again replaces.

#include <fmt/core.h>

#include <algorithm>

#include "agent/monitor/monitor.h"
#include "agent/util/duration.h"

namespace leasewatch {
namespace {

constexpr Millis kTableComesWithinMs = 5000;
constexpr Millis kWarnEveryMs = 600'000;

// It stands in for a table that there was none of, or no descriptor for.
bool gives_way(const WatchedProcess& earlier) {
  return earlier.table_inode() == 0 && (earlier.process.kernel_only || !earlier.has_exited());
}

}  // namespace

void Monitor::admit(FoundTable found) {
  // A child has its parent's descriptors from vfork to exec.
  const ino_t inode = inode_of(found);
  if (inode != 0 && std::ranges::any_of(live_, [&](const auto& other) { return other->table_inode() == inode; }))
    return;
  auto watched = std::make_unique<WatchedProcess>(std::move(found), next_key_++, options_);
  if (watched->table_is_unfinished()) return;

  const int pid = watched->process.pid;
  const auto earlier =
      std::ranges::find_if(live_, [pid](const auto& other) { return other->process.pid == pid && gives_way(*other); });
  if (earlier != live_.end()) {
    if (watched->lacks_descriptor() && (*earlier)->lacks_descriptor()) return;
    retire(**earlier);
    live_.erase(earlier);
  }
  // Under `run`, the kernel's word of a short-lived process can come before its table does.
  std::erase_if(exited_, [&, now = steady_now()](const auto& other) {
    return inode != 0 && other->process.pid == pid && other->process.kernel_only &&
           now - other->process.now_ms < kTableComesWithinMs;
  });
  live_.push_back(std::move(watched));
}

void Monitor::watch(std::vector<FoundTable> tables) {
  for (FoundTable& found : tables) admit(std::move(found));
}

void Monitor::discover(Discovery& discovery) {
  Wanted wanted{.urgent = kernel_.strangers(), .take = [this](FoundTable found) { admit(std::move(found)); }};
  std::set<int> kernel_only;
  for (const auto& watched : live_) {
    if (!watched->lacks_descriptor())
      (watched->process.kernel_only ? kernel_only : wanted.known).insert(watched->process.pid);
  }
  if (kernel_.is_on()) {
    wanted.for_its_sockets = [&](const FoundTable& found, bool has_sockets) {
      return !kernel_only.contains(found.pid) && kernel_.follow(found, has_sockets);
    };
  }
  discovery.search(steady_now(), wanted);
}

void Monitor::admit_connecting_descendants() {
  kernel_.take_events();
  std::set<int> known;
  for (const auto& watched : live_) known.insert(watched->process.pid);
  kernel_.find_connecting_descendants(std::move(known), [this](FoundTable found) { admit(std::move(found)); });
}

std::optional<std::string> Monitor::take_warning() {
  const auto unwatched = std::ranges::count_if(live_, [](const auto& watched) { return watched->lacks_descriptor(); });
  if (unwatched == 0 || steady_now() < next_warning_ms_) return std::nullopt;
  next_warning_ms_ = steady_now() + kWarnEveryMs;
  return fmt::format("{} of {} processes go unseen, because {}", unwatched, live_.size(), out_of_descriptors());
}

}  // namespace leasewatch
