#include "shim/python/awaited_call.h"

#include "shim/python/lease.h"
#include "shim/python/stand_in.h"

namespace leasewatch::python {
namespace {

struct AwaitedCall {
  AwaitedCall(Ref started, Object* by, const Callbacks& to_tell, Object* given, Object* named)
      : original(std::move(started)),
        hook(Ref::share(by)),
        callbacks(to_tell),
        arguments(Ref::share(given)),
        keywords(Ref::share(named)) {}
  AwaitedCall(const AwaitedCall&) = delete;
  AwaitedCall& operator=(const AwaitedCall&) = delete;
  // Its task was destroyed while it waited.
  ~AwaitedCall() {
    if (Lease* lease = Class<Lease>::of(token); lease != nullptr) lease->give_up(false);
  }

  int traverse(Visit visit, void* context) const {
    for (const Ref* held : {&original, &arguments, &keywords, &token}) {
      if (const int stop = *held != nullptr ? visit(*held, context) : 0; stop != 0) return stop;
    }
    return 0;
  }

  // Passes on what a step gave. A coroutine returns by raising StopIteration.
  Object* stepped(Object* yielded) {
    if (yielded != nullptr || token == nullptr) return yielded;
    const Ref ended = std::move(token);
    if (py.PyErr_GivenExceptionMatches(py.PyErr_Occurred(), py.stop_iteration) == 0) {
      return callbacks.end(ended, nullptr);
    }
    Raised stop;
    if (Ref::own(callbacks.end(ended, py.PyObject_GetAttr(stop.value(), "value"_py))) == nullptr) stop.drop();
    return nullptr;
  }

  // One that is thrown into or closed before its first step never runs.
  void never_start() {
    arguments = {};
    keywords = {};
  }

  Object* weak_references = nullptr;
  Ref original;
  Ref hook;
  const Callbacks& callbacks;
  Ref arguments;  // until the first step
  Ref keywords;
  Ref token;
};

Object* send(Object* self, Object* value) {
  AwaitedCall& awaited = Class<AwaitedCall>::in(self);
  if (const Ref arguments = std::move(awaited.arguments); arguments != nullptr) {
    if (const Ref keywords = std::move(awaited.keywords);
        !awaited.callbacks.start(arguments, keywords, awaited.token)) {
      const Raised interruption;
      call(attribute(awaited.original, "close"_py));
      return nullptr;
    }
  }
  return awaited.stepped(py.PyObject_CallMethodObjArgs(awaited.original, "send"_py, value, nullptr));
}

Object* next(Object* self) { return send(self, py.none); }

Object* throw_in(Object* self, Object* arguments) {
  AwaitedCall& awaited = Class<AwaitedCall>::in(self);
  awaited.never_start();
  const Ref method = Ref::own(py.PyObject_GetAttr(awaited.original, "throw"_py));
  return method != nullptr ? awaited.stepped(py.PyObject_Call(method, arguments, nullptr)) : nullptr;
}

Object* close(Object* self, Object* /*nothing*/) {
  AwaitedCall& awaited = Class<AwaitedCall>::in(self);
  awaited.never_start();
  const Ref token = std::move(awaited.token);
  if (token != nullptr && awaited.callbacks.failed != nullptr &&
      !survive(Ref::own(
          py.PyObject_CallFunctionObjArgs(awaited.callbacks.failed, static_cast<Object*>(token), py.none, nullptr)))) {
    return nullptr;
  }
  return py.PyObject_CallMethodObjArgs(awaited.original, "close"_py, nullptr);
}

Object* itself(Object* self) { return Ref::share(self).release(); }

}  // namespace

bool define_awaited_calls() {
  static constinit std::array<MethodDef, 4> methods{};
  methods = {raw("send", send, MethodDef::kOneArgument), raw("throw", throw_in, MethodDef::kArguments),
             raw("close", close, MethodDef::kNoArguments)};
  return define_stand_in<AwaitedCall, "send", "throw", "close", "__await__", "__iter__", "__next__">(
      "leasewatch.Coroutine", methods.data(), slot(TypeSlot::kAwait, itself), slot(TypeSlot::kIterate, itself),
      slot(TypeSlot::kNext, next));
}

Object* follow_coroutine(Object* coroutine, Object* hook, const Callbacks& callbacks, Object* arguments,
                         Object* keywords) {
  if (coroutine == nullptr) return nullptr;
  Ref inner = Ref::own(coroutine);
  Ref outer = Class<AwaitedCall>::create(inner, hook, callbacks, arguments, keywords);
  return outer != nullptr ? outer.release() : inner.release();
}

Object* coroutine_behind(Object* object) {
  const AwaitedCall* awaited = Class<AwaitedCall>::of(object);
  return awaited != nullptr ? static_cast<Object*>(awaited->original) : object;
}

}  // namespace leasewatch::python
