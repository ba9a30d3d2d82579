#include "shim/python/frames.h"

#include "shim/python/awaited_call.h"
#include "shim/python/place.h"

namespace leasewatch::python {
namespace {

struct Suspended {
  Ref frame;
  Ref awaits;
};

Suspended unfold(Object* object) {
  const std::array<std::array<Object*, 2>, 3> names{
      {{"cr_frame"_py, "cr_await"_py}, {"ag_frame"_py, "ag_await"_py}, {"gi_frame"_py, "gi_yieldfrom"_py}}};
  for (const auto& [frame_name, awaits_name] : names) {
    if (Ref frame = field(object, frame_name); frame != nullptr) return {std::move(frame), field(object, awaits_name)};
  }
  return {};
}

// What anext() and __await__() return has no attribute for the generator or coroutine inside it.
Object* wrapped_by(Object* wrapper) {
  std::array<Object*, 2> found{nullptr, wrapper->type};
  const auto take_first = [](Object* referent, void* context) {
    auto& [first, type] = *static_cast<std::array<Object*, 2>*>(context);
    if (referent != type) first = referent;
    return first != nullptr ? 1 : 0;
  };
  each_referent(wrapper, take_first, &found);
  return found.front();
}

}  // namespace

bool Frames::add(Ref frame) {
  if (frame == nullptr || count_ == frames_.size()) return false;
  frames_[count_++] = frame.release();
  return true;
}

bool Frames::add_chain(Ref frame, Object* root) {
  while (add(std::move(frame))) {
    if (frames_[count_ - 1] == root) return true;
    frame = result_of(py.PyFrame_GetBack(frames_[count_ - 1]));
  }
  return false;
}

void Frames::add_suspended(Object* coroutine, bool until_hook) {
  const size_t first = count_;
  for (Ref next = Ref::share(coroutine); next != nullptr && (!until_hook || coroutine_behind(next) == next);) {
    Suspended step = unfold(coroutine_behind(next));
    if (step.frame == nullptr) step = unfold(wrapped_by(next));
    next = add(std::move(step.frame)) ? std::move(step.awaits) : Ref();
  }
  std::reverse(frames_.begin() + static_cast<ptrdiff_t>(first), frames_.begin() + static_cast<ptrdiff_t>(count_));
}

bool Frames::has_application() const {
  return std::any_of(all().rbegin(), all().rend(), [](Object* frame) { return Place::of(frame).is_application(); });
}

void Frames::add_awaiters(Object* task) {
  constexpr int kMostTasks = 4;
  Ref awaiter = Ref::share(task);
  for (int tasks = 0; tasks < kMostTasks && !has_application(); ++tasks) {
    awaiter = task_awaiting(awaiter);
    if (awaiter == nullptr) return;
    add_suspended(field(awaiter, "_coro"_py));
  }
}

void Frames::add_current(const Holder& holder) {
  const bool on_errand = holder.thread != pthread_self();
  const Ref root = on_errand ? Ref() : attribute(holder.coroutine(), "cr_frame"_py);
  // SQLAlchemy runs its synchronous code in a greenlet, whose stack lacks the coroutines that called it.
  if (!add_chain(Ref::share(py.PyEval_GetFrame()), root) && root != nullptr) {
    Ref greenlet = field(current_greenlet(), "parent"_py);
    while (greenlet != nullptr && !add_chain(field(greenlet, "gr_frame"_py), root)) {
      greenlet = field(greenlet, "parent"_py);
    }
  }
  if (on_errand) add_sender(holder);
  if (holder.kind == Holder::Kind::asyncio_task) add_awaiters(target_of(holder.weak));
}

}  // namespace leasewatch::python
