#include "shim/python/hook.h"

#include "shim/python/awaited_call.h"
#include "shim/python/errand.h"
#include "shim/python/session.h"
#include "shim/python/stand_in.h"

namespace leasewatch::python {
namespace {

constinit Object* interruption_test = nullptr;

struct Hook {
  Object* weak_references;
  Ref original;
  Callbacks callbacks;
  bool awaited;
  bool sends_errand;
};

Object* call_hook(Object* self, Object* arguments, Object* keywords) {
  const Hook& hook = Class<Hook>::in(self);
  if (!is_running()) return py.PyObject_Call(hook.original, arguments, keywords);
  if (hook.awaited) {
    const Ref passed = hook.sends_errand ? with_errand(arguments) : Ref::share(arguments);
    return follow_coroutine(py.PyObject_Call(hook.original, passed, keywords), self, hook.callbacks, passed, keywords);
  }
  Ref token;
  if (!hook.callbacks.start(arguments, keywords, token)) return nullptr;
  return hook.callbacks.end(token, py.PyObject_Call(hook.original, arguments, keywords));
}

Object* bind_to(Object* self, Object* instance, Object* /*type*/) {
  return instance == nullptr || instance == py.none ? Ref::share(self).release() : py.PyMethod_New(self, instance);
}

// A function is pickled and copied by its name.
Object* reduce(Object* self, Object* /*protocol*/) {
  return py.PyObject_GetAttr(Class<Hook>::in(self).original, "__qualname__"_py);
}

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
  // Whoever took these attributes from the original would go around the hook.
  return define_awaited_calls() && define_errands() &&
         define_stand_in<Hook, "__get__", "__call__", "__reduce_ex__">("leasewatch.Hook", methods.data(),
                                                                       slot(TypeSlot::kCall, call_hook),
                                                                       slot(TypeSlot::kDescriptorGet, bind_to));
}

void install_hook(Object* owner, Object* name, Object* original, Object* before, Object* after, Object* failed,
                  bool awaited, bool sends_errand) {
  if (Class<Hook>::of(original) != nullptr) return;
  const Ref hook = Class<Hook>::create(Hook{nullptr,
                                            Ref::share(original),
                                            {Ref::share(before), Ref::share(after), Ref::share(failed)},
                                            awaited,
                                            sends_errand});
  if (hook == nullptr || py.PyObject_SetAttr(owner, name, hook) == 0) return;
  // A class that is written in C takes no assignment.
  py.PyErr_Clear();
  const Ref members = result_of(py.PyObject_GenericGetDict(owner, nullptr));
  if (members != nullptr && py.PyDict_SetItem(members, name, hook) == 0) py.PyType_Modified(owner);
  py.PyErr_Clear();
}

}  // namespace leasewatch::python
