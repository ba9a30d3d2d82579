#pragma once

// The adapter's callbacks stand in front of the application's, which get the same arguments and decide the result.

#include "shim/curl/handles.h"

namespace leasewatch::curl {

// False if the handle cannot take them.
bool hook_callbacks(Easy& easy);
void unhook_callbacks(Easy& easy);

// curl_easy_setopt(), for an option that has a `field` among the handle's callbacks.
Code set_callback(Easy& easy, Value& field, int option, Value value);

}  // namespace leasewatch::curl
