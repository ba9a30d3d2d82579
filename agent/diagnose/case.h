#pragma once

// What the detectors work on: a snapshot in which every holder has been judged once.

#include <span>

#include "agent/diagnose/diagnose.h"

namespace leasewatch {

struct Holder {
  const Lease* lease;
  std::optional<Kind> verdict;  // the one finding that it can count in
  const Lease* own_wait;        // its thread's wait on the same pool, if any
};

struct JudgedRoute {
  const Pool* pool;
  const Route* route;
  std::vector<Holder> holders;
};

using Routes = std::vector<const JudgedRoute*>;
using Holders = std::vector<const Holder*>;

class Case {
 public:
  Case(const Process& snapshot, const Settings& chosen);
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;

  bool is_exempt(const Stack& stack) const;
  // The holders with this verdict, grouped by site, largest first, without the exempt ones.
  std::vector<Holders> by_site(std::span<const JudgedRoute* const> routes, Kind verdict) const;
  Finding finding(Kind kind, const JudgedRoute& where, const Stack& stack, uint64_t count) const;
  Finding finding(Kind kind, const JudgedRoute& where, const Holders& holders) const;

  const Process& process;
  const Settings& settings;
  std::vector<std::vector<JudgedRoute>> pools;
  std::vector<Routes> namesakes;  // routes that share a pool name and a route name

 private:
  mutable size_t groups_left_ = kMostFindings;
};

// The detectors.
void find_lost_leases(const Case& at_hand, std::vector<Finding>& findings);
void find_starvation_causes(const Case& at_hand, std::vector<Finding>& findings);
void find_connection_waste(const Case& at_hand, std::vector<Finding>& findings);
void find_pool_faults(const Case& at_hand, std::vector<Finding>& findings);

}  // namespace leasewatch
