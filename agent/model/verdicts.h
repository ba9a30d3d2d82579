#pragma once

// Every verdict on a report is made here, from the report alone, so a saved one gets them when it is opened. The text,
// the page, the metrics and the gate only show them.

#include <string_view>
#include <tuple>

#include "agent/model/report.h"

namespace leasewatch {

// Sorts the report, and fills in its verdict, each route's health and each finding's rank and tone. Call it again after
// any change to the report.
void make_verdicts(Report& report);

// The part of that which sorts.
void sort_worst_first(Report& report);

// What the report could not see or did not keep, those that can hide a lease first.
std::vector<BlindSpot> blind_spots_of(const Report& report);

// Whether dropping this can make a route that is listed look better than it is.
bool leaves_routes_incomplete(std::string_view dropped);

// "orders -> https://reviews:443".
std::string subject_of(const auto& about) {
  return about.route.empty() ? about.service : about.service + " -> " + about.route;
}

// "leaked orders -> https://reviews:443: 4 of 4 slots".
std::string title_of(const Finding& finding);

// The group with the most leases, or null.
const LeaseGroup* largest_holder(const RouteReport& route);

// "for up to 3 min".
std::string describe_age(const LeaseGroup& group);

inline bool in_trouble(RouteHealth health) { return health > RouteHealth::unknown; }
inline bool is_risk(const Finding& finding) { return kKinds[finding.kind].nature == Nature::risk; }

// What tells the routes of a report apart, and ties a finding to one.
using RouteKey = std::tuple<int, std::string_view, std::string_view, std::string_view>;
RouteKey key_of(const auto& about) { return {about.pid, about.pool, about.client, about.route}; }

}  // namespace leasewatch
