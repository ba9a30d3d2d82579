#include "agent/serve/connection_limiter.h"

#include <gmock/gmock.h>

namespace leasewatch {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class ConnectionLimiterTest : public testing::Test {
 protected:
  ConnectionLimiter::Handle join(const std::string& peer) {
    return limiter.join(peer, [this, number = joined++] { dropped.push_back(number); });
  }

  ConnectionLimiter limiter;
  int joined = 0;
  std::vector<int> dropped;
};

TEST_F(ConnectionLimiterTest, DropsTheQuietestConnectionOfTheBusiestAddress) {
  join("prometheus");
  const auto active = join("crowd");
  while (joined < static_cast<int>(ConnectionLimiter::kMostConnections)) join("crowd");
  limiter.sending(active, 0);
  EXPECT_THAT(dropped, IsEmpty());
  join("crowd");
  join("browser");
  EXPECT_THAT(dropped, ElementsAre(2, 3));
}

TEST_F(ConnectionLimiterTest, DropsUnreadResponsesJustPastTheLimit) {
  join("crowd");
  limiter.sending(join("prometheus"), ConnectionLimiter::kMostUnsentBytes / 4);
  for (int count = 0; count < 3; ++count) limiter.sending(join("crowd"), ConnectionLimiter::kMostUnsentBytes / 4);
  EXPECT_THAT(dropped, IsEmpty());
  limiter.sending(join("browser"), 1);
  EXPECT_THAT(dropped, ElementsAre(2));
}

TEST_F(ConnectionLimiterTest, LetsTwoResponsesOfAnySizeOverlap) {
  limiter.sending(join("first"), 2 * ConnectionLimiter::kMostUnsentBytes);
  limiter.sending(join("second"), 2 * ConnectionLimiter::kMostUnsentBytes);
  EXPECT_THAT(dropped, IsEmpty());
  limiter.sending(join("third"), 2 * ConnectionLimiter::kMostUnsentBytes);
  EXPECT_THAT(dropped, ElementsAre(0));
}

}  // namespace
}  // namespace leasewatch
