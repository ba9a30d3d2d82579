#pragma once

#include "agent/diagnose/diagnose.h"

namespace leasewatch {

inline bool at_own_limit(const Route& route) { return route.limit != 0 && route.leased >= route.limit; }
inline bool at_total(const Pool& pool) { return pool.limit != 0 && pool.leased >= pool.limit; }

// The pool's latest connect failed, not long ago.
bool connects_fail(const Process& process, const Route& route);

// More than a moment's queue: a caller has waited for half a second, or callers are timing out.
bool callers_suffer(const Process& process, const Route& route);

// Callers have timed out, or failed to get a slot, since the last connect that worked.
bool callers_go_without(const Process& process, const Route& route);

}  // namespace leasewatch
