#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "agent/commands/commands.h"
#include "agent/commands/shim_path.h"
#include "agent/commands/signals.h"
#include "agent/serve/endpoints.h"
#include "agent/util/error.h"
#include "agent/util/limits.h"

namespace leasewatch {
namespace {

constexpr Millis kRefreshMs = 1000;
constexpr Millis kNamingPatienceMs = 2000;
constexpr size_t kMostLinesAtOnce = 20;

void announce(Monitor& monitor, const std::optional<IncidentStore>& incidents) {
  const std::vector<News> news = monitor.take_news();
  if (news.empty()) return;
  std::string saved;
  if (incidents) {
    try {
      monitor.refresh(Monitor::For::report);
      Report report = monitor.report();
      report.saved_for = news;
      saved = fmt::format(" (saved as {})", incidents->save(std::move(report)));
    } catch (const Error& error) {
      spdlog::error("{}", error.what());
    }
  }
  for (size_t index = 0; index < std::min(news.size(), kMostLinesAtOnce); ++index)
    spdlog::warn("{}{}", news[index].text, saved);
  if (news.size() > kMostLinesAtOnce) spdlog::warn("and {} more{}", news.size() - kMostLinesAtOnce, saved);
}

// The agent itself needs no shim.
std::string shim_path_if_installed() {
  try {
    return shim_path();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

int agent_command(const AgentOptions& options) {
  spdlog::set_default_logger(spdlog::stderr_logger_st("leasewatch"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%SZ %l %v", spdlog::pattern_time_type::utc);
  std::signal(SIGPIPE, SIG_IGN);
  const Signals signals{SIGINT, SIGTERM};
  allow_many_descriptors();

  std::optional<IncidentStore> incidents;
  if (!options.state_directory.empty()) incidents.emplace(options.state_directory).prepare();
  Discovery discovery(options.scope);
  MonitorOptions impatient = options.monitor;
  impatient.naming_patience_ms = kNamingPatienceMs;
  Monitor monitor(std::move(impatient));
  EventLoop loop;
  const std::string url = serve(loop, options.web, Endpoints(monitor, incidents, shim_path_if_installed()));
  if (!monitor.kernel_reason().empty()) spdlog::warn("kernel evidence is off: {}", monitor.kernel_reason());

  const auto refresh = [&] {
    monitor.discover(discovery);
    monitor.refresh(Monitor::For::diagnosis);
    if (const auto warning = monitor.take_warning()) spdlog::error("{}", *warning);
    announce(monitor, incidents);
  };
  refresh();
  spdlog::info("listening on {}", url);
  loop.every(kRefreshMs, refresh);
  loop.on_readable(signals.fd(), [&] { loop.stop(); });
  loop.run();
  return 0;
}

}  // namespace leasewatch
