#include "agent/monitor/monitor.h"

#include <algorithm>
#include <thread>

#include "agent/snapshot/test_frames.h"
#include "agent/util/duration.h"

namespace leasewatch {
namespace {

constexpr Millis kClockStepMs = 10;

}  // namespace

Monitor::Monitor(MonitorOptions options)
    : options_(std::move(options)), kernel_(options_), series_(options_.max_routes) {}

void Monitor::assess(WatchedProcess& watched, For purpose, Millis now) {
  Process& process = watched.process;
  kernel_.annotate(watched, purpose != For::diagnosis, now);
  peer_series_.count(process, now);
  if (options_.supervising)
    std::erase_if(process.pools, [](const Pool& pool) { return is_build_tools_own(pool.made_at); });
  if (!process.pools.empty()) process.throttled_share = throttling_.share_of(process, now);
  std::ranges::move(watched.tracker.update(process, watched.findings_now(options_.settings)),
                    std::back_inserter(news_));
}

// A share takes two samples, and a single report has no earlier one. It waits only where a limit has ever been reached.
void Monitor::take_first_throttle_samples() {
  for (const auto& watched : live_) throttling_.share_of(watched->process, steady_now());
  if (throttling_.any_ever_throttled())
    std::this_thread::sleep_for(std::chrono::milliseconds(ThrottleWatch::kSampleEveryMs + kClockStepMs));
}

void Monitor::retire(WatchedProcess& watched) {
  series_.add(watched.process, {}, steady_now());
  series_.forget_process(watched.process.key);
  kernel_.forget(watched.process);
  throttling_.forget(watched.process.key);
  watched.close();
}

void Monitor::refresh(For purpose) {
  if (options_.supervising) {
    admit_connecting_descendants();
  } else if (!std::exchange(refreshed_, true) && purpose == For::report) {
    take_first_throttle_samples();
  }
  // In this order, what is read of a process that has exited is its last word.
  const Millis now = steady_now();
  std::vector<WatchedProcess*> due;
  for (const auto& watched : live_) {
    watched->process.exited = watched->has_exited();
    if (watched->process.exited || watched->pace.is_due(now)) due.push_back(watched.get());
  }
  kernel_.take_events();
  for (WatchedProcess* watched : due) {
    watched->pace.time([&] {
      watched->read(purpose == For::report);
      kernel_.learn(*watched, now);
    });
  }
  kernel_.record_events(now);

  for (WatchedProcess* watched : due) {
    watched->pace.time([&] { assess(*watched, purpose, now); });
    watched->pace.end_turn(now);
    if (watched->process.exited) retire(*watched);
  }
  for (auto& watched : live_) {
    if (watched->process.exited && options_.supervising) exited_.push_back(std::move(watched));
  }
  std::erase_if(live_, [](const auto& watched) { return !watched || watched->process.exited; });
}

}  // namespace leasewatch
