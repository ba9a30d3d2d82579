#pragma once

// Options that several commands take.

#include <fmt/core.h>

#include "agent/cli/command_line.h"
#include "agent/monitor/options.h"
#include "agent/serve/server.h"
#include "agent/tables/discovery.h"
#include "agent/util/duration.h"
#include "agent/util/error.h"
#include "agent/util/text.h"

namespace leasewatch {

// A repeatable option takes one value each time, so that it does not swallow what follows.
template <class T>
CLI::Option* add_repeatable(CLI::App& app, const std::string& name, std::vector<T>& values, const std::string& type,
                            const std::string& help) {
  return app.add_option(name, values, help)->allow_extra_args(false)->delimiter(',')->type_name(type);
}

inline CLI::Option* add_diagnosis_options(CLI::App& app, MonitorOptions& options) {
  const auto set_threshold = [&options](const std::string& text) {
    const Millis duration = parse_duration(text).value_or(0);
    if (duration <= 0)
      throw Error(fmt::format("--abandoned-after: \"{}\" is not a duration above zero, such as 500ms, 30s or 5m",
                              printable(text)),
                  kExitUsage);
    options.settings.abandoned_after_ms = duration;
  };
  CLI::Option* threshold =
      app.add_option_function<std::string>("--abandoned-after", set_threshold,
                                           "Suspect a lease that stands still this long (default 30s)")
          ->type_name("DURATION");
  add_repeatable(app, "--exempt", options.settings.exempt, "FUNCTION",
                 "A function whose holds and discards are deliberate");
  add_repeatable(app, "--skip-package", options.skip_packages, "PREFIX", "A package whose frames are never the site");
  app.add_flag_callback("--no-kernel", [&options] { options.kernel = false; }, "Do not load the BPF programs");
  return threshold;
}

inline void add_container_logs_option(CLI::App& app, std::string& directory) {
  app.add_option("--container-logs", directory, "The kubelet's links to logs, which name the pods")
      ->type_name("DIR")
      ->capture_default_str();
}

inline void add_scope_options(CLI::App& app, Scope& scope) {
  add_repeatable(app, "--pid", scope.pids, "PID", "Watch this process");
  app.add_option("--cgroup", scope.cgroup, "Watch the processes in this cgroup directory and below")->type_name("PATH");
  add_container_logs_option(app, scope.container_logs);
}

inline void add_web_options(CLI::App& app, WebOptions& web) {
  app.add_option("--web.listen-address", web.listen_address, "Serve metrics, the report and the page here")
      ->type_name("ADDR")
      ->capture_default_str();
  app.add_option("--web.config.file", web.config_file, "TLS settings, in the format of Prometheus's exporters")
      ->type_name("FILE");
  app.add_flag("--web.remote-metrics-only", web.remote_metrics_only,
               "Serve all but /metrics and /-/healthy on loopback alone");
}

inline void add_access_options(CLI::App& app, AgentAccess& agent, const std::string& help) {
  app.add_option("--agent", agent.address, help + "; may be an https URL")->type_name("ADDR")->capture_default_str();
  const auto add_file = [&app](const std::string& name, std::string& path, const std::string& purpose) {
    return app.add_option(name, path, purpose)->type_name("FILE");
  };
  add_file("--agent-ca", agent.ca_file, "Use TLS, and trust this CA and not the system's");
  CLI::Option* certificate = add_file("--agent-cert", agent.cert_file, "Use TLS, with this client certificate");
  certificate->needs(add_file("--agent-key", agent.key_file, "The client certificate's key")->needs(certificate));
}

}  // namespace leasewatch
