#include "shim/python/holder.h"

#include "shim/python/errand.h"

namespace leasewatch::python {
namespace {

// A member of a module, kept once the program has imported that. The shim imports nothing for it.
template <Literal module, Literal name>
Object* member() {
  static constinit Object* found = nullptr;
  if (found == nullptr) found = field(imported(operator""_py < module>()), operator""_py < name>()).release();
  return found;
}

ThreadState* find_thread(ThreadState* state, uint64_t id) {
  while (state != nullptr && py.PyThreadState_GetID(state) != id) state = py.PyThreadState_Next(state);
  return state;
}

bool is_future(Object* object) { return field(object, "_asyncio_future_blocking"_py) != nullptr; }

Ref find_awaiter(Object* future, int depth);

// A callback that wakes a task is its method. One that completes another future has that as an argument or in a cell.
Ref awaiter_behind(Object* callback, int depth) {
  if (Ref owner = field(callback, "__self__"_py); owner != nullptr) {
    return field(owner, "_coro"_py) != nullptr ? owner : field(owner, "_parent_task"_py);
  }
  const Ref cells = field(callback, "__closure__"_py);
  const Ref values = cells != nullptr ? cells : field(callback, "args"_py);
  for (ssize_t i = 0, count = values != nullptr ? py.PyTuple_Size(values) : 0; i < count; ++i) {
    Object* entry = py.PyTuple_GetItem(values, i);
    const Ref value = cells != nullptr ? field(entry, "cell_contents"_py) : Ref::share(entry);
    if (Ref task = is_future(value) ? find_awaiter(value, depth - 1) : Ref(); task != nullptr) return task;
  }
  py.PyErr_Clear();
  return {};
}

Ref find_awaiter(Object* future, int depth) {
  constexpr ssize_t kMostCallbacks = 4;
  const Ref callbacks = depth != 0 ? field(future, "_callbacks"_py) : Ref();
  for (ssize_t i = 0; callbacks != nullptr && i < std::min(py.PyList_Size(callbacks), kMostCallbacks); ++i) {
    Object* callback = py.PyTuple_GetItem(py.PyList_GetItem(callbacks, i), 0);
    if (Ref task = callback != nullptr ? awaiter_behind(callback, depth) : Ref(); task != nullptr) return task;
  }
  py.PyErr_Clear();
  return {};
}

}  // namespace

Ref task_awaiting(Object* task) { return find_awaiter(task, 3); }

Ref task_running_on(Object* loop) {
  if (loop == nullptr) return {};
  // Before 3.12 the function is written in Python, and from 3.14 the dictionary is not kept.
  if (py.minor_version >= 12) return call(member<"asyncio.tasks", "current_task">(), loop);
  return Ref::share(item(member<"asyncio.tasks", "_current_tasks">(), loop));
}

Ref current_greenlet() { return call(member<"greenlet", "getcurrent">()); }

Holder Holder::current_thread() {
  return {{}, Kind::thread, pthread_self(), py.PyThreadState_GetID(py.PyThreadState_Get())};
}

Holder Holder::current() {
  const Holder here = current_thread();
  const auto of = [&](Object* object, Kind kind) {
    return Holder{weak_reference(object), kind, here.thread, here.thread_state};
  };
  if (const Ref task = task_running_on(call(member<"_asyncio", "_get_running_loop">())); task != nullptr) {
    return of(task, Kind::asyncio_task);
  }
  if (const Ref task = attribute(member<"trio._core._run", "GLOBAL_RUN_CONTEXT">(), "task"_py); task != nullptr) {
    return of(task, Kind::trio_task);
  }
  if (imported("gevent"_py) != nullptr || imported("eventlet"_py) != nullptr) {
    if (const Ref greenlet = current_greenlet(); greenlet != nullptr) return of(greenlet, Kind::greenlet);
  }
  const Holder* sender = sender_to(here);
  return sender != nullptr ? *sender : here;
}

Ref Holder::coroutine() const {
  return is_task() ? field(target_of(weak), kind == Kind::asyncio_task ? "_coro"_py : "coro"_py) : Ref();
}

Ref Holder::name() const {
  if (kind == Kind::asyncio_task) return call(attribute(target_of(weak), "get_name"_py));
  if (kind != Kind::thread) return {};
  const Ref id = number_of(reinterpret_cast<void*>(thread));  // NOLINT(performance-no-int-to-ptr)
  return field(item(member<"threading", "_active">(), id), "_name"_py);
}

// Not by sys._current_frames(), which also makes frames for other interpreters, whose GIL the caller does not have.
Ref Holder::top_of_thread() const {
  // A thread joins the list at its head without the GIL, and may then hide the older ones for a moment.
  ThreadState* state = find_thread(py.PyThreadState_Get(), thread_state);
  if (state == nullptr)
    state = find_thread(py.PyInterpreterState_ThreadHead(py.PyInterpreterState_Main()), thread_state);
  return state != nullptr ? result_of(py.PyThreadState_GetFrame(state)) : Ref();
}

bool Holder::has_ended() const {
  if (kind == Kind::thread) return false;
  const Ref holder = target_of(weak);
  if (holder == nullptr) return true;
  if (kind == Kind::asyncio_task) return text_of(field(holder, "_state"_py)) != "PENDING";
  if (kind == Kind::trio_task) return attribute(coroutine(), "cr_frame"_py) == nullptr;
  // A subclass may define `dead` in Python.
  const Ref dead = call(attribute(attribute(member<"greenlet", "greenlet">(), "dead"_py), "__get__"_py), holder);
  return dead != nullptr && py.PyObject_IsTrue(dead) == 1;
}

}  // namespace leasewatch::python
