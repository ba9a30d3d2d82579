#include "shim/recorder/process.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <new>
#include <tuple>
#include <utility>

#include "shim/recorder/table_file.h"
#include "shim/table/notice.h"

namespace leasewatch::shim {
namespace {

constexpr timespec kTick{0, 125'000'000};
constexpr Millis kRetryAfterMs = 1000;
// Process::fork_delays counts the delays below this, and the forks under way in multiples of it.
constexpr uint32_t kForking = 1U << 20;
constexpr unsigned kTicksPerLoneCheck = 8;

struct Process {
  table::Cell<Recorder*> recorder;
  Mutex starting;
  TableFile file;
  table::Cell<bool> must_hand_off;
  Notice refusal;
  Millis next_try_ms = 0;
  std::atomic<uint32_t> fork_delays;
};
constinit Process process;

std::string_view service_name(std::string_view fallback) {
  for (const std::string_view name : {environment("LEASEWATCH_SERVICE"), environment("OTEL_SERVICE_NAME"), fallback}) {
    if (!name.empty()) return name;
  }
  return program_invocation_short_name;
}

void add_skipped_packages(Descriptions& descriptions) {
  for (std::string_view list = environment("LEASEWATCH_SKIP_PACKAGES"); !list.empty();) {
    const size_t length = std::min(list.find_first_of(", "), list.size());
    descriptions.add_library(at_most(list, length));
    list.remove_prefix(std::min(length + 1, list.size()));
  }
}

// A process whose main thread called pthread_exit() ends with its last thread, which must not be this one. The main
// thread is then still listed, but has no executable. Neither look takes a descriptor number from the service.
bool is_last_thread() {
  constexpr nlink_t kLinksWithTwoThreads = 4;
  struct stat threads{};
  char unused = 0;
  return readlink("/proc/self/exe", &unused, 1) < 0 && errno == ENOENT && stat("/proc/self/task", &threads) == 0 &&
         threads.st_nlink == kLinksWithTwoThreads;
}

// False once the service has closed its descriptor.
bool keep_table_in_sight() {
  if (!is_still_open(process.file)) {
    Notice().show(table::kNoticeClosed);
    return false;
  }
  if (process.must_hand_off.get()) process.must_hand_off.set(!hand_off(process.file));
  return true;
}

void* tick_forever(void* recorder) {
  prctl(PR_SET_NAME, "leasewatch");
  bool open = true;
  for (unsigned tick = 1; tick % kTicksPerLoneCheck != 0 || !is_last_thread(); ++tick) {
    nanosleep(&kTick, nullptr);
    static_cast<Recorder*>(recorder)->tick(now_ms());
    open = open && keep_table_in_sight();
  }
  return nullptr;
}

// The service's signals must go to the service's threads. Faults stay open, because a JVM handles its own.
bool start_ticker(Recorder* recorder) {
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  pthread_t thread{};
  errno = pthread_create(&thread, nullptr, tick_forever, recorder);
  const bool started = errno == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (started) pthread_detach(thread);
  return started;
}

// Bounded, because the fork may come from a signal handler that interrupted the very work that it waits for.
void await_fork_delays() {
  constexpr timespec kPause{0, 100'000};
  const KeepErrno keep_errno;
  process.fork_delays += kForking;
  for (int tries = 0; tries < 2000 && process.fork_delays % kForking != 0; ++tries) nanosleep(&kPause, nullptr);
}

void end_fork() { process.fork_delays -= kForking; }

// A child that wrote to the table that it inherited would corrupt its parent's counts.
void leave_parents_table() {
  if (process.recorder.get() != nullptr) {
    const KeepErrno keep_errno;
    std::ignore = mmap(process.file.table, sizeof(table::Table), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
    if (is_still_open(process.file)) close(process.file.fd);
  }
  new (&process) Process;
}

Recorder* create_recorder(std::string_view service) {
  void* memory = mmap(nullptr, sizeof(Recorder), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, sizeof(Recorder), MADV_NOHUGEPAGE);
  if (const TableFile file = create_table_file(); file.table != nullptr) {
    auto* recorder = new (memory) Recorder(*file.table, {.service = service_name(service),
                                                         .all_stacks = environment("LEASEWATCH_STACKS") == "all",
                                                         .keep_orphans = under_run()});
    add_skipped_packages(recorder->descriptions);
    process.file = file;
    if (start_ticker(recorder)) {
      process.must_hand_off.set(!hand_off(file));
      return recorder;
    }
    munmap(file.table, sizeof(table::Table));
    close(file.fd);
  }
  munmap(memory, sizeof(Recorder));
  return nullptr;
}

}  // namespace

DelayFork::DelayFork() : in_time_(process.fork_delays++ < kForking) {}

DelayFork::~DelayFork() {
  // The child of a fork that would wait no longer starts again from zero.
  for (uint32_t seen = process.fork_delays; seen % kForking != 0;) {
    if (process.fork_delays.compare_exchange_weak(seen, seen - 1)) return;
  }
}

Recorder* start_recorder(std::string_view service) {
  if (Recorder* recorder = process.recorder.acquire(); recorder != nullptr) return recorder;
  if (disabled()) return nullptr;

  const KeepErrno keep_errno;
  static pthread_once_t fork_handler = PTHREAD_ONCE_INIT;
  pthread_once(&fork_handler, [] { pthread_atfork(await_fork_delays, end_fork, leave_parents_table); });
  const DelayFork until_the_table_is_known;
  const std::lock_guard lock(process.starting);
  if (process.recorder.get() == nullptr && now_ms() >= process.next_try_ms) {
    const bool first_try = std::exchange(process.next_try_ms, now_ms() + kRetryAfterMs) == 0;
    Recorder* recorder = create_recorder(service);
    const int error = recorder == nullptr ? errno : 0;
    process.refusal.show(error);
    if (recorder == nullptr && first_try) hand_off_error(error);
    if (recorder != nullptr && !first_try)
      recorder->catalog.add_unseen("earlier pools",
                                   "the system refused the shim a table at first, so they may be missing");
    process.recorder.publish(recorder);
  }
  return process.recorder.get();
}

}  // namespace leasewatch::shim
