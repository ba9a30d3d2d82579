#include "agent/monitor/monitor.h"

#include <algorithm>
#include <ctime>

#include "agent/render/metrics.h"
#include "agent/tables/table_search.h"
#include "agent/util/duration.h"
#include "agent/util/error.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr Millis kKeepEndedMs = 600'000;
// A table may have new frames again by the time that the last are named.
constexpr int kMostReadsAtOnce = 6;
constexpr Millis kPatiencePerReadMs = 50;

template <class Action>
Millis cpu_ms_of(Action action) {
  const std::clock_t started = std::clock();
  action();
  return (std::clock() - started) * 1000 / CLOCKS_PER_SEC;
}

std::string program_name(int pid) {
  const std::string name = read_proc(pid, "comm");
  return name.empty() ? "unknown" : printable(name.substr(0, name.size() - 1));
}

void list_as_unseen(Process& process, std::string reason) {
  process.service = program_name(process.pid);
  process.unseen = {{"every pool", std::move(reason)}};
}

}  // namespace

Monitor::Monitor(MonitorOptions options) : options_(std::move(options)), series_(options_.max_routes) {
  try {
    if (!options_.kernel) throw Error("--no-kernel was given");
    tracer_ = std::make_unique<Tracer>(options_.supervising);
    if (options_.supervising) tracer_->watch(open_pidfd(getpid()));
  } catch (const Error& error) {
    kernel_reason_ = error.what();
  }
}

void Monitor::watch(std::vector<FoundTable> tables) {
  for (FoundTable& found : tables) {
    const ino_t inode = inode_of(found);
    // A child has its parent's descriptors from vfork to exec.
    if (inode != 0 && std::ranges::any_of(live_, [&](const auto& other) { return other->inode == inode; })) continue;
    // A shim that was refused a table has got one, and the table itself says what was missed.
    std::erase_if(live_, [&](const auto& other) {
      return other->found.pid == found.pid && other->inode == 0 && !has_exited(other->found.pidfd);
    });
    Process identity{.key = next_key_++, .pid = found.pid, .labels = std::move(found.labels)};
    // Now, while even a short-lived process still has its name.
    if (!found.file) list_as_unseen(identity, found.why_no_file);
    live_.push_back(
        std::make_unique<Watched>(Watched{.found = std::move(found),
                                          .process = std::move(identity),
                                          .tracker = Tracker(options_.supervising ? INT64_MAX : kKeepEndedMs),
                                          .inode = inode,
                                          .patience_ms = options_.naming_patience_ms}));
  }
}

void Monitor::discover(Discovery& discovery) {
  std::set<int> known;
  for (const auto& watched : live_) known.insert(watched->found.pid);
  watch(discovery.search(steady_now(), known));
}

void Monitor::open(Watched& watched) const {
  try {
    watched.table = map_table(watched.found.file.get());
    // The shim may yet give that file up and make another, so the process is left to be found again.
    if (!watched.table) {
      watched.process.exited = true;
      return;
    }
    watched.reader = std::make_unique<TableReader>(*watched.table, options_.skip_packages,
                                                   ProcessFiles(watched.found, options_.supervising));
    watched.exec.emplace(watched.found, steady_now());
    if (tracer_) tracer_->watch(watched.found.pidfd);
  } catch (const Error& error) {
    list_as_unseen(watched.process, error.what());
  }
  watched.found.file = {};
}

std::optional<Process> Monitor::read_with_names(Watched& watched, For purpose) const {
  using Histories = TableReader::Histories;
  StackReader& stacks = watched.reader->stacks();
  watched.patience_ms = std::min(watched.patience_ms + kPatiencePerReadMs, options_.naming_patience_ms);
  for (int reads = 0; reads < kMostReadsAtOnce; ++reads) {
    Process process = watched.reader->read(purpose == For::report ? Histories::all : Histories::troubled);
    if (!stacks.lacks_names()) return process;
    if (!stacks.await_names(watched.patience_ms)) break;
  }
  return std::nullopt;
}

void Monitor::read(Watched& watched, For purpose) const {
  Process& process = watched.process;
  if (watched.found.file) open(watched);
  // It has got a table or runs another program, and the next search will say which.
  if (watched.found.notice != 0 && notice_of(process.pid) != watched.found.notice) process.exited = true;
  if (!watched.reader) return;
  std::optional<Process> named = read_with_names(watched, purpose);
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
  if (watched.exec && watched.exec->has_left(process.now_ms, steady_now())) process.exited = true;
}

