// libcurl's multi interface. Some builds call it themselves from curl_easy_perform(), with a handle that has no record.

#include <tuple>

#include "shim/curl/multi.h"
#include "shim/curl/registry.h"

namespace leasewatch::curl {
namespace {

// A call in which libcurl works on the transfers, or waits for their sockets.
template <auto Function, class... Arguments>
[[gnu::noinline]] Code attend(Multi& multi, Arguments... arguments) {
  Driver& driver = *multi.driver;
  const bool nested = driver.in_call.get();
  driver.in_call.set(true);
  const Code result = call(multi.library->*Function, multi.handle, arguments...);
  driver.calls.set(driver.calls.get() + 1);
  driver.in_call.set(nested);
  return result;
}

template <auto Function, class... Arguments>
[[gnu::noinline]] Code drive(Multi& multi, Arguments... arguments) {
  const Code result = attend<Function>(multi, arguments...);
  // The last argument of each is where libcurl says how many transfers are running.
  if (const int* running = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
      result == kOk && running != nullptr) {
    multi.running = *running;
    show_unread(multi);
  }
  return result;
}

// Hands a call to `Handler` if its multi handle has a record, and otherwise to libcurl. The caller's address cannot
// tell which: a callback that ends with such a call seems to make it from inside libcurl. Each way out is a jump.
template <auto Function, auto Handler, class... Arguments>
auto dispatch(const void* caller, void* handle, Arguments... arguments) {
  if (Multi* multi = multi_handles.find(handle)) return Handler(*multi, arguments...);
  if (const Library* own = library_around(caller)) return (own->*Function)(handle, arguments...);
  return pass_on<Function>(handle, caller, arguments...);
}

template <auto Function, class... Arguments>
Code dispatch_drive(const void* caller, void* handle, Arguments... arguments) {
  return dispatch<Function, drive<Function, Arguments...>>(caller, handle, arguments...);
}

template <auto Function, class... Arguments>
Code dispatch_wait(const void* caller, void* handle, Arguments... arguments) {
  return dispatch<Function, attend<Function, Arguments...>>(caller, handle, arguments...);
}

// libcurl adds handles of its own too, but only on behalf of a transfer, and any that is recorded has a session.
[[gnu::noinline]] Code add_unrecorded(void* handle, void* easy_handle, const void* caller) {
  const auto [library, internal] = binding_for(caller);
  const Code result = call(library.multi_add_handle, handle, easy_handle);
  if (result == kOk && (!internal || easy_handles.find(easy_handle) == nullptr)) report_unrecorded(library);
  return result;
}

}  // namespace

LEASEWATCH_EXPORT void* curl_multi_init() {
  const auto [library, internal] = binding_for(LEASEWATCH_CALLER);
  void* handle = call(library.multi_init);
  if (!internal) open_multi(handle, library, LEASEWATCH_CALLER);
  return handle;
}

LEASEWATCH_EXPORT Code curl_multi_cleanup(void* handle) {
  return dispatch<&Library::multi_cleanup, clean_up>(LEASEWATCH_CALLER, handle);
}

LEASEWATCH_EXPORT Code curl_multi_setopt(void* handle, int option, Value value) {
  return dispatch<&Library::multi_setopt, set_option>(LEASEWATCH_CALLER, handle, option, value);
}

LEASEWATCH_EXPORT Code curl_multi_add_handle(void* handle, void* easy_handle) {
  if (Multi* multi = multi_handles.find(handle)) return add_handle(*multi, easy_handle);
  const Library* own = Session::current() != nullptr ? library_around(LEASEWATCH_CALLER) : nullptr;
  if (own != nullptr) return own->multi_add_handle(handle, easy_handle);
  return add_unrecorded(handle, easy_handle, LEASEWATCH_CALLER);
}

LEASEWATCH_EXPORT Code curl_multi_remove_handle(void* handle, void* easy_handle) {
  return dispatch<&Library::multi_remove_handle, remove_handle>(LEASEWATCH_CALLER, handle, easy_handle);
}

LEASEWATCH_EXPORT Message* curl_multi_info_read(void* handle, int* left) {
  return dispatch<&Library::multi_info_read, read_message>(LEASEWATCH_CALLER, handle, left);
}

LEASEWATCH_EXPORT Code curl_multi_perform(void* handle, int* running) {
  return dispatch_drive<&Library::multi_perform>(LEASEWATCH_CALLER, handle, running);
}

LEASEWATCH_EXPORT Code curl_multi_socket_action(void* handle, int fd, int events, int* running) {
  return dispatch_drive<&Library::multi_socket_action>(LEASEWATCH_CALLER, handle, fd, events, running);
}

LEASEWATCH_EXPORT Code curl_multi_socket(void* handle, int fd, int* running) {
  return dispatch_drive<&Library::multi_socket>(LEASEWATCH_CALLER, handle, fd, running);
}

LEASEWATCH_EXPORT Code curl_multi_socket_all(void* handle, int* running) {
  return dispatch_drive<&Library::multi_socket_all>(LEASEWATCH_CALLER, handle, running);
}

LEASEWATCH_EXPORT Code curl_multi_wait(void* handle, void* extra, unsigned count, int timeout_ms, int* ready) {
  return dispatch_wait<&Library::multi_wait>(LEASEWATCH_CALLER, handle, extra, count, timeout_ms, ready);
}

LEASEWATCH_EXPORT Code curl_multi_poll(void* handle, void* extra, unsigned count, int timeout_ms, int* ready) {
  return dispatch_wait<&Library::multi_poll>(LEASEWATCH_CALLER, handle, extra, count, timeout_ms, ready);
}

}  // namespace leasewatch::curl
