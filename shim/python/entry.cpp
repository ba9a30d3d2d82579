// The way into CPython. It lists a directory for its first import, which is before the program's own first line.

#include <dirent.h>
#include <dlfcn.h>

#include <cstring>

#include "shim/python/abi.h"
#include "shim/python/fork.h"
#include "shim/python/loader.h"
#include "shim/recorder/process.h"

// Null in any process that is not Python.
extern "C" [[gnu::weak, gnu::visibility("default")]] int Py_IsInitialized();

namespace leasewatch::python {
namespace {

enum class Stage : uint8_t { outside, entering, inside, unserved };
constinit table::Cell<Stage> stage;

using OpenDirectory = DIR* (*)(const char*);
constinit table::Cell<OpenDirectory> next_opendir;

// Early, since a process may first list a directory between fork() and exec(), where the loader must not be called.
[[gnu::constructor]] void find_next_opendir() {
  next_opendir.set(reinterpret_cast<OpenDirectory>(dlsym(RTLD_NEXT, "opendir")));
}

int enter(void* /*nothing*/) {
  watch_imports();
  hide_threads_from_fork();
  return 0;
}

// Such an interpreter is never called. That it imports a pool's library shows in the directories that it lists.
void note_unserved(const char* path) {
  const char* slash = path != nullptr ? std::strrchr(path, '/') : nullptr;
  if (slash == nullptr || !has_adapter(slash + 1)) return;
  if (shim::Recorder* recorder = shim::start_recorder(); recorder != nullptr) {
    recorder->catalog.add_unseen(slash + 1, "leasewatch follows only CPython 3.9 to 3.14, in a build that has the GIL");
  }
}

// The caller has let go of the GIL, so the work is left for the interpreter's next step.
void offer_to_enter(const char* path) {
  const shim::KeepErrno keep_errno;
  if (Stage seen = Stage::outside; stage.replace(seen, Stage::entering)) {
    if (shim::disabled()) return stage.set(Stage::inside);
    if (!find_api()) {
      stage.set(Stage::unserved);
    } else {
      stage.set(py.Py_AddPendingCall(enter, nullptr) == 0 ? Stage::inside : Stage::outside);
    }
  }
  if (stage.get() == Stage::unserved) note_unserved(path);
}

}  // namespace
}  // namespace leasewatch::python

using namespace leasewatch::python;

extern "C" [[gnu::visibility("default")]] DIR* opendir(const char* path) {
  if (Py_IsInitialized != nullptr && stage.get() != Stage::inside && Py_IsInitialized() != 0) offer_to_enter(path);
  if (next_opendir.get() == nullptr) find_next_opendir();
  return next_opendir.get()(path);
}
