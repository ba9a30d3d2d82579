#pragma once

#include "shim/native/session.h"

namespace leasewatch::curl {

// What a transfer is doing, as the ticker sees it. The watch's context is its multi handle's Driver, or null inside
// curl_easy_perform(). Its activity is idle while paused, and unknown while the application's callback runs.
Activity judge_transfer(native::Session& session, const native::Watch& watch, native::LeaseMemory& memory);

}  // namespace leasewatch::curl
