#include "shim/python/fork.h"

#include <sys/stat.h>
#include <unistd.h>

#include "shim/python/session.h"
#include "shim/recorder/process.h"

namespace leasewatch::python {
namespace {

using Fork = Object* (*)(Object*, Object*);

constexpr nlink_t kShimThreads = 2;

// 0 if it cannot be told.
nlink_t count_threads() {
  constexpr nlink_t kOtherLinks = 2;
  struct stat threads{};
  return stat("/proc/self/task", &threads) == 0 ? threads.st_nlink - kOtherLinks : 0;
}

// The kernel counts a thread for a moment after it has been joined.
void await_count(nlink_t most) {
  constexpr timespec kPause{0, 50'000};
  for (int tries = 0; tries < 200 && count_threads() > most; ++tries) nanosleep(&kPause, nullptr);
}

Object* fork_alone(Fork fork, Object* module) {
  static constinit bool under_way = false;
  const nlink_t threads = count_threads();
  if (under_way || threads < 2 || threads > 1 + kShimThreads) return fork(module, nullptr);

  under_way = true;
  Session* session = Session::current();
  bool paused = false;
  {
    const WithoutGil released;
    if (session != nullptr) session->looker.pause();
    const nlink_t with_ticker = count_threads();
    paused = shim::pause_ticker();
    if (paused) await_count(with_ticker - 1);
  }
  const pid_t parent = getpid();
  Object* result = fork(module, nullptr);
  under_way = false;
  if (getpid() != parent) return result;
  if (paused) shim::resume_ticker();
  if (session != nullptr) session->looker.resume();
  return result;
}

// The function object stays the same, so the program sees no change, and a name that is bound already is covered too.
template <Literal name>
void wrap() {
  static constinit MethodDef definition{};
  static constinit Fork original = nullptr;
  const Ref function = field(imported("posix"_py), operator""_py < name>());
  if (function == nullptr || function->type != field(imported("posix"_py), "getpid"_py)->type) return;
  const MethodDef*& current = reinterpret_cast<BuiltinFunction*>(static_cast<Object*>(function))->definition;
  if (current->flags != MethodDef::kNoArguments) return;
  original = reinterpret_cast<Fork>(current->function);
  definition = *current;
  definition.function = reinterpret_cast<void*>(+[](Object* module, Object*) { return fork_alone(original, module); });
  current = &definition;
}

}  // namespace

void hide_threads_from_fork() {
  if (py.minor_version < 12) return;
  wrap<"fork">();
  wrap<"forkpty">();
}

}  // namespace leasewatch::python
