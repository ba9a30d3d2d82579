#include "agent/render/series_values.h"

#include <algorithm>
#include <span>

#include "agent/model/verdicts.h"

namespace leasewatch {
namespace {

constexpr size_t kCounts = Counts{}.size();
constexpr size_t kLeasePositions = kCounts + 2 * kBuckets;

// By the positions of advance_counters().
auto& counter_at(auto& counters, size_t position) {
  if (position < kCounts) return counters.counts[position];
  position -= kCounts;
  return position < kBuckets ? counters.waits[position] : counters.holds[position - kBuckets];
}

}  // namespace

void advance_counters(SeriesBook::Counters& total, std::vector<std::pair<uint16_t, uint64_t>>& last,
                      const Route& route) {
  std::vector<std::pair<uint16_t, uint64_t>> present;
  auto earlier = last.begin();
  uint16_t position = 0;
  const auto advance = [&](uint64_t& sum, uint64_t now) {
    const uint64_t before = earlier != last.end() && earlier->first == position ? (earlier++)->second : 0;
    if (now > before) sum += now - before;
    if (now != 0) present.emplace_back(position, now);
    ++position;
  };
  const auto advance_all = [&](std::span<uint64_t> sums, std::span<const uint64_t> now) {
    for (size_t index = 0; index < now.size(); ++index) advance(sums[index], now[index]);
  };
  advance_all(total.counts, route.counts);
  advance_all(total.waits, route.waits);
  advance_all(total.holds, route.holds);
  if (const std::optional<SocketCounts>& sockets = route.socket_counts) {
    advance_all(total.sockets.connects, sockets->connects);
    advance_all(total.sockets.closes, sockets->closes);
    advance_all(total.sockets.connect_times, sockets->connect_times);
    advance(total.sockets.connect_us, sockets->connect_us);
    advance(total.sockets.retransmits, sockets->retransmits);
  }
  present.insert(present.end(), earlier, last.end());
  last.assign(present.begin(), present.end());
}

void add_last_reading(Forgotten& sum, const std::vector<std::pair<uint16_t, uint64_t>>& last) {
  for (const auto& [position, value] : last) {
    if (position < kLeasePositions) counter_at(sum, position) += value;
  }
}

bool take_uncounted(SeriesBook::Counters& news, Forgotten& counted, const Forgotten& just_gone, const Forgotten& all) {
  bool any = false;
  for (size_t position = 0; position < kLeasePositions; ++position) {
    const uint64_t known = counter_at(counted, position) + counter_at(just_gone, position);
    if (counter_at(all, position) <= known) continue;
    counter_at(counted, position) += counter_at(news, position) = counter_at(all, position) - known;
    any = true;
  }
  return any;
}

void add_counters(SeriesBook::Counters& total, const SeriesBook::Counters& news) {
  for (size_t position = 0; position < kLeasePositions; ++position)
    counter_at(total, position) += counter_at(news, position);
}

void add_gauges(SeriesBook::Gauges& gauges, const Pool& pool, const Route& route) {
  gauges.leased += route.leased;
  gauges.idle += route.idle;
  gauges.waiters += route.waiters.size();
  gauges.limit.add(route.limit);
  gauges.saturation = std::max(gauges.saturation, saturation_of(pool, route));
  each_open_socket(route, [&](const SocketFacts& socket, bool leased) {
    ++gauges.sockets[{socket.state, leased}];
    if (leased) gauges.unread_bytes += socket.unread_bytes;
  });
}

void add_verdicts(SeriesBook::Gauges& gauges, const RouteReport& route) {
  gauges.health = std::max(gauges.health, route.health);
  gauges.hold_norm_ms = std::max(gauges.hold_norm_ms, route.hold_norm_ms);
  for (const HoldTime& time : route.hold_times) {
    const std::string site = site_label(time.site);
    if (gauges.looks.size() >= SeriesBook::kHoldTimesPerRoute && !gauges.looks.contains(site)) continue;
    for (const auto& [doing, count] : time.looks) gauges.looks[site][doing] += count;
  }
  // On a calm route it is another site at every scrape, and each would be a new series.
  const LeaseGroup* holder = in_trouble(route.health) ? largest_holder(route) : nullptr;
  if (holder != nullptr && (!gauges.largest_holder || holder->count > gauges.largest_holder->count))
    gauges.largest_holder = {holder->count, holder->oldest_ms, site_label(holder->site)};
}

std::string site_label(const std::optional<Location>& site) { return site ? to_string(*site) : "unknown"; }

}  // namespace leasewatch
