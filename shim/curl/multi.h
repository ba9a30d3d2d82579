#pragma once

// Keeps the record of a multi handle in step with the calls that change it.

#include "shim/curl/handles.h"

namespace leasewatch::curl {

void open_multi(void* handle, const Library& library, const void* caller);

// Each makes libcurl's call of that name, and returns its result.
Code clean_up(Multi& multi);
Code set_option(Multi& multi, int option, Value value);
Code add_handle(Multi& multi, void* easy_handle);
Code remove_handle(Multi& multi, void* easy_handle);
Message* read_message(Multi& multi, int* left);

void leave_multi(Easy& easy);

inline void show_unread(const Multi& multi) {
  multi.driver->some_unread.set(multi.unfinished > multi.running);
  multi.driver->none_running.set(multi.running == 0);
}

}  // namespace leasewatch::curl
