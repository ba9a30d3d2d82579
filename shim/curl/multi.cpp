#include "shim/curl/multi.h"

#include <utility>

#include "shim/curl/callbacks.h"
#include "shim/curl/registry.h"
#include "shim/curl/routes.h"
#include "shim/curl/transfer.h"

namespace leasewatch::curl {
namespace {

constinit AddressMap<Driver> drivers;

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

uint32_t as_limit(Value value) { return static_cast<uint32_t>(std::clamp<Value>(value, 0, INT32_MAX)); }

void remember(Multi& multi, int option, Value value) {
  if (option == kMaxHostConnections) multi.pool.host_limit = as_limit(value);
  if (option == kMaxTotalConnections) multi.pool.total_limit = as_limit(value);
  if (option == kMaxHostConnections || option == kMaxTotalConnections) {
    for (Easy* easy = multi.first; easy != nullptr; easy = easy->next) note_limits(*easy);
  }
  if (option == kSocketFunction) multi.driver->by_events.set(value != 0);
  if (option != kPushFunction) return;
  multi.takes_pushes = value != 0;
  for (Easy* easy = multi.first; easy != nullptr && multi.takes_pushes; easy = easy->next) {
    end_transfer(*easy, kRemoved);
    hook_callbacks(*easy);
  }
}

template <auto Function>
Code change(Multi& multi, void* easy_handle) {
  const bool nested = std::exchange(multi.changing, true);
  const Code result = (multi.library->*Function)(multi.handle, easy_handle);
  multi.changing = nested;
  return result;
}

// Found anew after each call that runs callbacks, since one of them may have ended the handle.
Easy* member_of(const Multi& multi, void* easy_handle) {
  Easy* easy = easy_handles.find(easy_handle);
  return easy != nullptr && easy->multi == &multi ? easy : nullptr;
}

void close_multi(Multi& multi) {
  while (multi.first != nullptr) {
    end_transfer(*multi.first, kPoolClosed);
    leave_multi(*multi.first);
  }
  close_pool(multi.pool);
  drivers.erase(&multi);
  native::destroy(&multi);
}

}  // namespace

void open_multi(void* handle, const Library& library, const void* caller) {
  Multi* multi = multi_handles.add(handle, library);
  if (multi == nullptr) return;
  multi->driver = drivers.insert(multi);
  if (multi->driver == nullptr) {
    multi_handles.remove(handle);
    native::destroy(multi);
    return;
  }
  *multi->driver = {};
  multi->handle = handle;
  multi->pool.caller = caller;
  if (Session* session = library.watched ? Session::start() : nullptr) {
    open_pool(multi->pool, library, *session, session->stacks.capture());
  }
}

Code clean_up(Multi& multi) {
  void* handle = multi.handle;
  const auto cleanup = multi.library->multi_cleanup;
  multi_handles.remove(handle);
  if (!runs_callbacks(multi)) {
    close_multi(multi);
    return cleanup(handle);
  }
  // libcurl refuses a call from a callback, but not one from a thread that was cancelled while it waited.
  const Code result = cleanup(handle);
  if (result == kOk) {
    close_multi(multi);
  } else {
    multi_handles.put(handle, &multi);
  }
  return result;
}

[[gnu::noinline]] Code set_option(Multi& multi, int option, Value value) {
  const Code result = multi.library->multi_setopt(multi.handle, option, value);
  if (result == kOk) remember(multi, option, value);
  return result;
}

[[gnu::flatten, gnu::noinline]] Code add_handle(Multi& multi, void* easy_handle) {
  Easy* easy = multi.library->watched ? easy_handles.find(easy_handle) : nullptr;
  // The timer callback, which libcurl calls from here, may start the transfer at once.
  const bool joins = easy != nullptr && easy->multi == nullptr && !easy->performing;
  if (joins) {
    join_multi(*easy, multi);
    begin_transfer(*easy);
  }
  const Code result = change<&Library::multi_add_handle>(multi, easy_handle);
  if (result == kOk && easy == nullptr) report_unrecorded(*multi.library);
  if (Easy* refused = joins && result != kOk ? member_of(multi, easy_handle) : nullptr) leave_multi(*refused);
  return result;
}

[[gnu::noinline]] Code remove_handle(Multi& multi, void* easy_handle) {
  const Code result = change<&Library::multi_remove_handle>(multi, easy_handle);
  if (Easy* easy = result == kOk ? member_of(multi, easy_handle) : nullptr) leave_multi(*easy);
  return result;
}

[[gnu::flatten, gnu::noinline]] Message* read_message(Multi& multi, int* left) {
  Message* message = multi.library->multi_info_read(multi.handle, left);
  if (message == nullptr || message->kind != kDoneMessage) return message;
  if (Easy* easy = member_of(multi, message->easy)) finish(*easy, message->result);
  return message;
}

void leave_multi(Easy& easy) {
  if (easy.multi == nullptr) return;
  finish(easy, kRemoved);
  (easy.previous != nullptr ? easy.previous->next : easy.multi->first) = easy.next;
  if (easy.next != nullptr) easy.next->previous = easy.previous;
  easy.multi = nullptr;
}

}  // namespace leasewatch::curl
