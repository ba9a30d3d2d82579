#include "shim/python/loader.h"

#include <cstring>

#include "shim/python/binding.h"
#include "shim/python/hook.h"
#include "shim/python/module.h"
#include "shim/python/session.h"

// For each file under embedded/, its path and then its text, each ended by a zero byte. An empty path ends the list.
asm(".pushsection .rodata\n"
    ".hidden leasewatch_python_sources\n"
    "leasewatch_python_sources:\n"
#include "python_sources.inc"
    ".byte 0\n"
    ".popsection");
extern "C" const char leasewatch_python_sources[];  // NOLINT(*-avoid-c-arrays)

namespace leasewatch::python {
namespace {

constexpr std::array kAdapters{
#include "python_adapters.inc"
};

// From the name of a module to the function that an adapter wants called as its import ends.
constinit Object* followers = nullptr;

const char* find_source(std::string_view wanted) {
  for (const char* path = leasewatch_python_sources; *path != '\0';) {
    const char* text = path + std::strlen(path) + 1;
    if (path == wanted) return text;
    path = text + std::strlen(text) + 1;
  }
  return nullptr;
}

Ref source_of(std::string_view path) {
  const char* text = find_source(path);
  return text != nullptr ? string_of(text) : Ref();
}

// Null when memory runs out.
Object* native_members() {
  static constinit Object* members = nullptr;
  static constinit MethodDef source{};
  NoCollection::prepare();
  const NoCollection no_collection;
  if (members != nullptr) return members;
  source = bind<source_of>("source_of");
  Ref made = create_native_members();
  followers = result_of(py.PyDict_New()).release();
  if (made != nullptr && followers != nullptr && py.PyDict_SetItem(made, "source_of"_py, function_of(source)) == 0 &&
      py.PyDict_SetItem(made, "followers"_py, followers) == 0) {
    members = made.release();
  }
  return members;
}

// Gives what the adapter's run gave, or null with an exception set.
Object* apply_adapter(Object* name) {
  constexpr int kFileInput = 257;
  static constinit Object* boot = nullptr;
  Object* members = native_members();
  if (members == nullptr) return nullptr;
  if (boot == nullptr) {
    Ref globals = Ref::own(py.PyDict_New());
    const Ref code =
        Ref::own(py.Py_CompileStringExFlags(find_source("boot"), "<leasewatch boot>", kFileInput, nullptr, 0));
    // From 3.10 the interpreter would add them itself.
    if (globals == nullptr || code == nullptr ||
        py.PyDict_SetItem(globals, "__builtins__"_py, py.PyEval_GetBuiltins()) != 0 ||
        Ref::own(py.PyEval_EvalCode(code, globals, globals)) == nullptr) {
      return nullptr;
    }
    if (boot == nullptr) boot = globals.release();
  }
  return py.PyObject_CallFunctionObjArgs(item(boot, "apply"_py), name, members, nullptr);
}

Object* load_module(Object* original, Object* spec) {
  Ref module = Ref::own(py.PyObject_CallFunctionObjArgs(original, spec, nullptr));
  const Ref name = module != nullptr ? field(spec, "name"_py) : Ref();
  if (has_adapter(text_of(name)) && !survive(Ref::own(apply_adapter(name)))) return nullptr;
  const Ref follower = Ref::share(item(followers, name));
  if (follower != nullptr && !survive(Ref::own(py.PyObject_CallFunctionObjArgs(follower, nullptr)))) return nullptr;
  return module.release();
}

}  // namespace

bool has_adapter(std::string_view module) { return std::ranges::find(kAdapters, module) != kAdapters.end(); }

// Every import ends in this function of importlib's, whatever finder it came by. Unlike a finder of the shim's own, a
// wrapper around it is in no list that the program reads, and adds no frame.
void watch_imports() {
  static constinit MethodDef definition{};
  definition = raw("_load_unlocked", load_module, MethodDef::kOneArgument);
  Object* importlib = imported("_frozen_importlib"_py);
  const Ref original = field(importlib, "_load_unlocked"_py);
  const Ref wrapper = original != nullptr ? function_of(definition, original) : Ref();
  if (wrapper != nullptr && py.PyObject_SetAttr(importlib, "_load_unlocked"_py, wrapper) != 0) py.PyErr_Clear();
}

}  // namespace leasewatch::python
