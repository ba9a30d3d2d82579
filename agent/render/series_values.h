#pragma once

// How one route adds to a series, whichever series that is.

#include "agent/render/series.h"

namespace leasewatch {

// Adds what has risen since `last`, and makes the present values the last. A forged counter can fall; a total does not.
void advance_counters(SeriesBook::Counters& total, std::vector<std::pair<uint16_t, uint64_t>>& last,
                      const Route& route);

void add_last_reading(Forgotten& sum, const std::vector<std::pair<uint16_t, uint64_t>>& last);
// Adds what `all` has beyond the other two to `news` and to `counted`. False if there is nothing.
bool take_uncounted(SeriesBook::Counters& news, Forgotten& counted, const Forgotten& just_gone, const Forgotten& all);
void add_counters(SeriesBook::Counters& total, const SeriesBook::Counters& news);

void add_gauges(SeriesBook::Gauges& gauges, const Pool& pool, const Route& route);
void add_verdicts(SeriesBook::Gauges& gauges, const RouteReport& route);

std::string site_label(const std::optional<Location>& site);

}  // namespace leasewatch
