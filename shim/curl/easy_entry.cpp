// libcurl's easy and share interfaces.

#include <memory>
#include <utility>

#include "shim/curl/callbacks.h"
#include "shim/curl/multi.h"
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

[[gnu::noinline, gnu::flatten]] Code set_url(Easy& easy, const char* url) {
  // Read first, because it may be a string of libcurl's own that the call frees.
  easy.origin.assign(url);
  easy.options.has_url = url != nullptr;
  return easy.library->easy_setopt(easy.handle, kUrl, url);
}

[[gnu::noinline]] Code set_option(Easy& easy, int option, Value value) {
  const Code result = easy.library->easy_setopt(easy.handle, option, value);
  if (result != kOk) return result;
  if (option == kShare) easy.share = share_handles.find(std::bit_cast<void*>(value));
  remember(easy.options, option, value);
  return result;
}

// A libcurl that ignores the call goes on with the handle and its callbacks, and does not say so.
bool may_be_ignored(const Easy& easy) { return easy.library->version >= kIgnoresNestedCalls && runs_callbacks(easy); }

}  // namespace

LEASEWATCH_EXPORT void* curl_easy_init() {
  const auto [library, internal] = binding_for(LEASEWATCH_CALLER);
  void* handle = call(library.easy_init);
  if (!internal) add_easy(handle, library, LEASEWATCH_CALLER);
  return handle;
}

LEASEWATCH_EXPORT void* curl_easy_duphandle(void* handle) {
  Easy* original = easy_handles.find(handle);
  const Library& library = library_of(original, LEASEWATCH_CALLER);
  void* copy = call(library.easy_duphandle, handle);
  if (original == nullptr || copy == nullptr) return copy;

  // The copy has the hooks too, with the original's record as their data.
  Easy duplicate{.library = &library, .handle = copy, .hooked = original->hooked, .options = original->options};
  unhook_callbacks(duplicate);
  if (binding_for(LEASEWATCH_CALLER).internal) return copy;
  if (Easy* easy = add_easy(copy, library, LEASEWATCH_CALLER)) {
    easy->options = original->options;
    easy->origin = original->origin;
  }
  return copy;
}

LEASEWATCH_EXPORT Code curl_easy_setopt(void* handle, int option, Value value) {
  Easy* easy = easy_handles.find(handle);
  if (easy == nullptr) return pass_on<&Library::easy_setopt>(handle, LEASEWATCH_CALLER, option, value);
  if (option == kUrl) return set_url(*easy, std::bit_cast<const char*>(value));
  if (Value* field = callback_option(easy->options.callbacks, option))
    return set_callback(*easy, *field, option, value);
  return set_option(*easy, option, value);
}

LEASEWATCH_EXPORT [[gnu::flatten]] Code curl_easy_perform(void* handle) {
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
  if (easy == nullptr) return pass_on<&Library::easy_pause>(handle, LEASEWATCH_CALLER, directions);
  const bool was_paused = easy->transfer.paused;
  const bool nested = std::exchange(easy->pausing, true);
  // First, because resuming delivers data at once, and the callback may pause again.
  note_paused(*easy, (directions & kPauseBoth) != 0);
  const Code result = easy->library->easy_pause(handle, directions);
  // The callback may even have ended the handle.
  if (easy_handles.find(handle) != easy) return result;
  easy->pausing = nested;
  // Older versions refuse a transfer that has no connection yet.
  if (result == kBadArgument) note_paused(*easy, was_paused);
  return result;
}

LEASEWATCH_EXPORT void curl_easy_reset(void* handle) {
  Easy* easy = easy_handles.find(handle);
  if (easy != nullptr) {
    end_transfer(*easy, kRemoved);
    const bool unknown = may_be_ignored(*easy);
    if (unknown) unhook_callbacks(*easy);
    easy->hooked = false;
    std::destroy_at(&easy->options);
    new (&easy->options) Options;
    easy->options.unknown = unknown;
  }
  call(library_of(easy, LEASEWATCH_CALLER).easy_reset, handle);
}

LEASEWATCH_EXPORT void curl_easy_cleanup(void* handle) {
  Easy* easy = easy_handles.find(handle);
  if (easy == nullptr) return pass_on<&Library::easy_cleanup>(handle, LEASEWATCH_CALLER);
  const bool may_live_on = may_be_ignored(*easy);
  if (may_live_on) unhook_callbacks(*easy);
  easy_handles.remove(handle);
  easy->library->easy_cleanup(handle);
  // Only now is it known whether a transfer that was under way kept its connection.
  easy->handle = nullptr;
  end_transfer(*easy, kRemoved);
  leave_multi(*easy);
  close_pool(easy->own_pool);
  // The hook that called the application's callback has yet to return.
  if (!may_live_on) native::destroy(easy);
}

LEASEWATCH_EXPORT void* curl_share_init() {
  const Library& library = binding_for(LEASEWATCH_CALLER).library;
  void* handle = call(library.share_init);
  if (Share* share = share_handles.add(handle, library)) share->pool.caller = LEASEWATCH_CALLER;
  return handle;
}

LEASEWATCH_EXPORT Code curl_share_setopt(void* handle, int option, Value value) {
  Share* share = share_handles.find(handle);
  const Code result = call(library_of(share, LEASEWATCH_CALLER).share_setopt, handle, option, value);
  const bool names_data = option == kShareData || option == kUnshareData;
  if (share != nullptr && result == kOk && names_data && static_cast<int>(value) == kConnectionData) {
    share->connections = option == kShareData;
  }
  return result;
}

LEASEWATCH_EXPORT Code curl_share_cleanup(void* handle) {
  Share* share = share_handles.find(handle);
  if (share == nullptr) return pass_on<&Library::share_cleanup>(handle, LEASEWATCH_CALLER);
  share_handles.remove(handle);
  const Code result = share->library->share_cleanup(handle);
  if (result != kOk) {
    share_handles.put(handle, share);  // it is still in use
    return result;
  }
  close_pool(share->pool);
  native::destroy(share);
  return result;
}

}  // namespace leasewatch::curl
