#include "agent/serve/roster.h"

#include <gmock/gmock.h>

namespace leasewatch {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class RosterTest : public testing::Test {
 protected:
  Roster::Handle join(const std::string& peer) {
    return roster.join(peer, [this, number = joined++] { dropped.push_back(number); });
  }

  Roster roster;
  int joined = 0;
  std::vector<int> dropped;
};

TEST_F(RosterTest, DropsTheQuietestConnectionOfTheBusiestAddress) {
  join("prometheus");
  const auto active = join("crowd");
  while (joined < static_cast<int>(Roster::kMostConnections)) join("crowd");
  roster.sending(active, 0);
  EXPECT_THAT(dropped, IsEmpty());
  join("crowd");
  join("browser");
  EXPECT_THAT(dropped, ElementsAre(2, 3));
}

TEST_F(RosterTest, DropsUnreadResponsesJustPastTheLimit) {
  join("crowd");
  roster.sending(join("prometheus"), Roster::kMostUnsentBytes / 4);
  for (int count = 0; count < 3; ++count) roster.sending(join("crowd"), Roster::kMostUnsentBytes / 4);
  EXPECT_THAT(dropped, IsEmpty());
  roster.sending(join("browser"), 1);
  EXPECT_THAT(dropped, ElementsAre(2));
}

TEST_F(RosterTest, LetsTwoResponsesOfAnySizeOverlap) {
  roster.sending(join("first"), 2 * Roster::kMostUnsentBytes);
  roster.sending(join("second"), 2 * Roster::kMostUnsentBytes);
  EXPECT_THAT(dropped, IsEmpty());
  roster.sending(join("third"), 2 * Roster::kMostUnsentBytes);
  EXPECT_THAT(dropped, ElementsAre(0));
}

}  // namespace
}  // namespace leasewatch
