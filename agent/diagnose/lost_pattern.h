#pragma once

// What lost leases have in common, and when they were lost. Each adds its facts to the evidence.

#include "agent/diagnose/judged.h"

namespace leasewatch {

// ": all on status 5xx (503), unread", or nothing.
std::string note_pattern(Finding& finding, const Holders& holders);

// Whether every lost lease has this mark, and the leases that came back mostly lack it.
bool sets_apart(Mark mark, const Route& route, const Holders& holders);

// These two are sentences with a leading space, or nothing.
std::string note_marks(Finding& finding, const Route& route, const Holders& holders);
std::string note_when_taken(Finding& finding, const Process& process, const Holders& holders);

}  // namespace leasewatch
