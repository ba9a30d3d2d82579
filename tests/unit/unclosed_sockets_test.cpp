#include "agent/diagnose/unclosed_sockets.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <random>

#include "agent/render/peer_series.h"
#include "agent/sockets/peer_ledger.h"

namespace leasewatch {
namespace {

constexpr uint16_t kPort = 443;
constexpr Millis kSecond = 1000;

socket_address address(uint32_t host) { return {{0, 0, htonl(0xffff), htonl(0x0a000000 + host)}}; }

// A process's sockets, listed once a second. The threshold is the default 30 s.
class UnclosedSockets : public testing::Test {
 protected:
  listed_socket& open(uint8_t state, uint32_t unread = 0, uint32_t host = 7) {
    ++made;
    return sockets.emplace_back(listed_socket{.state = {.cookie = made, .unread_bytes = unread, .tcp_state = state},
                                              .inode = made,
                                              .peer = address(host),
                                              .peer_port = htons(kPort)});
  }

  std::vector<Finding> second() {
    now += kSecond;
    pools.learn(process, now);
    peers.record(sockets, pools, now);
    peers.annotate(process, pools);
    std::vector<Finding> findings;
    find_unclosed_sockets(process, {}, findings);
    return findings;
  }

  // The number of seconds until there is a finding, or nothing.
  std::optional<int> first_finding(int seconds, const std::function<void(int)>& each_second) {
    for (int passed = 0; passed < seconds; ++passed) {
      each_second(passed);
      if (!second().empty()) return passed;
    }
    return std::nullopt;
  }

  Process process{.key = 1, .service = "prices", .kernel_only = true};
  SocketLedger pools;
  PeerLedger peers;
  std::vector<listed_socket> sockets;
  uint64_t made = 0;
  Millis now = 0;
};

TEST_F(UnclosedSockets, SteadyLeakShowsAfterTwoThresholdsAndEndsWhenItStops) {
  EXPECT_EQ(first_finding(100, [&](int) { open(TCP_ESTABLISHED, 100); }), 63);
  const Finding finding = second().at(0);
  EXPECT_EQ(finding.route, "10.0.0.7:443");
  EXPECT_EQ(finding.count, 35);
  EXPECT_EQ(finding.evidence.at("unread_bytes"), Fact(int64_t{3500}));
  now += 590 * kSecond;
  EXPECT_EQ(second().at(0).count, 64);
  now += 60 * kSecond;
  EXPECT_TRUE(second().empty());
}

TEST_F(UnclosedSockets, TakesTenSocketsToOnePeer) {
  const auto every_minute = [&](int passed) {
    if (passed % 60 == 0) open(TCP_CLOSE_WAIT);
    open(TCP_CLOSE_WAIT, 0, 100 + static_cast<uint32_t>(passed));
  };
  EXPECT_EQ(first_finding(1000, every_minute), 9 * 60 + 30);
}

TEST_F(UnclosedSockets, LeakShowsBesideManyHealthySockets) {
  for (int count = 0; count < 200; ++count) open(TCP_ESTABLISHED);
  EXPECT_EQ(first_finding(100, [&](int) { open(TCP_CLOSE_WAIT); }), 63);
}

// It lends its newest connection first, replaces one that the peer has closed, and opens more only when it has none.
TEST_F(UnclosedSockets, NoBoundedPoolIsAccusedWhateverItsTraffic) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const size_t limit = 10 + random() % 40;
    const auto traffic = [&](int) {
      for (listed_socket& socket : sockets) {
        if (random() % 20 == 0) socket.state.tcp_state = TCP_CLOSE_WAIT;
      }
      if (random() % 25 != 0) return;
      const size_t callers = 1 + random() % (random() % 4 == 0 ? limit : 5);
      sockets.resize(sockets.size() - std::min(callers, sockets.size()));
      for (size_t count = 0; count < callers; ++count) open(TCP_ESTABLISHED);
    };
    sockets.clear();
    EXPECT_EQ(first_finding(600, traffic), std::nullopt) << seed;
  }
}

TEST_F(UnclosedSockets, SocketsThatAreReadOrWereAcceptedAreNotStalled) {
  const auto traffic = [&](int) {
    for (listed_socket& socket : sockets) socket.read_position += socket.has_backlog == 0 ? 1 : 0;
    open(TCP_CLOSE_WAIT, 5000);
    open(TCP_CLOSE_WAIT, 5000).has_backlog = 1;
  };
  EXPECT_EQ(first_finding(100, traffic), std::nullopt);
  EXPECT_EQ(process.peers.at(0).open.at("CLOSE_WAIT"), 100);
}

TEST_F(UnclosedSockets, PeersOfAPoolAreLeftToIt) {
  process.pools = {{.routes = {{.id = 1, .name = "https://api:443"}}}};
  open(TCP_ESTABLISHED, 0, 7);
  open(TCP_ESTABLISHED, 0, 8);
  first_finding(5, [](int) {});
  EXPECT_TRUE(process.peers.empty()) << "a route that names no socket may own any on its port";

  process.pools.at(0).routes.at(0).idle_sockets = {{.cookie = 1}};
  second();
  ASSERT_EQ(process.peers.size(), 1);
  EXPECT_EQ(process.peers[0].name, "10.0.0.8:443");
}

TEST_F(UnclosedSockets, CrawlerStaysBoundedAndLosesNoCount) {
  constexpr uint32_t kHosts = 5000;
  PeerSeries series;
  for (uint32_t host = 1; host <= kHosts; ++host) {
    peers.record(socket_event{.peer = address(host), .peer_port = htons(kPort), .kind = SOCKET_CONNECTED}, pools, now);
    if (host % 100 != 0) continue;
    second();
    series.count(process, now);
  }
  open(TCP_CLOSE_WAIT, 0, kHosts + 1);
  second();
  now += 30 * kSecond;
  second();
  EXPECT_EQ(process.peers.size(), PeerLedger::kMostQuietPeers + 2);

  const std::vector<PeerReport> rows = describe_unpooled(process, {}).value_or(UnpooledSockets{}).peers;
  ASSERT_EQ(rows.size(), kMostPeersListed + 1);
  EXPECT_EQ(rows.front().stalled, 1);
  EXPECT_EQ(rows.back().connects.at("ok"), kHosts - (kMostPeersListed - 1));

  const std::string text = series.to_metrics({&process}, {}, now);
  EXPECT_LT(std::ranges::count(text, '\n'), 350);
  EXPECT_NE(text.find(R"(connects_total{peer="other",service="prices",result="ok"} 4980)"), std::string::npos);
  EXPECT_NE(text.find(R"(stalled_sockets{peer="10.0.19.137:443",service="prices"} 1)"), std::string::npos);
  EXPECT_EQ(series.to_metrics({}, {}, now + PeerSeries::kKeepQuietMs + 1), "");
}

}  // namespace
}  // namespace leasewatch
