// libcurl's easy and share interfaces.

#include "shim/curl/callbacks.h"
#include "shim/curl/registry.h"
#include "shim/curl/routes.h"
#include "shim/curl/transfer.h"

namespace leasewatch::curl {
namespace {

Easy* add_easy(void* handle, const Library& library, const void* caller) {
  Easy* easy = easy_handles.add(handle, library);
  if (easy == nullptr) return nullptr;
  easy->handle = handle;
  // Most handles never have a pool of their own, so a whole stack would be wasted on them.
  easy->own_pool.caller = caller;
  return easy;
}

}  // namespace

LEASEWATCH_EXPORT void* curl_easy_init() {
  const auto [library, internal] = binding_for(LEASEWATCH_CALLER);
  void* handle = library.easy_init != nullptr ? library.easy_init() : nullptr;
  if (!internal) add_easy(handle, library, LEASEWATCH_CALLER);
  return handle;
}

LEASEWATCH_EXPORT void* curl_easy_duphandle(void* handle) {
  Easy* original = easy_handles.find(handle);
  const Library& library = library_of(original, LEASEWATCH_CALLER);
  void* copy = library.easy_duphandle != nullptr ? library.easy_duphandle(handle) : nullptr;
  if (original == nullptr || copy == nullptr) return copy;

  // The copy has the hooks too, with the original's record as their data.
  Easy duplicate{.library = &library, .handle = copy, .hooked = original->hooked, .options = original->options};
  unhook_callbacks(duplicate);
  if (binding_for(LEASEWATCH_CALLER).internal) return copy;
  if (Easy* easy = add_easy(copy, library, LEASEWATCH_CALLER)) easy->options = original->options;
  return copy;
}

LEASEWATCH_EXPORT Code curl_easy_setopt(void* handle, int option, ...) {
  va_list arguments;
  va_start(arguments, option);
  const Value value = va_arg(arguments, Value);
  va_end(arguments);
  Easy* easy = easy_handles.find(handle);
  if (easy == nullptr) return call(binding_for(LEASEWATCH_CALLER).library.easy_setopt, handle, option, value);
  const Code result = set_option(*easy, option, value);
  if (option == kShare && result == kOk) easy->share = share_handles.find(std::bit_cast<void*>(value));
  return result;
}

LEASEWATCH_EXPORT Code curl_easy_perform(void* handle) {
  Easy* easy = easy_handles.find(handle);
  const Library& library = library_of(easy, LEASEWATCH_CALLER);
  if (handle != nullptr && (easy == nullptr || !library.watched)) report_unrecorded(library);
  // libcurl refuses a handle that is in use.
  if (easy == nullptr || !library.watched || easy->multi != nullptr || easy->performing) {
    return call(library.easy_perform, handle);
  }
  easy->performing = true;
  begin_transfer(*easy);
  const Code result = library.easy_perform(handle);
  end_transfer(*easy, result);
  easy->performing = false;
  return result;
}

LEASEWATCH_EXPORT Code curl_easy_pause(void* handle, int directions) {
  Easy* easy = easy_handles.find(handle);
  // First, because resuming delivers data at once, and the callback may pause again.
  if (easy != nullptr) note_paused(*easy, (directions & kPauseBoth) != 0);
  return call(library_of(easy, LEASEWATCH_CALLER).easy_pause, handle, directions);
}

LEASEWATCH_EXPORT void curl_easy_reset(void* handle) {
  Easy* easy = easy_handles.find(handle);
  if (easy != nullptr) {
    end_transfer(*easy, kRemoved);
    easy->hooked = false;
    easy->options = Options();
  }
  if (const auto reset = library_of(easy, LEASEWATCH_CALLER).easy_reset) reset(handle);
}

LEASEWATCH_EXPORT void curl_easy_cleanup(void* handle) {
  Easy* easy = easy_handles.find(handle);
  const Library& library = library_of(easy, LEASEWATCH_CALLER);
  if (easy != nullptr) easy_handles.remove(handle);
  if (library.easy_cleanup != nullptr) library.easy_cleanup(handle);
  if (easy == nullptr) return;
  // Only now is it known whether a transfer that was under way kept its connection.
  easy->handle = nullptr;
  end_transfer(*easy, kRemoved);
  leave_multi(*easy);
  close_pool(easy->own_pool);
  std::free(easy);
}

LEASEWATCH_EXPORT void* curl_share_init() {
  const Library& library = binding_for(LEASEWATCH_CALLER).library;
  void* handle = library.share_init != nullptr ? library.share_init() : nullptr;
  if (Share* share = share_handles.add(handle, library)) share->pool.caller = LEASEWATCH_CALLER;
  return handle;
}

LEASEWATCH_EXPORT Code curl_share_setopt(void* handle, int option, ...) {
  va_list arguments;
  va_start(arguments, option);
  const bool names_data = option == kShareData || option == kUnshareData;
  const Value value = names_data ? va_arg(arguments, int) : va_arg(arguments, Value);
  va_end(arguments);
  Share* share = share_handles.find(handle);
  const Code result = call(library_of(share, LEASEWATCH_CALLER).share_setopt, handle, option, value);
  if (share != nullptr && result == kOk && names_data && value == kConnectionData) {
    share->connections = option == kShareData;
  }
  return result;
}

LEASEWATCH_EXPORT Code curl_share_cleanup(void* handle) {
  Share* share = share_handles.find(handle);
  if (share == nullptr) return call(binding_for(LEASEWATCH_CALLER).library.share_cleanup, handle);
  share_handles.remove(handle);
  const Code result = share->library->share_cleanup(handle);
  if (result != kOk) {
    share_handles.put(handle, share);  // it is still in use
    return result;
  }
  close_pool(share->pool);
  std::free(share);
  return result;
}

}  // namespace leasewatch::curl
