#include "agent/sockets/ledger.h"

#include <gtest/gtest.h>

#include <cerrno>

namespace leasewatch {
namespace {

Process process_with_socket(uint64_t key, uint64_t cookie) {
  return {.key = key, .pools = {{.routes = {{.id = 1, .new_cookies = {cookie}}}}}};
}

uint64_t closes_of(const SocketLedger& ledger, Process process, ClosedBy who) {
  ledger.annotate(process);
  return process.pools.at(0).routes.at(0).socket_counts.value_or(SocketCounts{}).closes[who];
}

TEST(Ledger, BlamesThePeerOnlyForItsOwnReset) {
  for (const auto& [error, who] : std::map<uint8_t, ClosedBy>{{ECONNRESET, ClosedBy::reset},
                                                              {ETIMEDOUT, ClosedBy::timeout},
                                                              {EHOSTUNREACH, ClosedBy::timeout},
                                                              {ECONNABORTED, ClosedBy::client}}) {
    SocketLedger ledger;
    const Process process = process_with_socket(1, 7);
    ledger.learn(process, 0);
    ledger.record({socket_event{.before = {.cookie = 7}, .error = error, .kind = SOCKET_BROKEN}});
    EXPECT_EQ(closes_of(ledger, process, who), 1) << error;
  }
}

TEST(Ledger, CallsAConnectThatTheClientGaveUpOnATimeout) {
  struct Connect {
    uint32_t timeout_ms;
    uint32_t waited_ms;
    ConnectResult result;
  };
  for (const Connect& connect : std::vector<Connect>{{200, 199, ConnectResult::timeout},
                                                     {200, 50, ConnectResult::canceled},
                                                     {kTimeoutUnknown, 300, ConnectResult::canceled},
                                                     {kTimeoutUnknown, 1000, ConnectResult::timeout},
                                                     {kTimeoutUnlimited, 5000, ConnectResult::timeout}}) {
    SocketLedger ledger;
    Process process = process_with_socket(1, 7);
    Route& route = process.pools.at(0).routes.at(0);
    route.timeouts[Timeout::connect] = {connect.timeout_ms, connect.timeout_ms};
    ledger.learn(process, 0);
    ledger.record(
        {socket_event{.before = {.cookie = 7}, .connect_us = connect.waited_ms * 1000, .kind = SOCKET_CONNECT_FAILED}});
    ledger.annotate(process);
    EXPECT_EQ(route.socket_counts.value_or(SocketCounts{}).connects[connect.result], 1) << connect.waited_ms;
  }
}

TEST(Ledger, LeavesASocketWithTheProcessThatNamedItFirst) {
  SocketLedger ledger;
  const Process owner = process_with_socket(1, 7);
  const Process forger = process_with_socket(2, 7);
  ledger.learn(owner, 0);
  ledger.learn(forger, 0);
  ledger.record({socket_event{.before = {.cookie = 7}, .kind = SOCKET_CLOSED_BY_PEER}});
  EXPECT_EQ(closes_of(ledger, owner, ClosedBy::peer), 1);
  EXPECT_EQ(closes_of(ledger, forger, ClosedBy::peer), 0);
}

TEST(Ledger, ForgetsARouteThatHasGoneFromALiveProcess) {
  SocketLedger ledger;
  const Process before = process_with_socket(1, 7);
  const Process neighbour = process_with_socket(2, 8);
  ledger.learn(before, 0);
  ledger.learn(neighbour, 0);
  ledger.record({socket_event{.before = {.cookie = 7}, .kind = SOCKET_CLOSED_BY_PEER},
                 socket_event{.before = {.cookie = 8}, .kind = SOCKET_CLOSED_BY_PEER}});
  ledger.learn(before, 1);
  EXPECT_EQ(closes_of(ledger, before, ClosedBy::peer), 1);

  const Process after{.key = 1, .pools = {{.routes = {{.id = 2}}}}};
  ledger.learn(after, 2);
  EXPECT_EQ(closes_of(ledger, before, ClosedBy::peer), 1);
  ledger.learn(after, 3);
  EXPECT_EQ(closes_of(ledger, before, ClosedBy::peer), 0);
  EXPECT_EQ(closes_of(ledger, neighbour, ClosedBy::peer), 1);
}

}  // namespace
}  // namespace leasewatch
