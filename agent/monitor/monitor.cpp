#include "agent/monitor/monitor.h"

#include <algorithm>

#include "agent/util/duration.h"

namespace leasewatch {

Monitor::Monitor(MonitorOptions options)
    : options_(std::move(options)), kernel_(options_), series_(options_.max_routes) {}

void Monitor::watch(std::vector<FoundTable> tables) {
  for (FoundTable& found : tables) {
    const ino_t inode = inode_of(found);
    // A child has its parent's descriptors from vfork to exec.
    if (inode != 0 && std::ranges::any_of(live_, [&](const auto& other) { return other->table_inode() == inode; }))
      continue;
    // A shim that was refused a table has got one, and the table itself says what was missed.
    std::erase_if(live_, [&](const auto& other) {
      return other->process.pid == found.pid && other->table_inode() == 0 && !has_exited(other->pidfd());
    });
    live_.push_back(std::make_unique<WatchedProcess>(std::move(found), next_key_++, options_));
  }
}

void Monitor::discover(Discovery& discovery) {
  std::set<int> known;
  for (const auto& watched : live_) known.insert(watched->process.pid);
  watch(discovery.search(steady_now(), known));
}

void Monitor::assess(WatchedProcess& watched, For purpose) {
  Process& process = watched.process;
  kernel_.annotate(watched, purpose != For::diagnosis);
  std::ranges::move(watched.tracker.update(process, diagnose(process, options_.settings)), std::back_inserter(news_));
}

void Monitor::retire(WatchedProcess& watched) {
  series_.add(watched.process, {}, steady_now());
  series_.forget_process(watched.process.key);
  kernel_.forget(watched.process.key);
  watched.close();
}

void Monitor::refresh(For purpose) {
  // In this order, what is read of a process that has exited is its last word.
  const Millis now = steady_now();
  std::vector<WatchedProcess*> due;
  for (const auto& watched : live_) {
    watched->process.exited = has_exited(watched->pidfd());
    if (watched->process.exited || watched->pace.is_due(now)) due.push_back(watched.get());
  }
  kernel_.take_events();
  for (WatchedProcess* watched : due) {
    watched->pace.time([&] {
      watched->read(options_, purpose == For::report);
      kernel_.learn(*watched, now);
    });
  }
  kernel_.record_events(now);

  for (WatchedProcess* watched : due) {
    watched->pace.time([&] { assess(*watched, purpose); });
    watched->pace.end_turn(now);
    if (watched->process.exited) retire(*watched);
  }
  for (auto& watched : live_) {
    if (watched->process.exited && options_.supervising) exited_.push_back(std::move(watched));
  }
  std::erase_if(live_, [](const auto& watched) { return !watched || watched->process.exited; });
}

}  // namespace leasewatch
