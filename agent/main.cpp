#include "agent/cli/agent.h"
#include "agent/cli/doctor.h"
#include "agent/cli/generate.h"
#include "agent/cli/jvm.h"
#include "agent/cli/report.h"
#include "agent/cli/run.h"

namespace leasewatch {
namespace {

int dispatch(int argc, char** argv) {
  CommandLine line;
  CLI::App& app = line.app;
  app.set_version_flag("--version", "leasewatch " LEASEWATCH_VERSION);
  app.require_subcommand(0, 1);
  const std::vector<std::string> command = take_command(argc, argv);
  add_run(line, command);
  add_agent(line);
  add_report(line);
  add_top(line);
  add_jvm_commands(line);
  add_doctor(line);
  add_generate(line);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& asked) {
    return app.exit(asked);
  } catch (const CLI::ParseError& error) {
    throw Error(printable(error.what()) +
                    (app.got_subcommand("run") && command.empty() ? " (the command goes after --)" : " (see --help)"),
                kExitUsage);
  }
  if (const std::optional<int> status = line.run_chosen()) return *status;
  write_all(STDERR_FILENO, app.help());
  return kExitUsage;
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
