#pragma once

// Turns what is seen of a transfer into the events of its leases.

#include "shim/curl/handles.h"

namespace leasewatch::curl {

void begin_transfer(Easy& easy);
// It is resolving a name, or has opened `fd`, so it has a slot and no connection.
void note_connecting(Easy& easy, int fd = -1);
// It has a connection, and is about to send a request.
void note_request(Easy& easy, uint64_t address);
// The limits of its multi handle have changed.
void note_limits(Easy& easy);
// Around the application's own callback for a piece of the response.
void note_data(Easy& easy);
void note_paused(Easy& easy, bool paused);
void end_transfer(Easy& easy, Code result);

// Results for a transfer that the application takes away without asking how it ended.
inline constexpr Code kRemoved = -1;
inline constexpr Code kPoolClosed = -2;

}  // namespace leasewatch::curl
