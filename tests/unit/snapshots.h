#pragma once

// Builds snapshots by hand, for the tests of diagnosis.

#include "agent/diagnose/evidence.h"

namespace leasewatch::test {

inline constexpr Millis kThreshold = 30'000;
inline constexpr uint32_t kNow = 1000;  // the present interval's number

// Outermost frame first, each a function and a line. The client's own frame goes on top.
inline Stack stack_of(std::initializer_list<std::pair<const char*, uint32_t>> frames) {
  Stack stack;
  for (const auto& [function, line] : frames)
    stack = push_frame(stack, {function, "Shop.java", line}, Owner::application);
  return push_frame(stack, {"org.apache.http.Pool.lease", "Pool.java", 1}, Owner::library);
}

inline Stack at_line(uint32_t line) { return stack_of({{"Shop.main", 1}, {"Shop.fetch", line}}); }

// One process with one pool, which has a limit of 4 on its one route and of 20 in all.
class Scene {
 public:
  Scene() {
    process.now_ms = Millis{kNow} * 1000;
    process.interval = kNow;
    process.pools.push_back({.name = "Shop.<init>", .client = "httpclient 4.5.14", .made_at = at_line(5), .limit = 20});
    description->add("route_limit", "setDefaultMaxPerRoute");
    description->add("pool_limit", "setMaxTotal");
    description->add("knows", "exchanges");
    pool().description = description;
    add_route("http://reviews:80");
  }

  Pool& pool() { return process.pools.front(); }
  Route& route() { return pool().routes.back(); }

  Scene& add_route(const std::string& name) {
    pool().routes.push_back({.id = static_cast<uint32_t>(pool().routes.size() + 1), .name = name, .limit = 4});
    route().holds[0] = 1000;
    return *this;
  }

  // The lease's `held_ms` is also its age.
  Scene& hold(uint32_t count, Lease lease) {
    if (!lease.stack) lease.stack = at_line(10);
    for (uint32_t i = 0; i < count; ++i) {
      route().holders.push_back(numbered(lease, i));
      if (!lease.orphaned) ++route().leased, ++pool().leased;
    }
    return *this;
  }

  // The first waiter has the first holder's thread if they are given the same number, and so on.
  Scene& wait(uint32_t count, Lease lease = {.held_ms = 2000}) {
    lease.phase = Phase::waiting;
    if (!lease.stack) lease.stack = stack_of({{"Shop.other", 3}});
    for (uint32_t i = 0; i < count; ++i) route().waiters.push_back(numbered(lease, i));
    return *this;
  }

  // The same second, over and over, from `from` seconds ago to `to`.
  Scene& seconds(uint32_t from, uint32_t to, Interval interval,
                 std::initializer_list<std::pair<std::variant<Count, Outcome>, uint32_t>> counts) {
    for (uint32_t number = kNow - from; number <= kNow - to; ++number) {
      interval.number = number;
      interval.ended_ms = Millis{number} * 1000;
      for (const auto& entry : counts) {
        std::visit([&](auto what) { route().counts[what] += interval.counts[what] = entry.second; }, entry.first);
      }
      if (number + 600 > kNow) add_counts(route().last_ten_minutes, interval);
      route().history.push_back(interval);
    }
    return *this;
  }

  Scene& site(SiteHistory history) {
    route().sites.push_back(std::move(history));
    return *this;
  }

  Process process;
  std::shared_ptr<Description> description = std::make_shared<Description>();

 private:
  Lease numbered(Lease lease, uint32_t index) {
    lease.id = ++leases_;
    lease.age_ms = lease.held_ms;
    lease.since_ms = process.now_ms - lease.held_ms;
    if (lease.thread != 0) lease.thread += index;
    return lease;
  }

  uint64_t leases_ = 0;
};

inline Lease idle_for(Millis span) {
  return {.phase = Phase::responded,
          .activity = Activity::idle,
          .status = 200,
          .held_ms = span,
          .silent_ms = span,
          .idle_ms = span};
}

inline Lease leaked() {
  Lease lease = idle_for(5000);
  lease.leaked = true;
  return lease;
}

inline Lease awaiting_for(Millis span, uint32_t read_timeout = kTimeoutUnlimited) {
  return {.phase = Phase::sending,
          .activity = Activity::reading,
          .held_ms = span,
          .silent_ms = span,
          .timeouts = {{0, 0, read_timeout}}};
}

}  // namespace leasewatch::test
