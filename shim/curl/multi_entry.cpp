// libcurl's multi interface. Some builds call it themselves from curl_easy_perform(), with a handle that has no record.

#include <utility>

#include "shim/curl/callbacks.h"
#include "shim/curl/registry.h"
#include "shim/curl/routes.h"
#include "shim/curl/transfer.h"

namespace leasewatch::curl {
namespace {

constinit AddressMap<Driver> drivers;

void show_unread(const Multi& multi) {
  multi.driver->some_unread.set(multi.unfinished > multi.running);
  multi.driver->none_running.set(multi.running == 0);
}

void join_multi(Easy& easy, Multi& multi) {
  easy.multi = &multi;
  easy.finished = false;
  easy.previous = nullptr;
  easy.next = std::exchange(multi.first, &easy);
  if (easy.next != nullptr) easy.next->previous = &easy;
  ++multi.unfinished;
  ++multi.running;
  show_unread(multi);
}

void finish(Easy& easy, Code result) {
  end_transfer(easy, result);
  if (std::exchange(easy.finished, true)) return;
  Multi& multi = *easy.multi;
  multi.running = std::min(multi.running, --multi.unfinished);
  show_unread(multi);
}

// A call in which libcurl works on the transfers, or waits for their sockets.
template <class Function, class... Arguments>
Code attend(Multi* multi, const void* caller, Function Library::* function, Arguments... arguments) {
  if (multi == nullptr) return call(binding_for(caller).library.*function, arguments...);
  Driver& driver = *multi->driver;
  const bool nested = driver.in_call.get();
  driver.in_call.set(true);
  const Code result = call(multi->library->*function, arguments...);
  driver.calls.set(driver.calls.get() + 1);
  driver.in_call.set(nested);
  return result;
}

template <class Function, class... Arguments>
Code drive(const void* caller, Function Library::* function, int* running, void* handle, Arguments... arguments) {
  Multi* multi = multi_handles.find(handle);
  const Code result = attend(multi, caller, function, handle, arguments..., running);
  if (multi != nullptr && result == kOk && running != nullptr) {
    multi->running = *running;
    show_unread(*multi);
  }
  return result;
}

uint32_t as_limit(Value value) { return static_cast<uint32_t>(std::clamp<Value>(value, 0, INT32_MAX)); }

void remember(Multi& multi, int option, Value value) {
  if (option == kMaxHostConnections) multi.pool.host_limit = as_limit(value);
  if (option == kMaxTotalConnections) multi.pool.total_limit = as_limit(value);
  if (option == kSocketFunction) multi.driver->by_events.set(value != 0);
  if (option != kPushFunction) return;
  multi.takes_pushes = value != 0;
  for (Easy* easy = multi.first; easy != nullptr && multi.takes_pushes; easy = easy->next) {
    end_transfer(*easy, kRemoved);
    hook_callbacks(*easy);
  }
}

}  // namespace

void leave_multi(Easy& easy) {
  if (easy.multi == nullptr) return;
  finish(easy, kRemoved);
  (easy.previous != nullptr ? easy.previous->next : easy.multi->first) = easy.next;
  if (easy.next != nullptr) easy.next->previous = easy.previous;
  easy.multi = nullptr;
}

LEASEWATCH_EXPORT void* curl_multi_init() {
  const auto [library, internal] = binding_for(LEASEWATCH_CALLER);
  void* handle = library.multi_init != nullptr ? library.multi_init() : nullptr;
  Driver* driver = handle != nullptr && !internal ? drivers.insert(handle) : nullptr;
  Multi* multi = driver != nullptr ? multi_handles.add(handle, library) : nullptr;
  if (multi == nullptr) return handle;
  *driver = {};
  multi->handle = handle;
  multi->driver = driver;
  multi->pool.caller = LEASEWATCH_CALLER;
  if (Session* session = library.watched ? Session::start() : nullptr) {
    open_pool(multi->pool, library, *session, session->stacks.capture());
  }
  return handle;
}

LEASEWATCH_EXPORT Code curl_multi_cleanup(void* handle) {
  Multi* multi = multi_handles.find(handle);
  const Library& library = library_of(multi, LEASEWATCH_CALLER);
  // libcurl refuses a call from a callback.
  if (multi == nullptr || multi->driver->in_call.get()) return call(library.multi_cleanup, handle);
  while (multi->first != nullptr) {
    end_transfer(*multi->first, kPoolClosed);
    leave_multi(*multi->first);
  }
  close_pool(multi->pool);
  multi_handles.remove(handle);
  drivers.erase(handle);
  std::free(multi);
  return library.multi_cleanup(handle);
}

LEASEWATCH_EXPORT Code curl_multi_setopt(void* handle, int option, ...) {
  va_list arguments;
  va_start(arguments, option);
  const Value value = va_arg(arguments, Value);
  va_end(arguments);
  if (const Library* own = library_around(LEASEWATCH_CALLER)) return own->multi_setopt(handle, option, value);
  Multi* multi = multi_handles.find(handle);
  const Code result = call(library_of(multi, LEASEWATCH_CALLER).multi_setopt, handle, option, value);
  if (multi != nullptr && result == kOk) remember(*multi, option, value);
  return result;
}

LEASEWATCH_EXPORT Code curl_multi_add_handle(void* handle, void* easy_handle) {
  Multi* multi = multi_handles.find(handle);
  Easy* easy = easy_handles.find(easy_handle);
  if (multi == nullptr || easy == nullptr || !multi->library->watched) {
    const auto [library, internal] = binding_for(LEASEWATCH_CALLER);
    const Code result =
        call(multi != nullptr ? multi->library->multi_add_handle : library.multi_add_handle, handle, easy_handle);
    // libcurl adds handles of its own too, but only on behalf of a transfer, and any that is recorded has a session.
    if (result == kOk && (!internal || (easy == nullptr && Session::current() == nullptr))) report_unrecorded(library);
    return result;
  }
  // The timer callback, which this calls, may start the transfer at once.
  const bool is_free = easy->multi == nullptr && !easy->performing;
  if (is_free) {
    join_multi(*easy, *multi);
    begin_transfer(*easy);
  }
  const Code result = multi->library->multi_add_handle(handle, easy_handle);
  if (is_free && result != kOk) leave_multi(*easy);
  return result;
}

LEASEWATCH_EXPORT Code curl_multi_remove_handle(void* handle, void* easy_handle) {
  if (const Library* own = library_around(LEASEWATCH_CALLER)) return own->multi_remove_handle(handle, easy_handle);
  Multi* multi = multi_handles.find(handle);
  const Code result = call(library_of(multi, LEASEWATCH_CALLER).multi_remove_handle, handle, easy_handle);
  Easy* easy = multi != nullptr && result == kOk ? easy_handles.find(easy_handle) : nullptr;
  if (easy != nullptr && easy->multi == multi) leave_multi(*easy);
  return result;
}

LEASEWATCH_EXPORT Message* curl_multi_info_read(void* handle, int* left) {
  if (const Library* own = library_around(LEASEWATCH_CALLER)) return own->multi_info_read(handle, left);
  Multi* multi = multi_handles.find(handle);
  const auto read = library_of(multi, LEASEWATCH_CALLER).multi_info_read;
  Message* message = read != nullptr ? read(handle, left) : nullptr;
  if (multi == nullptr || message == nullptr || message->kind != kDoneMessage) return message;
  if (Easy* easy = easy_handles.find(message->easy); easy != nullptr && easy->multi == multi) {
    finish(*easy, message->result);
  }
  return message;
}

LEASEWATCH_EXPORT Code curl_multi_perform(void* handle, int* running) {
  if (const Library* own = library_around(LEASEWATCH_CALLER)) return own->multi_perform(handle, running);
  return drive(LEASEWATCH_CALLER, &Library::multi_perform, running, handle);
}

LEASEWATCH_EXPORT Code curl_multi_socket_action(void* handle, int fd, int events, int* running) {
  return drive(LEASEWATCH_CALLER, &Library::multi_socket_action, running, handle, fd, events);
}

LEASEWATCH_EXPORT Code curl_multi_socket(void* handle, int fd, int* running) {
  return drive(LEASEWATCH_CALLER, &Library::multi_socket, running, handle, fd);
}

LEASEWATCH_EXPORT Code curl_multi_socket_all(void* handle, int* running) {
  return drive(LEASEWATCH_CALLER, &Library::multi_socket_all, running, handle);
}

LEASEWATCH_EXPORT Code curl_multi_wait(void* handle, void* extra, unsigned count, int timeout_ms, int* ready) {
  return attend(multi_handles.find(handle), LEASEWATCH_CALLER, &Library::multi_wait, handle, extra, count, timeout_ms,
                ready);
}

LEASEWATCH_EXPORT Code curl_multi_poll(void* handle, void* extra, unsigned count, int timeout_ms, int* ready) {
  if (const Library* own = library_around(LEASEWATCH_CALLER))
    return own->multi_poll(handle, extra, count, timeout_ms, ready);
  return attend(multi_handles.find(handle), LEASEWATCH_CALLER, &Library::multi_poll, handle, extra, count, timeout_ms,
                ready);
}

}  // namespace leasewatch::curl
