#include "agent/util/confined_job.h"

#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "agent/util/proc.h"

namespace leasewatch {
namespace {

constexpr int kNiceness = 5;
constexpr int kDiesWithinMs = 200;

// Not with close_range(), which needs Linux 5.9.
void close_all_but(const std::vector<int>& kept) {
  const std::vector<int> open = own_descriptors();
  if (open.empty()) throw system_error("cannot list the descriptors");
  for (const int fd : open) {
    if (std::ranges::count(kept, fd) == 0) close(fd);
  }
}

// With no new privileges, not even root gets them back by running a program.
void drop_capabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  const std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || syscall(SYS_capset, &header, none.data()) != 0)
    throw system_error("cannot drop the capabilities");
}

void confine_this_process() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + kNiceness);
  const auto data_kib = status_numbers(read_file("/proc/self/status", 1U << 20).value_or(""), "VmData");
  const rlim_t inherited = data_kib.empty() ? 0 : data_kib.front() << 10;
  for (const auto& [resource, most] : {std::pair{RLIMIT_DATA, inherited + ConfinedJob::kMostMemory},
                                       {RLIMIT_FSIZE, ConfinedJob::kMostOutput},
                                       {RLIMIT_CPU, ConfinedJob::kMostCpuMs / 1000},
                                       {RLIMIT_CORE, 0}}) {
    const rlimit limit{most, most};
    setrlimit(resource, &limit);
  }
}

}  // namespace

ConfinedJob::ConfinedJob(std::vector<int> inputs, const std::function<void(int output)>& work)
    : output_(memfd_create("job", MFD_CLOEXEC)) {
  const pid_t child = output_ ? fork() : -1;
  if (child > 0) pidfd_ = open_pidfd(child);
  if (child != 0) return;
  // Nothing may unwind into this copy of the agent.
  try {
    inputs.push_back(output_.get());
    close_all_but(inputs);
    confine_this_process();
    drop_capabilities();
    work(output_.get());
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

ConfinedJob::~ConfinedJob() {
  if (!pidfd_) return;
  syscall(SYS_pidfd_send_signal, pidfd_.get(), SIGKILL, nullptr, 0);
  // One that is stuck in a read of a dead file system is left behind.
  siginfo_t ended{};
  if (has_exited(pidfd_, kDiesWithinMs)) waitid(P_PIDFD, static_cast<id_t>(pidfd_.get()), &ended, WEXITED | WNOHANG);
}

std::optional<std::string> ConfinedJob::output(Millis wait_ms) const {
  if (!has_exited(pidfd_, static_cast<int>(std::max(wait_ms, Millis{0})))) return std::nullopt;
  lseek(output_.get(), 0, SEEK_SET);
  return read_all(output_.get(), kMostOutput).value_or("");
}

}  // namespace leasewatch
