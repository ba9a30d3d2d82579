#include "shim/python/hook.h"

#include "shim/python/awaited_call.h"
#include "shim/python/binding.h"
#include "shim/python/session.h"

namespace leasewatch::python {
namespace {

constinit Object* interruption_test = nullptr;

struct Hook {
  Object* weak_references;
  Ref original;
  Callbacks callbacks;
  bool awaited;
};

Object* original_of(Object* hook) { return Class<Hook>::in(hook).original; }

Object* call_hook(Object* self, Object* arguments, Object* keywords) {
  const Hook& hook = Class<Hook>::in(self);
  if (!is_running()) return py.PyObject_Call(hook.original, arguments, keywords);
  if (hook.awaited) {
    return follow_coroutine(py.PyObject_Call(hook.original, arguments, keywords), self, hook.callbacks, arguments,
                            keywords);
  }
  Ref token;
  if (!hook.callbacks.start(arguments, keywords, token)) return nullptr;
  return hook.callbacks.end(token, py.PyObject_Call(hook.original, arguments, keywords));
}

Object* bind_to(Object* self, Object* instance, Object* /*type*/) {
  return instance == nullptr || instance == py.none ? Ref::share(self).release() : py.PyMethod_New(self, instance);
}

// Whoever took these from the original would go around the hook.
Object* get_attribute(Object* self, Object* name) {
  const std::string_view text = text_of(name);
  const bool own = text == "__get__" || text == "__call__" || text == "__reduce_ex__";
  return own ? py.PyObject_GenericGetAttr(self, name) : py.PyObject_GetAttr(original_of(self), name);
}

int set_attribute(Object* self, Object* name, Object* value) {
  return py.PyObject_SetAttr(original_of(self), name, value);
}

Object* represent(Object* self) { return py.PyObject_Repr(original_of(self)); }

// A function is pickled and copied by its name.
Object* reduce(Object* self, Object* /*protocol*/) { return py.PyObject_GetAttr(original_of(self), "__qualname__"_py); }

}  // namespace

void set_interruption_test(Object* test) { interruption_test = Ref::share(test).release(); }

bool survive(Object* returned) {
  if (returned != nullptr) return true;
  Raised raised;
  const bool is_error = raised.is(py.exception);
  if (raised.value() != nullptr &&
      (!is_error || call(interruption_test, raised.value(), raised.traceback()) != nullptr))
    return false;
  raised.drop();
  if (Session* session = Session::start(); session != nullptr) session->recorder.count_dropped(Dropped::hook_faults);
  return true;
}

bool Callbacks::start(Object* arguments, Object* keywords, Ref& token) const {
  token = Ref::own(py.PyObject_Call(before, arguments, keywords));
  if (token != py.none) return survive(token);
  token = {};
  return true;
}

Object* Callbacks::end(Object* token, Object* result) const {
  Object* callback = result != nullptr ? after : failed;
  if (token == nullptr || callback == nullptr) return result;
  const auto tell = [&](Object* what) {
    return survive(Ref::own(py.PyObject_CallFunctionObjArgs(callback, token, what, nullptr)));
  };
  if (result != nullptr) {
    Ref kept = Ref::own(result);
    return tell(result) ? kept.release() : nullptr;
  }
  Raised raised;
  if (!tell(raised.value())) raised.drop();
  return nullptr;
}

bool define_hooks() {
  static constinit std::array<MethodDef, 2> methods{};
  methods = {raw("__reduce_ex__", reduce, MethodDef::kOneArgument)};
  return define_awaited_calls() &&
         Class<Hook>::define("leasewatch.Hook", methods.data(), slot(TypeSlot::kCall, call_hook),
                             slot(TypeSlot::kDescriptorGet, bind_to), slot(TypeSlot::kGetAttribute, get_attribute),
                             slot(TypeSlot::kSetAttribute, set_attribute), slot(TypeSlot::kRepr, represent)) != nullptr;
}

void install_hook(Object* owner, Object* name, Object* original, Object* before, Object* after, Object* failed,
                  bool awaited) {
  if (Class<Hook>::of(original) != nullptr) return;
  const Ref hook = Class<Hook>::create(
      Hook{nullptr, Ref::share(original), {Ref::share(before), Ref::share(after), Ref::share(failed)}, awaited});
  if (hook == nullptr || py.PyObject_SetAttr(owner, name, hook) == 0) return;
  // A class that is written in C takes no assignment.
  py.PyErr_Clear();
  const Ref members = result_of(py.PyObject_GenericGetDict(owner, nullptr));
  if (members != nullptr && py.PyDict_SetItem(members, name, hook) == 0) py.PyType_Modified(owner);
  py.PyErr_Clear();
}

}  // namespace leasewatch::python
