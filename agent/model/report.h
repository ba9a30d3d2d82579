#pragma once

// What every output shows. The members are named as in the JSON.

#include "agent/model/finding.h"
#include "agent/model/unpooled.h"

namespace leasewatch {

inline constexpr int kReportSchema = 1;

// Open leases, or waiters, that share a site, a phase and a status.
struct LeaseGroup {
  uint64_t count = 0;
  std::optional<Location> site;
  Stack stack;
  std::string phase;
  std::optional<int> status;
  Millis oldest_ms = 0;
  Millis newest_ms = 0;
  uint64_t past_deadline = 0;  // waiters whose timeout should have fired
  bool before_attach = false;
  bool estimated = false;
  std::vector<std::string> threads;  // the first few
  std::map<std::string, std::string> timeouts;
  Tally sockets;  // by state
  uint64_t unread_bytes = 0;
  std::optional<Location> busy_at;  // where most of these holders were at the last look
  Stack busy_stack;
  std::optional<Doing> doing;
  std::string why_no_site;  // a verdict
};

// Where the time goes that one site holds its leases for, from the latest looks at its holders.
struct HoldTime {
  std::optional<Location> site;
  Tally looks;  // by what the holder was doing
};

struct SocketReport {
  Tally leased;  // by state
  Tally idle;
  uint64_t unread_bytes = 0;
  Tally connects;  // by result
  Tally closes;    // by who closed first
  uint64_t retransmits = 0;
};

// The peaks of one second. Seconds in which nothing happened are left out.
struct TimelinePoint {
  uint32_t seconds_ago = 0;
  uint32_t leased = 0;
  uint32_t waiting = 0;
  uint32_t timeouts = 0;
};

struct RouteReport {
  int pid = 0;
  std::string service;
  std::map<std::string, std::string> labels;
  std::string pool;
  std::string client;
  std::string route;
  Status status = Status::ok;
  bool exited = false;
  uint64_t open_pools = 0;  // that share these names; their limits are added up
  std::optional<uint64_t> limit;
  std::optional<uint64_t> pool_limit;
  uint64_t leased = 0;
  uint64_t pool_leased = 0;
  uint64_t idle = 0;
  uint64_t waiting = 0;
  uint64_t leases = 0;
  uint64_t wait_timeouts = 0;
  uint64_t reused = 0;
  uint64_t discarded = 0;
  uint64_t retries = 0;
  uint64_t leaked = 0;
  uint64_t abandoned_withdrawn = 0;
  uint64_t stacks_skipped = 0;
  Tally releases;  // by outcome
  std::map<std::string, std::string> timeouts;
  std::vector<LeaseGroup> holders;
  std::vector<LeaseGroup> waiters;
  std::optional<SocketReport> sockets;
  std::vector<TimelinePoint> timeline;
  std::optional<Millis> hold_ms;  // the mean of the latest holds
  std::optional<Millis> hold_norm_ms;
  std::vector<HoldTime> hold_times;
  uint64_t reclaimed = 0;
  uint64_t unjudged = 0;    // leases that were out at the end, and that could be shown neither lost nor in use
  bool incomplete = false;  // its process dropped records that may have been this route's
  // Verdicts.
  RouteHealth health = RouteHealth::unknown;
  Tone tone = Tone::warning;
  std::string note;  // explains the health where no finding does
};

// The client of a process of which nothing is seen.
inline constexpr std::string_view kEveryPool = "every pool";

struct Unseen {
  int pid = 0;
  std::string service;
  std::string client;
  std::string reason;
};

// A finding that has opened, or a route that has begun to starve.
struct News {
  std::string service;
  std::string pool;
  std::string route;
  std::string text;
};

// A line in the list of saved incidents.
struct IncidentSummary {
  std::string name;
  std::string time;
  std::string title;
  std::vector<News> saved_for;
};

struct Report {
  int schema = kReportSchema;
  std::string time;
  std::string kernel = "none";
  std::string kernel_reason;  // why it is "none"
  Millis abandoned_after_ms = 0;
  uint64_t processes = 0;
  std::vector<Finding> findings;
  std::vector<RouteReport> routes;
  std::vector<Unseen> unseen;
  Tally dropped;
  std::vector<UnpooledSockets> unpooled;
  std::vector<News> saved_for;  // in a saved incident, what caused the save
  Verdict verdict;
};

}  // namespace leasewatch
