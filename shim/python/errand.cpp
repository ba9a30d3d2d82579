#include "shim/python/errand.h"

#include "shim/python/stand_in.h"

namespace leasewatch::python {
namespace {

struct Errand {
  explicit Errand(Ref function) : original(std::move(function)) {}

  int traverse(Visit visit, void* context) const { return original != nullptr ? visit(original, context) : 0; }

  Ref original;
  Holder sender;
  Holder runner;
  Errand* next = nullptr;
};

// Those that are running, of which there are no more than worker threads. Each keeps itself alive, since in the child
// of a fork it never ends.
constinit Errand* running = nullptr;

Object* run(Object* self, Object* arguments, Object* keywords) {
  Errand& errand = Class<Errand>::in(self);
  if (!errand.sender.is_task() || errand.runner.thread_state != 0) {
    return py.PyObject_Call(errand.original, arguments, keywords);
  }
  const Ref kept = Ref::share(self);
  errand.runner = Holder::current_thread();
  errand.next = std::exchange(running, &errand);
  Object* result = py.PyObject_Call(errand.original, arguments, keywords);
  Errand** link = &running;
  while (*link != &errand) link = &(*link)->next;
  *link = errand.next;
  return result;
}

const Holder* find(const Holder& holder, Holder Errand::* as, Holder Errand::* wanted) {
  for (const Errand* errand = running; errand != nullptr; errand = errand->next) {
    if ((errand->*as).key() == holder.key()) return &(errand->*wanted);
  }
  return nullptr;
}

}  // namespace

bool define_errands() {
  return define_stand_in<Errand, "__call__">("leasewatch.Errand", nullptr, slot(TypeSlot::kCall, run));
}

Ref with_errand(Object* arguments) {
  const ssize_t count = py.PyTuple_Size(arguments);
  const Ref errand = count != 0 ? Class<Errand>::create(Ref::share(py.PyTuple_GetItem(arguments, 0))) : Ref();
  const Ref first = errand != nullptr ? result_of(py.PyTuple_Pack(1, static_cast<Object*>(errand))) : Ref();
  const Ref rest = result_of(py.PyTuple_GetSlice(arguments, 1, count));
  const Ref all = first != nullptr && rest != nullptr ? result_of(py.PySequence_Concat(first, rest)) : Ref();
  return all != nullptr ? all : Ref::share(arguments);
}

Object* claim_errand(Object* /*self*/, Object* arguments, Object* /*keywords*/) {
  Errand* errand = py.PyTuple_Size(arguments) != 0 ? Class<Errand>::of(py.PyTuple_GetItem(arguments, 0)) : nullptr;
  if (errand != nullptr) errand->sender = Holder::current();
  return Ref::share(py.none).release();
}

const Holder* sender_to(const Holder& thread) { return find(thread, &Errand::runner, &Errand::sender); }

const Holder* runner_for(const Holder& task) { return find(task, &Errand::sender, &Errand::runner); }

}  // namespace leasewatch::python
