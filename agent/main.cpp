// The command line.

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "agent/commands/commands.h"
#include "agent/commands/usage.h"
#include "agent/util/duration.h"
#include "agent/util/error.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

// A repeatable option takes one value each time, so that it does not swallow what follows.
template <class T>
CLI::Option* add_repeatable(CLI::App& app, const std::string& name, std::vector<T>& values, const std::string& type,
                            const std::string& help) {
  return app.add_option(name, values, help)->allow_extra_args(false)->delimiter(',')->type_name(type);
}

CLI::Option* add_diagnosis_options(CLI::App& app, MonitorOptions& options) {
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

void add_container_logs_option(CLI::App& app, std::string& directory) {
  app.add_option("--container-logs", directory, "The kubelet's links to logs, which name the pods")
      ->type_name("DIR")
      ->capture_default_str();
}

void add_scope_options(CLI::App& app, Scope& scope) {
  add_repeatable(app, "--pid", scope.pids, "PID", "Watch this process");
  app.add_option("--cgroup", scope.cgroup, "Watch the processes in this cgroup directory and below")->type_name("PATH");
  add_container_logs_option(app, scope.container_logs);
}

void add_web_options(CLI::App& app, WebOptions& web) {
  app.add_option("--web.listen-address", web.listen_address, "Serve metrics, the report and the page here")
      ->type_name("ADDR")
      ->capture_default_str();
  app.add_option("--web.config.file", web.config_file, "TLS settings, in the format of Prometheus's exporters")
      ->type_name("FILE");
}

void add_access_options(CLI::App& app, AgentAccess& agent, const std::string& help) {
  app.add_option("--agent", agent.address, help + "; may be an https URL")->type_name("ADDR")->capture_default_str();
  const auto add_file = [&app](const std::string& name, std::string& path, const std::string& purpose) {
    return app.add_option(name, path, purpose)->type_name("FILE");
  };
  add_file("--agent-ca", agent.ca_file, "Use TLS, and trust this CA and not the system's");
  CLI::Option* certificate = add_file("--agent-cert", agent.cert_file, "Use TLS, with this client certificate");
  certificate->needs(add_file("--agent-key", agent.key_file, "The client certificate's key")->needs(certificate));
}

void add_source_options(CLI::App& app, SourceOptions& source) {
  add_scope_options(app, source.scope);
  add_access_options(app, source.agent, "The agent to ask, without --pid or --cgroup");
  for (const char* direct : {"--pid", "--cgroup"}) app.get_option("--agent")->excludes(direct);
  add_diagnosis_options(app, source.monitor)->each([&source](const std::string&) { source.own_threshold = true; });
}

void add_run(CLI::App& app, RunOptions& options) {
  CLI::App& run = *app.add_subcommand("run", "Run a command with the shim, and report when it ends");
  const auto add_kinds = [&options](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      const std::optional<Kind> kind = kind_named(name);
      if (!kind)
        throw Error(fmt::format("--fail-on: \"{}\" is not one of {}", printable(name),
                                listed({kKindNames.begin(), kKindNames.end()}, ", ")),
                    kExitUsage);
      options.fail_on.push_back(*kind);
    }
  };
  run.add_option("--report", options.report_path, "Also write the report here, as JSON")->type_name("FILE");
  run.add_option_function<std::vector<std::string>>("--fail-on", add_kinds,
                                                    "Exit with 3 on these findings, and with 4 if no lease is seen")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("KINDS");
  run.add_option("--stacks", options.stacks, "Capture every stack, or as many as 0.5% of a core allows")
      ->check(CLI::IsMember({"all", "budget"}))
      ->capture_default_str();
  add_diagnosis_options(run, options.monitor);
  add_web_options(run, options.web);
  run.get_option("--web.config.file")->needs("--web.listen-address");
  run.footer("The command follows the options: leasewatch run [OPTIONS] -- CMD...");
}

void add_agent(CLI::App& app, AgentOptions& options) {
  CLI::App& agent = *app.add_subcommand("agent", "Watch every process that has the shim, and serve metrics");
  add_web_options(agent, options.web);
  add_scope_options(agent, options.scope);
  agent.add_option("--state-dir", options.state_directory, "Save a report here whenever trouble starts")
      ->type_name("DIR");
  agent
      .add_option("--max-routes", options.monitor.max_routes,
                  "Routes with metrics of their own; the rest fold into \"other\"")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->capture_default_str();
  add_diagnosis_options(agent, options.monitor);
}

void add_report(CLI::App& app, ReportOptions& options) {
  CLI::App& report = *app.add_subcommand("report", "Print the diagnosis now, or a saved one");
  add_source_options(report, options.source);
  report.add_flag("--json", options.json, "Print JSON");
  report.add_flag("-v,--verbose", options.verbose, "Print whole stacks and every route");
  CLI::Option* list = report.add_flag("--list", options.list, "List the saved incidents");
  CLI::Option* show =
      report.add_option("--show", options.show, "Print a saved incident: its name, \"latest\", or a file")
          ->type_name("NAME")
          ->excludes(list);
  // Saved incidents are files on this machine, diagnosed when they were saved.
  for (const char* live : {"--agent", "--pid", "--cgroup", "--abandoned-after", "--exempt", "--skip-package"})
    report.get_option(live)->excludes(list, show);
  report.add_option("--state-dir", options.state_directory, "Where incidents are saved")
      ->type_name("DIR")
      ->capture_default_str();
}

