#include "shim/curl/library.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstring>

#include "shim/curl/address_map.h"
#include "shim/native/call_stacks.h"
#include "shim/recorder/process.h"

namespace leasewatch::curl {
namespace {

constexpr const char* kProbe = "curl_easy_init";
constexpr Library kAbsent{};

constinit AddressMap<table::Cell<const Library*>> callers;

Dl_info module_of(const void* address) {
  Dl_info module{};
  return address != nullptr && dladdr(address, &module) != 0 ? module : Dl_info{};
}

void* open_loaded(const char* path) { return path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr; }

// The libcurl that a module has, or was linked with.
void* probe_in(const char* path) {
  void* module = open_loaded(path);
  if (module == nullptr) return nullptr;
  void* found = dlsym(module, kProbe);
  dlclose(module);
  return module_of(found).dli_fbase != module_of(&kAbsent).dli_fbase ? found : nullptr;
}

// The loader prefers the process's global libcurl to a module's own, unless their symbol versions tell them apart.
bool versions_differ([[maybe_unused]] void* own, [[maybe_unused]] void* global) {
#ifdef __GLIBC__
  const auto has = [](void* probe, const char* version) {
    void* module = open_loaded(module_of(probe).dli_fname);
    if (module == nullptr) return false;
    const bool found = dlvsym(module, kProbe, version) == probe;
    dlclose(module);
    return found;
  };
  // A library with no versions answers to any.
  if (has(own, "NONE")) return false;
  for (const char* version : {"CURL_OPENSSL_4", "CURL_OPENSSL_3", "CURL_GNUTLS_3", "CURL_GNUTLS_4", "CURL_NSS_3"}) {
    if (has(own, version)) return !has(global, version);
  }
#endif
  return false;
}

// After a tail call the return address is not the caller's, so take any module that has a libcurl.
void* probe_anywhere() {
  struct Search {
    size_t skip;
    std::array<char, 512> path;
  };
  const auto copy_path = [](dl_phdr_info* info, size_t, void* argument) {
    Search& search = *static_cast<Search*>(argument);
    if (search.skip-- != 0) return 0;
    std::snprintf(search.path.data(), search.path.size(), "%s", info->dlpi_name != nullptr ? info->dlpi_name : "");
    return 1;
  };
  for (size_t index = 0;; ++index) {
    Search search{index, {}};
    if (dl_iterate_phdr(copy_path, &search) == 0) return nullptr;
    if (void* found = probe_in(search.path.data())) return found;
  }
}

void* probe_for(const Dl_info& caller) {
  void* own = probe_in(caller.dli_fname);
  void* global = dlsym(RTLD_NEXT, kProbe);
  if (own == nullptr) return global != nullptr ? global : probe_anywhere();
  return global == nullptr || global == own || versions_differ(own, global) ? own : global;
}

void find_functions(void* module, Library& library) {
  const auto find = [module]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(module, name));
  };
#define FIND(name) find(library.name, "curl_" #name)
  FIND(easy_init), FIND(easy_duphandle), FIND(easy_reset), FIND(easy_cleanup), FIND(easy_setopt), FIND(easy_getinfo);
  FIND(easy_perform), FIND(easy_pause), FIND(multi_init), FIND(multi_cleanup), FIND(multi_setopt);
  FIND(multi_add_handle), FIND(multi_remove_handle), FIND(multi_perform), FIND(multi_socket), FIND(multi_socket_action);
  FIND(multi_socket_all), FIND(multi_wait), FIND(multi_poll), FIND(multi_info_read), FIND(share_init);
  FIND(share_setopt), FIND(share_cleanup), FIND(url), FIND(url_set), FIND(url_get), FIND(url_cleanup), FIND(free);
#undef FIND
  const VersionInfo* (*version_info)(int) = nullptr;
  find(version_info, "curl_version_info");
  const VersionInfo version = version_info != nullptr ? *version_info(0) : VersionInfo{0, "", 0};
  library.version = version.number;
  std::snprintf(library.client.data(), library.client.size(), "libcurl %s", version.text);
  library.watched = version.number >= kHasPrereq && library.url != nullptr && !shim::disabled();
}

const Library* library_at(const void* probe) {
  const Dl_info module = module_of(probe);
  const Library* first = libraries.acquire();
  for (const Library* known = first; known != nullptr; known = known->next) {
    if (known->base == module.dli_fbase) return known;
  }
  // Never closed, so that the functions stay where they are.
  void* handle = open_loaded(module.dli_fname);
  auto* library = handle != nullptr ? native::create<Library>() : nullptr;
  if (library == nullptr) return nullptr;
  find_functions(handle, *library);
  library->base = module.dli_fbase;
  library->size = native::end_of_code(probe) - std::bit_cast<uintptr_t>(module.dli_fbase);
  do {
    library->next = first;
  } while (!libraries.replace(first, library));
  return library;
}

[[gnu::noinline]] Binding bind_caller(const void* return_address) {
  const shim::KeepErrno keep_errno;
  const Dl_info caller = module_of(return_address);
  const Library* library = library_at(probe_for(caller));
  dlerror();
  if (library == nullptr) return {kAbsent, false};
  // Threads that race here add the same answer twice.
  if (auto* known = callers.insert(return_address)) known->publish(library);
  return {*library, library->base == caller.dli_fbase};
}

}  // namespace

[[gnu::noinline]] Binding binding_outside_libcurl(const void* return_address) {
  const auto* known = callers.find(return_address);
  const Library* library = known != nullptr ? known->acquire() : nullptr;
  return library != nullptr ? Binding{*library, false} : bind_caller(return_address);
}

[[gnu::noinline]] void report_unseen(const Library& library, const char* reason) {
  if (shim::Recorder* recorder = shim::start_recorder()) recorder->catalog.add_unseen(library.client.data(), reason);
}

}  // namespace leasewatch::curl
