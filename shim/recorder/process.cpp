#include "shim/recorder/process.h"

#include <link.h>
#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <new>
#include <span>
#include <utility>

#include "shim/recorder/table_file.h"
#include "shim/table/notice.h"

namespace leasewatch::shim {
namespace {

constexpr Millis kTickMs = 125;
constexpr size_t kStackBytes = size_t{1} << 20;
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
  Mutex pausing;
  pthread_t ticker{};
  bool ticking = false;
  table::Cell<uint32_t> stop_ticking;  // a futex
  Millis next_tick_ms = 0;
  bool table_closed = false;
  table::Cell<bool> expects_checkpoint;
};
constinit Process process;
constinit std::array<char, 128> default_service{};

std::string_view service_name(std::string_view fallback) {
  for (const std::string_view name : {environment("LEASEWATCH_SERVICE"), environment("OTEL_SERVICE_NAME"), fallback,
                                      std::string_view(default_service.data())}) {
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

// The time of the next tick outlasts a pause, so a process that forks all the time still has ticks. False on a pause.
bool await_tick() {
  const timespec left{0, std::clamp(process.next_tick_ms - now_ms(), Millis{0}, kTickMs) * 1'000'000};
  if (left.tv_nsec != 0) syscall(SYS_futex, &process.stop_ticking, FUTEX_WAIT_PRIVATE, 0, &left);
  return left.tv_nsec == 0 || process.stop_ticking.acquire() == 0;
}

void* keep_ticking(void* recorder) {
  prctl(PR_SET_NAME, "leasewatch");
  for (unsigned tick = 1; (tick % kTicksPerLoneCheck != 0 || !is_last_thread()) && await_tick(); ++tick) {
    static_cast<Recorder*>(recorder)->tick(now_ms());
    process.table_closed = process.table_closed || !keep_table_in_sight();
    process.next_tick_ms = now_ms() + kTickMs;
  }
  return nullptr;
}

bool start_ticker(Recorder* recorder) {
  const std::lock_guard lock(process.pausing);
  process.stop_ticking.set(0);
  if (process.next_tick_ms == 0) process.next_tick_ms = now_ms() + kTickMs;
  if (!process.ticking) process.ticking = start_thread(process.ticker, keep_ticking, recorder);
  return process.ticking;
}

// glibc takes a thread's own variables out of its stack.
size_t thread_local_bytes() {
  size_t total = 0;
  const auto add = [](dl_phdr_info* module, size_t /*size*/, void* sum) {
    for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      if (segment.p_type == PT_TLS) *static_cast<size_t*>(sum) += segment.p_memsz;
    }
    return 0;
  };
  dl_iterate_phdr(add, &total);
  return total;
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
    process.file.table->leave();
    if (is_still_open(process.file)) close(process.file.fd);
  }
  new (&process) Process;
}

Recorder* create_recorder(std::string_view service) {
  struct Memory {
    alignas(TableView) std::array<char, sizeof(TableView)> view;
    alignas(Recorder) std::array<char, sizeof(Recorder)> recorder;
  };
  errno = table::kNoticeCheckpoint;
  if (process.expects_checkpoint.get()) return nullptr;
  auto* memory = static_cast<Memory*>(map_zeroed(sizeof(Memory)));
  errno = ENOMEM;
  if (memory == nullptr) return nullptr;
  if (const TableFile file = create_table_file(&memory->view); file.table != nullptr) {
    auto* recorder =
        new (&memory->recorder) Recorder(*file.table, {.service = service_name(service),
                                                       .all_stacks = environment("LEASEWATCH_STACKS") == "all",
                                                       .keep_orphans = under_run()});
    add_skipped_packages(recorder->descriptions);
    process.file = file;
    if (start_ticker(recorder)) {
      process.must_hand_off.set(!hand_off(file));
      return recorder;
    }
    recorder->~Recorder();
    file.table->~TableView();
    close(file.fd);
  }
  unmap(memory, sizeof(Memory));
  return nullptr;
}

}  // namespace

// The service's signals must go to the service's threads. Faults stay open, because a JVM handles its own.
bool start_thread(pthread_t& thread, void* (*run)(void*), void* argument) {
  // Kept across a fork, in whose child the loader's list may be locked for good.
  static constinit table::Cell<size_t> stack_bytes;
  if (stack_bytes.get() == 0) stack_bytes.set(kStackBytes + thread_local_bytes());
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes.get());
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  int error = pthread_create(&thread, &attributes, run, argument);
  if (error == EINVAL) error = pthread_create(&thread, nullptr, run, argument);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  errno = error;
  return error == 0;
}

bool pause_ticker() {
  const KeepErrno keep_errno;
  const std::lock_guard lock(process.pausing);
  if (!process.ticking || pthread_equal(process.ticker, pthread_self()) != 0) return false;
  process.stop_ticking.publish(1);
  syscall(SYS_futex, &process.stop_ticking, FUTEX_WAKE_PRIVATE, 1);
  pthread_join(process.ticker, nullptr);
  process.ticking = false;
  return true;
}

void resume_ticker() {
  const KeepErrno keep_errno;
  Recorder* recorder = process.recorder.acquire();
  if (recorder != nullptr && !start_ticker(recorder))
    recorder->catalog.add_unseen("open leases", "the system refused the shim a thread after a fork");
}

void expect_checkpoint() { process.expects_checkpoint.set(true); }

void set_default_service(std::string_view name) {
  name = at_most(name, default_service.size() - 1);
  *std::copy(name.begin(), name.end(), default_service.begin()) = '\0';
}

void rename_service(std::string_view name) {
  Recorder* recorder = process.recorder.acquire();
  if (recorder != nullptr && !name.empty()) recorder->name_service(service_name(name));
}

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
