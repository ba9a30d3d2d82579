#pragma once

// Finds the adapter's record of a handle, and the library behind it. Handles that libcurl makes for itself have none.

#include <type_traits>

#include "shim/curl/address_map.h"
#include "shim/curl/handles.h"

#define LEASEWATCH_EXPORT extern "C" [[gnu::visibility("default")]]
#define LEASEWATCH_CALLER __builtin_return_address(0)

namespace leasewatch::curl {

template <class Record>
class Registry {
 public:
  Record* find(const void* handle) const {
    Record* const* record = records_.find(handle);
    return record != nullptr ? *record : nullptr;
  }

  // Null for a null handle, and when memory runs out.
  Record* add(const void* handle, const Library& library) {
    Record* record = handle != nullptr ? native::create<Record>() : nullptr;
    if (record == nullptr || !put(handle, record)) {
      native::destroy(record);
      return nullptr;
    }
    record->library = &library;
    return record;
  }

  bool put(const void* handle, Record* record) {
    Record** entry = records_.insert(handle);
    if (entry != nullptr) *entry = record;
    return entry != nullptr;
  }

  // Before libcurl frees the handle, whose address another thread may then be given.
  void remove(const void* handle) { records_.erase(handle); }

 private:
  AddressMap<Record*> records_;
};

inline constinit Registry<Easy> easy_handles;
inline constinit Registry<Multi> multi_handles;
inline constinit Registry<Share> share_handles;

template <class Record>
const Library& library_of(const Record* record, const void* caller) {
  return record != nullptr ? *record->library : binding_for(caller).library;
}

// The shim's exports are there even in a process whose libcurl lacks the function, or that has no libcurl.
template <class Function, class... Arguments>
auto call(Function* function, Arguments... arguments) {
  using Result = decltype(function(arguments...));
  if (function != nullptr) return function(arguments...);
  if constexpr (std::is_same_v<Result, Code>) {
    return kFailedInit;
  } else {
    return Result();
  }
}

// For a handle that has no record.
template <auto Function, class... Arguments>
[[gnu::noinline]] auto pass_on(void* handle, const void* caller, Arguments... arguments) {
  return call(binding_for(caller).library.*Function, handle, arguments...);
}

// Says why a transfer that the application began is not recorded.
[[gnu::noinline]] inline void report_unrecorded(const Library& library) {
  if (library.easy_init == nullptr) return;
  report_unseen(library, library.version < kHasPrereq
                             ? "it is older than 7.80"
                             : "its handles are made by calls that LD_PRELOAD does not reach: through dlsym(), or from "
                               "inside the module that holds libcurl");
}

}  // namespace leasewatch::curl
