#include "shim/python/sight.h"

#include "shim/native/socket_state.h"
#include "shim/python/errand.h"
#include "shim/python/place.h"
#include "shim/python/system_call.h"

namespace leasewatch::python {
namespace {

struct Wait {
  std::string_view module;    // its start
  std::string_view function;  // empty for any
  Doing doing;
};

constexpr std::array kWaits{
    Wait{"asyncio.tasks", "sleep", Doing::sleep},
    Wait{"gevent.hub", "sleep", Doing::sleep},
    Wait{"eventlet.", "sleep", Doing::sleep},
    Wait{"trio.", "sleep_until", Doing::sleep},
    Wait{"asyncio.streams", "", Doing::network},
    Wait{"asyncio.selector_events", "", Doing::network},
    Wait{"anyio.", "receive", Doing::network},
    Wait{"gevent._socket", "", Doing::network},
    Wait{"gevent.ssl", "", Doing::network},
    Wait{"eventlet.green", "", Doing::network},
    Wait{"trio._socket", "", Doing::network},
    Wait{"socket", "readinto", Doing::network},
    Wait{"socket", "create_connection", Doing::network},
    Wait{"ssl", "read", Doing::network},
    Wait{"threading", "wait", Doing::lock},
};

// By the innermost frames, for a holder that the kernel cannot tell of.
Doing doing_in(const Frames& frames, Doing otherwise) {
  constexpr size_t kFramesRead = 4;
  for (Object* frame : frames.all().first(std::min(frames.all().size(), kFramesRead))) {
    const Place place = Place::of(frame);
    if (place.is_application()) break;
    const Ref function = field(place.code, "co_name"_py);
    for (const Wait& wait : kWaits) {
      if (text_of(place.module).starts_with(wait.module) &&
          (wait.function.empty() || text_of(function) == wait.function))
        return wait.doing;
    }
  }
  return otherwise;
}

Doing doing_on(pthread_t thread, int fd, const Frames& frames) {
  const std::optional<Doing> told = blocked_on(thread, fd);
  return told.has_value() ? *told : doing_in(frames, Doing::running);
}

}  // namespace

// An event loop is blocked when a step waits in the kernel, or is still running at the next look.
Doing Sight::see_task(const Holder& holder, int fd, Frames& frames, shim::Sighting& sighting) {
  const Ref task = target_of(holder.weak);
  const Ref running = task_running_on(field(task, "_loop"_py));
  if (const Ref top = running != nullptr ? holder.top_of_thread() : Ref(); top != nullptr) {
    running_now_ = running;
    const Doing step = blocked_on(holder.thread, fd).value_or(Doing::running);
    if (running == task || step != Doing::running || running == running_before_) {
      frames.add_chain(top, attribute(field(running, "_coro"_py), "cr_frame"_py));
      frames.add_awaiters(running);
      sighting.threadless = running != task;
      return step;
    }
  }
  frames.add_suspended(holder.coroutine());
  frames.add_awaiters(task);
  const bool ready = holder.kind == Holder::Kind::asyncio_task && field(task, "_fut_waiter"_py) == nullptr;
  return ready ? Doing::running : doing_in(frames, Doing::lock);
}

Doing Sight::see(const Holder& holder, int fd, Frames& frames, shim::Sighting& sighting) {
  // An errand goes on when its task is cancelled.
  if (const Holder* errand = runner_for(holder); errand != nullptr) {
    const Holder runner = *errand;
    if (frames.add_chain(runner.top_of_thread()); !frames.all().empty()) {
      const Doing doing = doing_on(runner.thread, fd, frames);
      frames.add_sender(holder);
      return doing;
    }
  }
  if (holder.has_ended() || holder.thread == exiting_) return Doing::gone;
  if (holder.is_task()) return see_task(holder, fd, frames, sighting);
  if (holder.kind == Holder::Kind::greenlet) {
    frames.add_chain(field(target_of(holder.weak), "gr_frame"_py));
    if (!frames.all().empty()) return doing_in(frames, Doing::lock);
  }
  frames.add_chain(holder.top_of_thread());
  return frames.all().empty() ? Doing::gone : doing_on(holder.thread, fd, frames);
}

shim::Sighting Sight::of(const Holder& holder, const Watch& watch) {
  const uint64_t cookie = watch.cookie.get();
  const native::SocketState socket = native::socket_state(watch.fd.get(), cookie);
  shim::Sighting sighting{.socket_seen = cookie != 0, .unread = socket.readable};
  Frames frames;
  sighting.doing = see(holder, socket.open ? watch.fd.get() : -1, frames, sighting);
  if (watch.users.get() != 0 && !sighting.threadless && sighting.doing != Doing::gone) {
    sighting.doing = Doing::own_connection;
  }
  if (session_.recorder.stacks.has_room_for_looks()) sighting.stack = session_.stacks.store(frames);
  return sighting;
}

}  // namespace leasewatch::python
