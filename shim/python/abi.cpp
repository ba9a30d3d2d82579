#include "shim/python/abi.h"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <span>

namespace leasewatch::python {
namespace {

constexpr int kOldestMinor = 9;
constexpr int kNewestMinor = 14;

// Only a free-threaded build has the first, and only one that traces references the second.
constexpr std::array kMarksOfOtherLayouts{"_Py_DecRefShared", "PyModule_Create2TraceRefs"};

// PyType_GetSlot() refuses built-in types before 3.10.
struct TypeStart {
  std::array<void*, 23> before;
  Traverse traverse;
};

template <class Pointer>
bool find(Pointer& pointer, const char* name) {
  pointer = reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
  if (pointer == nullptr) dlerror();
  return pointer != nullptr;
}

int find_variables(dl_phdr_info* module, size_t /*size*/, void* variable) {
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    const uintptr_t start = module->dlpi_addr + segment.p_vaddr;
    if (segment.p_type != PT_LOAD || reinterpret_cast<uintptr_t>(variable) - start >= segment.p_memsz) continue;
    py.variables_start = start;
    py.variables_size = segment.p_memsz;
    return 1;
  }
  return 0;
}

}  // namespace

bool find_api() {
  const char* (*version)() = nullptr;
  if (!find(version, "Py_GetVersion") || std::strncmp(version(), "3.", 2) != 0) return false;
  py.minor_version = static_cast<int>(std::strtol(version() + 2, nullptr, 10));
  if (py.minor_version < kOldestMinor || py.minor_version > kNewestMinor) return false;
  for (const char* mark : kMarksOfOtherLayouts) {
    if (void* found = nullptr; find(found, mark)) return false;
  }

  Object** exception = nullptr;
  Object** stop_iteration = nullptr;
  if (!find(py.none, "_Py_NoneStruct") || !find(exception, "PyExc_Exception") ||
      !find(stop_iteration, "PyExc_StopIteration")) {
    return false;
  }
  py.exception = *exception;
  py.stop_iteration = *stop_iteration;
  if (void* runtime = nullptr; find(runtime, "_PyRuntime")) dl_iterate_phdr(find_variables, runtime);
  bool whole = true;
#define LEASEWATCH_FIND(name, ...) find(py.name, #name);
#define LEASEWATCH_NEED(name, ...) whole = whole && find(py.name, #name);
  LEASEWATCH_PYTHON_LATER_FUNCTIONS(LEASEWATCH_FIND)
  LEASEWATCH_PYTHON_FUNCTIONS(LEASEWATCH_NEED)
  return whole;
}

void each_referent(Object* object, Visit visit, void* context) {
  const Traverse traverse = reinterpret_cast<TypeStart*>(object->type)->traverse;
  if (traverse != nullptr) traverse(object, visit, context);
}

}  // namespace leasewatch::python