void add_attach(CLI::App& app, AttachOptions& options) {
  CLI::App& attach = *app.add_subcommand("attach", "Load the shim into a running JVM");
  attach.add_option("PID", options.pid, "The JVM's process id")->required()->type_name("");
  attach.add_flag_callback(
      "--no-heap-scan", [&options] { options.heap_scan = false; },
      "Do not pause the JVM to find the pools and leases that it has already");
  add_diagnosis_options(attach, options.monitor);
}

void add_doctor(CLI::App& app, DoctorOptions& options) {
  CLI::App& doctor = *app.add_subcommand("doctor", "Say what works here, what does not, and the fix");
  doctor.add_option("PID", options.pid, "Also check this process")->type_name("");
  add_access_options(doctor, options.agent, "The agent to check");
  add_container_logs_option(doctor, options.container_logs);
}

void add_generate(CLI::App& app, std::string& format) {
  app.add_subcommand("generate", "Print a shell's completions, or the man page's list of commands")
      ->add_option("FORMAT", format, "What to print")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish", "man"}));
}

OptionUsage usage_of(const CLI::Option& option) {
  OptionUsage usage{.help = option.get_description(), .usual = option.get_default_str()};
  for (const std::string& name : option.get_snames()) usage.flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) usage.flags.push_back("--" + name);
  if (option.get_expected_min() == 0) return usage;
  // With choices, the type reads "TEXT:{all,budget}".
  const std::string type = option.get_type_name();
  usage.value = usage.flags.empty() ? option.get_name() : type.substr(0, type.find(':'));
  if (const size_t brace = type.find('{'); brace != std::string::npos) {
    std::istringstream choices(type.substr(brace + 1, type.find('}') - brace - 1));
    for (std::string choice; std::getline(choices, choice, ',');) usage.choices.push_back(choice);
  }
  return usage;
}

int generate_command(const CLI::App& app, const std::string& format) {
  std::vector<CommandUsage> commands;
  for (const CLI::App* command : app.get_subcommands([](const CLI::App*) { return true; })) {
    commands.push_back({command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options()) commands.back().options.push_back(usage_of(*option));
  }
  if (!write_all(STDOUT_FILENO, render_usage(commands, format))) throw system_error("cannot write");
  return 0;
}

// The words after "--" are the command's own, and CLI11 would read some of them as lists or options.
std::vector<std::string> take_command(int& argc, char** argv) {
  char** end = argv + argc;
  char** dashes = std::find(argv, end, std::string_view("--"));
  if (dashes == end || std::string_view(argv[1]) != "run") return {};
  argc = static_cast<int>(dashes - argv);
  return {dashes + 1, end};
}

int dispatch(int argc, char** argv) {
  CLI::App app("Names the line that empties a connection pool.", "leasewatch");
  app.set_version_flag("--version", "leasewatch " LEASEWATCH_VERSION);
  app.require_subcommand(0, 1);
  RunOptions run;
  AgentOptions agent;
  ReportOptions report;
  SourceOptions top;
  AttachOptions attach;
  DoctorOptions doctor;
  std::string format;
  add_run(app, run);
  add_agent(app, agent);
  add_report(app, report);
  add_source_options(*app.add_subcommand("top", "Show the diagnosis live in a terminal"), top);
  add_attach(app, attach);
  add_doctor(app, doctor);
  add_generate(app, format);

  run.command = take_command(argc, argv);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& asked) {
    return app.exit(asked);
  } catch (const CLI::ParseError& error) {
    throw Error(
        printable(error.what()) +
            (app.got_subcommand("run") && run.command.empty() ? " (the command goes after --)" : " (see --help)"),
        kExitUsage);
  }
  if (app.got_subcommand("agent")) return agent_command(agent);
  if (app.got_subcommand("report")) return report_command(report);
  if (app.got_subcommand("top")) return top_command(top);
  if (app.got_subcommand("attach")) return attach_command(std::move(attach));
  if (app.got_subcommand("doctor")) return doctor_command(doctor);
  if (app.got_subcommand("generate")) return generate_command(app, format);
  if (!app.got_subcommand("run")) {
    write_all(STDERR_FILENO, app.help());
    return kExitUsage;
  }
  if (run.command.empty()) throw Error("run needs a command: leasewatch run [OPTIONS] -- CMD...", kExitUsage);
  return run_command(std::move(run));
}

}  // namespace
}  // namespace leasewatch

int main(int argc, char** argv) {
  try {
    return leasewatch::dispatch(argc, argv);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "leasewatch: %s\n", failure.what());
    const auto* error = dynamic_cast<const leasewatch::Error*>(&failure);
    return error != nullptr ? error->exit_code() : leasewatch::kExitFailure;
  }
}