void Monitor::retire(Watched& watched) {
  series_.add(watched.process, {}, steady_now());
  series_.forget_process(watched.process.key);
  ledger_.forget_process(watched.process.key);
  watched.reader.reset();
  watched.table.reset();
  watched.found = {};
}

void Monitor::assess(Watched& watched, For purpose) {
  Process& process = watched.process;
  if (tracer_ && watched.reader) {
    if (!std::exchange(watched.sockets_listed, true) || purpose != For::diagnosis) {
      ledger_.record(tracer_->list_sockets(watched.found.pidfd));
    }
    ledger_.annotate(process);
  }
  std::ranges::move(watched.tracker.update(process, diagnose(process, options_.settings)), std::back_inserter(news_));
}

void Monitor::refresh(For purpose) {
  // In this order, what is read of a process that has exited is its last word, and every event's socket is in a table.
  const Millis now = steady_now();
  std::vector<Watched*> due;
  for (const auto& watched : live_) {
    watched->process.exited = has_exited(watched->found.pidfd);
    if (watched->process.exited || watched->pace.is_due(now)) due.push_back(watched.get());
  }
  const std::vector<socket_event> events = tracer_ ? tracer_->take_events() : std::vector<socket_event>{};
  for (Watched* watched : due) {
    watched->cost_ms = cpu_ms_of([&] {
      read(*watched, purpose);
      if (tracer_) ledger_.learn(watched->process, now);
    });
  }
  ledger_.record(events);
  ledger_.expire(now);

  for (Watched* watched : due) {
    watched->pace.charge(now, watched->cost_ms + cpu_ms_of([&] { assess(*watched, purpose); }));
    if (watched->process.exited) retire(*watched);
  }
  for (auto& watched : live_) {
    if (watched->process.exited && options_.supervising) exited_.push_back(std::move(watched));
  }
  std::erase_if(live_, [](const auto& watched) { return !watched || watched->process.exited; });
}

std::vector<Unseen> Monitor::unseen() const {
  std::vector<Unseen> all;
  for (const auto* list : {&live_, &exited_}) {
    for (const auto& watched : *list) {
      const Process& process = watched->process;
      for (const UnseenClient& one : process.unseen)
        all.push_back({process.pid, process.service, one.client, one.reason});
    }
  }
  return all;
}

Report Monitor::report_on(const Watched& watched, const Settings& settings) const {
  Report report{.routes = describe_routes(watched.process)};
  if (settings.abandoned_after_ms == options_.settings.abandoned_after_ms) {
    watched.tracker.add_findings(report.findings);
  } else {
    report.findings = diagnose(watched.process, settings);
  }
  for (RouteReport& route : report.routes)
    route.abandoned_withdrawn = watched.tracker.withdrawn(route.pool, route.route);
  for (const auto& [what, count] : watched.process.dropped) {
    report.dropped[std::string(what)] = static_cast<int64_t>(std::min<uint64_t>(count, uint64_t{1} << 48));
  }
  bound_detail(report);
  return report;
}

Report Monitor::report(std::optional<Millis> abandoned_after_ms) const {
  Settings settings = options_.settings;
  settings.abandoned_after_ms = abandoned_after_ms.value_or(settings.abandoned_after_ms);
  Report report{.time = utc_now(),
                .kernel = tracer_ ? "ebpf" : "none",
                .kernel_reason = kernel_reason_,
                .abandoned_after_ms = settings.abandoned_after_ms,
                .processes = live_.size() + exited_.size(),
                .unseen = unseen()};
  if (tracer_) report.dropped["socket_events"] = static_cast<int64_t>(tracer_->lost_events());
  for (const auto* list : {&live_, &exited_}) {
    for (const auto& watched : *list) {
      Report part = report_on(*watched, settings);
      std::ranges::move(part.findings, std::back_inserter(report.findings));
      std::ranges::move(part.routes, std::back_inserter(report.routes));
      for (const auto& [what, count] : part.dropped) report.dropped[what] += count;
    }
  }
  sort_worst_first(report);
  return report;
}

std::string Monitor::metrics() {
  const Millis now = steady_now();
  series_.clear_gauges(now);
  for (const auto& watched : live_) {
    std::vector<Finding> findings;
    watched->tracker.add_findings(findings);
    series_.add(watched->process, findings, now);
  }
  return to_metrics(series_, {tracer_ != nullptr, live_.size(), tracer_ ? tracer_->lost_events() : 0, unseen()});
}

}  // namespace leasewatch
