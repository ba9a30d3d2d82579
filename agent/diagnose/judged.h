#pragma once

// What the detectors work on: a snapshot in which every holder has been judged once.

#include <span>

#include "agent/diagnose/diagnose.h"
#include "agent/diagnose/holder_work.h"

namespace leasewatch {

struct Holder {
  const Lease* lease;
  std::optional<Kind> verdict;   // the one finding that it can count in
  const Lease* own_wait;         // its thread's wait on the same pool, if any
  std::optional<Work> work;      // at the last look
  bool thread_has_more = false;  // its thread has another lease of this pool

  // Nothing shows that anyone still means to return it.
  bool may_be_lost() const;
  bool is_in_use() const;
};

struct JudgedRoute {
  const Pool* pool;
  const Route* route;
  std::vector<Holder> holders;
};

// Judges every holder of one pool. With no threshold it gives no verdicts.
std::vector<JudgedRoute> judge_holders(const Process& process, const Pool& pool, std::optional<Millis> threshold,
                                       WorkReader& reader);

// Whether the process has ended with this lease out, and nobody using it.
bool was_left_at_exit(const Process& process, const Holder& holder);

using Routes = std::vector<const JudgedRoute*>;
using Holders = std::vector<const Holder*>;

class JudgedProcess {
 public:
  JudgedProcess(const Process& snapshot, const Settings& chosen);
  JudgedProcess(const JudgedProcess&) = delete;
  JudgedProcess& operator=(const JudgedProcess&) = delete;

  bool is_exempt(const Stack& stack) const;
  // The holders with this verdict, grouped by site, largest first, without the exempt ones.
  std::vector<Holders> by_site(std::span<const JudgedRoute* const> routes, Kind verdict) const;
  Finding finding(Kind kind, const JudgedRoute& where, const Stack& stack, uint64_t count) const;
  Finding finding(Kind kind, const JudgedRoute& where, const Holders& holders) const;

  const Process& process;
  const Settings& settings;
  std::vector<std::vector<JudgedRoute>> pools;
  std::vector<Routes> routes_by_name;  // routes that share a pool name and a route name
  mutable WorkReader work_reader;

 private:
  mutable size_t groups_left_ = kMostFindings;
};

// The detectors.
void find_lost_leases(const JudgedProcess& service, std::vector<Finding>& findings);
void find_connect_failures(const JudgedProcess& service, std::vector<Finding>& findings);
void find_starvation_causes(const JudgedProcess& service, std::vector<Finding>& findings);
void find_connection_waste(const JudgedProcess& service, std::vector<Finding>& findings);
void find_risky_settings(const JudgedProcess& service, std::vector<Finding>& findings);
void find_pool_faults(const JudgedProcess& service, std::vector<Finding>& findings);

}  // namespace leasewatch
