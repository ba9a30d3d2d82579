#include "agent/sockets/ledger.h"

#include <netinet/tcp.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "agent/sockets/socket_counts.h"

namespace leasewatch {
namespace {

constexpr Millis kKeepUnnamedMs = 5000;
constexpr size_t kSilencesKept = 9;
// A route that changes while it is read can be missing from one snapshot.
constexpr uint32_t kReadsToForget = 2;

SocketFacts facts_from(const socket_state& socket) {
  return {state_name(socket.tcp_state), socket.unread_bytes, socket.retransmits};
}

// The coarse clock's step is one jiffy.
Millis jiffies_to_ms(uint32_t jiffies) {
  timespec step{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &step);
  return jiffies * step.tv_nsec / 1'000'000;
}

Millis median_with(std::vector<Millis>& recent, Millis latest) {
  if (recent.size() == kSilencesKept) recent.erase(recent.begin());
  recent.push_back(latest);
  std::vector<Millis> sorted = recent;
  std::ranges::sort(sorted);
  return sorted[sorted.size() / 2];
}

}  // namespace

void SocketLedger::learn(const Process& process, Millis now) {
  std::vector<RouteId> present;
  for (const Pool& pool : process.pools) {
    for (const Route& route : pool.routes) {
      present.push_back(route.id);
      const auto name = [&](uint64_t cookie) {
        if (cookie == 0) return;
        // The first claim stands, so that one process cannot take another's sockets.
        Socket& socket = sockets_.try_emplace(cookie, Socket{process.key, route.id}).first->second;
        if (socket.process != process.key) return;
        socket.route = route.id;
        socket.named_ms = now;
        socket.connect_timeout_ms = route.timeouts[Timeout::connect].shortest;
        routes_.try_emplace({process.key, route.id});
      };
      for (const uint64_t cookie : route.new_cookies) name(cookie);
      for (const Lease& lease : route.holders) name(lease.cookie);
      for (const IdleSocket& idle : route.idle_sockets) name(idle.cookie);
    }
  }
  // The shim reuses the records of quiet routes, under new ids.
  std::ranges::sort(present);
  for (auto book = routes_.lower_bound({process.key, 0}); book != routes_.end() && book->first.first == process.key;) {
    uint32_t& missed = book->second.reads_missed;
    missed = std::ranges::binary_search(present, book->first.second) ? 0 : missed + 1;
    book = missed < kReadsToForget ? std::next(book) : routes_.erase(book);
  }
}

bool SocketLedger::apply(const socket_event& event) {
  const auto found = sockets_.find(event.before.cookie);
  if (found == sockets_.end()) return false;
  Socket& socket = found->second;
  RouteBook& book = routes_[{socket.process, socket.route}];
  count_event(book.counts, event, socket.connect_timeout_ms);
  socket_state state = event.before;
  bool closed = false;
  switch (event.kind) {
    case SOCKET_RETRANSMITTED: return true;
    case SOCKET_CONNECTED: state.tcp_state = TCP_ESTABLISHED; break;
    case SOCKET_CLOSED_BY_PEER:
      book.counts.peer_idle_limit_ms = median_with(book.silences, jiffies_to_ms(event.quiet_jiffies));
      state.tcp_state = TCP_CLOSE_WAIT;
      break;
    case SOCKET_BROKEN: state.tcp_state = TCP_CLOSE; break;
    default: closed = true;
  }
  socket.facts = facts_from(state);
  socket.facts->closed = closed;
  return true;
}

void SocketLedger::record(const std::vector<socket_event>& events) {
  for (const socket_event& event : std::exchange(unclaimed_, {})) apply(event);
  for (const socket_event& event : events) {
    if (!apply(event)) unclaimed_.push_back(event);
  }
}

void SocketLedger::record(const std::vector<listed_socket>& open_sockets) {
  for (const listed_socket& listed : open_sockets) {
    const socket_state& state = listed.state;
    if (const auto found = sockets_.find(state.cookie); found != sockets_.end())
      found->second.facts = facts_from(state);
  }
}

std::optional<SocketFacts> SocketLedger::facts_of(uint64_t cookie, uint64_t process) const {
  const auto found = sockets_.find(cookie);
  return found != sockets_.end() && found->second.process == process ? found->second.facts : std::nullopt;
}

void SocketLedger::annotate(Process& process) const {
  for (Pool& pool : process.pools) {
    for (Route& route : pool.routes) {
      const auto book = routes_.find({process.key, route.id});
      route.socket_counts = book != routes_.end() ? book->second.counts : SocketCounts{};
      for (Lease& lease : route.holders) lease.socket = facts_of(lease.cookie, process.key);
      for (IdleSocket& idle : route.idle_sockets) idle.socket = facts_of(idle.cookie, process.key);
    }
  }
}

void SocketLedger::forget_process(uint64_t key) {
  routes_.erase(routes_.lower_bound({key, 0}), routes_.lower_bound({key + 1, 0}));
  std::erase_if(sockets_, [key](const auto& entry) { return entry.second.process == key; });
}

void SocketLedger::expire(Millis now) {
  if (now < next_expiry_ms_) return;
  next_expiry_ms_ = now + kKeepUnnamedMs;
  std::erase_if(sockets_, [now](const auto& entry) { return now - entry.second.named_ms > kKeepUnnamedMs; });
}

}  // namespace leasewatch
