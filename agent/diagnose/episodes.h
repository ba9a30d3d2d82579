#pragma once

// The spells in a route's or a pool's history in which callers queued.

#include "agent/diagnose/contention.h"

namespace leasewatch {

// One second, over all the routes that compete.
struct Second : Interval {
  bool full = false;  // every slot was out, and more were wanted
  bool slow = false;  // most responses, or the holds, were far above their norm
};

// A run of full seconds. `counts` also has the one after it, when the last of their leases come back.
struct Episode {
  std::vector<Second> seconds;
  Counts counts{};
  bool paused = false;

  uint32_t first() const { return seconds.front().number; }
  uint32_t last() const { return seconds.back().number; }
  uint32_t peak_demand() const;
  // The seconds since the last slowdown that lasted, if there was one.
  std::optional<std::span<const Second>> since_slowdown() const;
};

// Those of the last minute, oldest first.
std::vector<Episode> find_episodes(const Process& process, const Contention& contention);

// Whether the queueing in these counts was bad enough to matter.
bool callers_starved(const Counts& counts);

// The stack that most of the demand on a route comes from.
Stack site_of_demand(const JudgedRoute* const& judged);

}  // namespace leasewatch
