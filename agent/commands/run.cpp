#include "agent/commands/run.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

#include "agent/commands/shim_path.h"
#include "agent/commands/signals.h"
#include "agent/serve/endpoints.h"
#include "agent/tables/handoff.h"
#include "agent/util/error.h"
#include "agent/util/limits.h"
#include "agent/util/proc.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr Millis kRefreshMs = 200;
// A process that outlives the command could send tables for ever.
constexpr int kMostLastRounds = 100;
// As a shell has them.
constexpr int kExitNotExecutable = 126;
constexpr int kExitNotFound = 127;
constexpr int kExitSignalBase = 128;

// LD_PRELOAD has no way to quote a space or a colon, so such a path goes by a descriptor of this process.
std::string preloadable(const std::string& path, Fd& kept) {
  if (path.find_first_of(" :") == std::string::npos) return path;
  kept = Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return proc_path(getpid(), fmt::format("fd/{}", kept.get()));
}

// A list with colons between its items, some of which may be empty.
void set_list(const char* variable, std::string_view first, std::string_view second) {
  setenv(variable, fmt::format("{}{}{}", first, first.empty() || second.empty() ? "" : ":", second).c_str(), 1);
}

std::string_view inherited(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

pid_t spawn(RunOptions& options, const std::string& shim, const Handoff& handoff, const sigset_t& mask) {
  set_list("LD_PRELOAD", inherited("LD_PRELOAD"), shim);
  // The shim's own default for this does not reach a program that defines __asan_default_options itself.
  set_list("ASAN_OPTIONS", "verify_asan_link_order=0", inherited("ASAN_OPTIONS"));
  setenv("LEASEWATCH_STACKS", options.stacks.c_str(), 1);
  setenv(table::kHandoffVariable, handoff.address().c_str(), 1);
  std::vector<char*> arguments;
  arguments.reserve(options.command.size() + 1);
  for (std::string& word : options.command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.front(), nullptr, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    throw system_error("cannot run " + printable(options.command.front()),
                       error == ENOENT ? kExitNotFound : kExitNotExecutable, error);
  }
  return child;
}

// The terminal sends its signals to the whole group, so the child has those already.
std::optional<int> pass_on_signals(const Signals& signals, pid_t child) {
  while (const auto signal = signals.next()) {
    const bool own = signal->ssi_signo == SIGCHLD || signal->ssi_signo == SIGPIPE;
    if (!own && signal->ssi_code != SI_KERNEL) kill(child, static_cast<int>(signal->ssi_signo));
  }
  int status = 0;
  if (waitpid(child, &status, WNOHANG) != child) return std::nullopt;
  return WIFEXITED(status) ? WEXITSTATUS(status) : kExitSignalBase + WTERMSIG(status);
}

}  // namespace

int run_command(RunOptions options) {
  if (options.command.empty()) throw Error("run needs a command: leasewatch run [OPTIONS] -- CMD...", kExitUsage);
  Fd shim_file;
  const std::string shim = preloadable(shim_path(), shim_file);
  Gate gate(std::move(options.gate));
  options.monitor.supervising = true;
  Monitor monitor(options.monitor);
  Handoff handoff;
  EventLoop loop;
  if (!options.web.listen_address.empty()) {
    write_all(STDERR_FILENO,
              fmt::format("leasewatch: listening on {}\n", serve(loop, options.web, Endpoints(monitor, std::nullopt))));
  }

  // An ignored SIGCHLD, which a parent can pass down, would lose the exit status.
  std::signal(SIGCHLD, SIG_DFL);
  const Signals signals{SIGCHLD, SIGPIPE, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
  const pid_t child = spawn(options, shim, handoff, signals.previous_mask());
  allow_many_descriptors();

  std::optional<int> status;
  const auto refresh = [&] {
    std::vector<FoundTable> tables = handoff.receive();
    const bool any_new = !tables.empty();
    monitor.watch(std::move(tables));
    monitor.refresh(Monitor::For::report);
    monitor.take_news();
    return any_new;
  };
  loop.every(kRefreshMs, refresh);
  loop.on_readable(handoff.listener(), [&] { monitor.watch(handoff.receive()); });
  loop.on_readable(signals.fd(), [&] {
    status = pass_on_signals(signals, child);
    if (status) loop.stop();
  });
  loop.run();

  // The first frees descriptors, for want of which some tables may still wait in the listener's queue.
  refresh();
  for (int round = 0; round < kMostLastRounds && refresh(); ++round) continue;
  return gate.conclude(monitor.report(), status.value_or(0));
}

}  // namespace leasewatch
