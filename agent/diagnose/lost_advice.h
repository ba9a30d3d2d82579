#pragma once

#include "agent/diagnose/judged.h"

namespace leasewatch {

// The wait of the one thread that took all these leases. Null if there is no such thread, or it does not wait.
const Lease* sole_waiter(const Holders& holders);

// Writes the advice of a `leaked` or `abandoned` finding, with only what is true of that pool.
void advise_on_loss(Finding& finding, const Process& process, const JudgedRoute& judged, const Holders& holders);

}  // namespace leasewatch
