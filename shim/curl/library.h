#pragma once

#include <array>
#include <bit>

#include "shim/curl/abi.h"
#include "shim/table/cell.h"

namespace leasewatch::curl {

// The real functions of one libcurl. A process may hold several, such as the OpenSSL and GnuTLS builds.
struct Library {
  void* (*easy_init)();
  void* (*easy_duphandle)(void*);
  void (*easy_reset)(void*);
  void (*easy_cleanup)(void*);
  Code (*easy_setopt)(void*, int, ...);
  Code (*easy_getinfo)(void*, int, ...);
  Code (*easy_perform)(void*);
  Code (*easy_pause)(void*, int);
  void* (*multi_init)();
  Code (*multi_cleanup)(void*);
  Code (*multi_setopt)(void*, int, ...);
  Code (*multi_add_handle)(void*, void*);
  Code (*multi_remove_handle)(void*, void*);
  Code (*multi_perform)(void*, int*);
  Code (*multi_socket)(void*, int, int*);
  Code (*multi_socket_action)(void*, int, int, int*);
  Code (*multi_socket_all)(void*, int*);
  Code (*multi_wait)(void*, void*, unsigned, int, int*);
  Code (*multi_poll)(void*, void*, unsigned, int, int*);
  Message* (*multi_info_read)(void*, int*);
  void* (*share_init)();
  Code (*share_setopt)(void*, int, ...);
  Code (*share_cleanup)(void*);
  void* (*url)();
  Code (*url_set)(void*, int, const char*, unsigned);
  Code (*url_get)(void*, int, char**, unsigned);
  void (*url_cleanup)(void*);
  void (*free)(void*);

  unsigned version;
  bool watched;                 // new enough, and the shim is on
  std::array<char, 48> client;  // "libcurl 8.5.0"
  const void* base;
  size_t size;
  const Library* next;
};

inline constinit table::Cell<const Library*> libraries;

// The library that holds this address, if any.
inline const Library* library_around(const void* return_address) {
  const Library* library = libraries.acquire();
  const auto offset = [&] {
    return std::bit_cast<uintptr_t>(return_address) - std::bit_cast<uintptr_t>(library->base);
  };
  while (library != nullptr && offset() >= library->size) library = library->next;
  return library;
}

struct Binding {
  const Library& library;  // all null if the process has no libcurl
  bool internal;           // the call comes from that library itself
};

// The library that a call from this address would have reached without the shim.
Binding binding_outside_libcurl(const void* return_address);
inline Binding binding_for(const void* return_address) {
  // Some builds make half a dozen calls to themselves for each transfer.
  const Library* own = library_around(return_address);
  return own != nullptr ? Binding{*own, true} : binding_outside_libcurl(return_address);
}

void report_unseen(const Library& library, const char* reason);

}  // namespace leasewatch::curl
