#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>

#include "agent/commands/commands.h"
#include "agent/commands/shim_path.h"
#include "agent/commands/signals.h"
#include "agent/render/json.h"
#include "agent/serve/endpoints.h"
#include "agent/tables/handoff.h"
#include "agent/util/error.h"
#include "agent/util/limits.h"
#include "agent/util/proc.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr Millis kRefreshMs = 200;
constexpr int kExitFinding = 3;
constexpr int kExitNoLease = 4;
// As a shell has them.
constexpr int kExitNotExecutable = 126;
constexpr int kExitNotFound = 127;
constexpr int kExitSignalBase = 128;

// Opened before the command starts, so that a bad path costs no test run. An earlier report stays until the new one is
// ready.
class ReportFile {
 public:
  explicit ReportFile(std::string path) : path_(std::move(path)) {
    if (path_.empty()) return;
    remove_unwritten_ = access(path_.c_str(), F_OK) != 0;
    file_ = Fd(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (!file_) throw system_error("cannot write the report to " + printable(path_), kExitUsage);
  }
  ReportFile(const ReportFile&) = delete;
  ReportFile& operator=(const ReportFile&) = delete;
  ~ReportFile() {
    if (remove_unwritten_) unlink(path_.c_str());
  }

  // By name again, because the command may have cleaned the directory.
  void write(const Report& report) {
    if (path_.empty()) return;
    remove_unwritten_ = false;
    const int replace_or_follow = path_.starts_with("/dev/std") ? O_APPEND : O_TRUNC;
    const Fd file(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | replace_or_follow, 0666));
    if (!file || !write_all(file.get(), to_json(report, true)))
      throw system_error("cannot write the report to " + printable(path_));
  }

 private:
  std::string path_;
  Fd file_;  // keeps a pipe's reader waiting
  bool remove_unwritten_ = false;
};

// LD_PRELOAD has no way to quote a space or a colon, so such a path goes by a descriptor of this process.
std::string preloadable(const std::string& path, Fd& kept) {
  if (path.find_first_of(" :") == std::string::npos) return path;
  kept = Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return proc_path(getpid(), fmt::format("fd/{}", kept.get()));
}

pid_t spawn(RunOptions& options, const std::string& shim, const Handoff& handoff, const sigset_t& mask) {
  const char* preloaded = std::getenv("LD_PRELOAD");
  setenv("LD_PRELOAD",
         (preloaded != nullptr && *preloaded != '\0' ? fmt::format("{}:{}", preloaded, shim) : shim).c_str(), 1);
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

int judge(const Report& report, const std::vector<Kind>& fail_on) {
  if (fail_on.empty()) return 0;
  for (const Finding& finding : report.findings) {
    if (std::ranges::find(fail_on, finding.kind) == fail_on.end()) continue;
    write_all(STDERR_FILENO, fmt::format("leasewatch: failing on {}\n", kKindNames[finding.kind]));
    return kExitFinding;
  }
  if (std::ranges::any_of(report.routes, [](const RouteReport& route) { return route.leases != 0; })) return 0;
  write_all(STDERR_FILENO, "leasewatch: failing, because --fail-on was given and no lease was observed\n");
  return kExitNoLease;
}

}  // namespace

int run_command(RunOptions options) {
  if (options.command.empty()) throw Error("run needs a command: leasewatch run [OPTIONS] -- CMD...", kExitUsage);
  Fd shim_file;
  const std::string shim = preloadable(shim_path(), shim_file);
  ReportFile report_file(options.report_path);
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
    monitor.watch(handoff.receive());
    monitor.refresh(Monitor::For::report);
    monitor.take_news();
  };
  loop.every(kRefreshMs, refresh);
  loop.on_readable(handoff.listener(), [&] { monitor.watch(handoff.receive()); });
  loop.on_readable(signals.fd(), [&] {
    status = pass_on_signals(signals, child);
    if (status) loop.stop();
  });
  loop.run();

  refresh();
  const Report report = monitor.report();
  write_all(STDERR_FILENO, to_text(report_lines(report, {}), terminal_on(STDERR_FILENO)));
  const int verdict = status.value_or(0) != 0 ? *status : judge(report, options.fail_on);
  try {
    report_file.write(report);
  } catch (const Error& error) {
    throw Error(error.what(), verdict != 0 ? verdict : kExitFailure);
  }
  return verdict;
}

}  // namespace leasewatch
