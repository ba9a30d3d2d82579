#include "agent/diagnose/tracker.h"

#include <gtest/gtest.h>

#include "tests/unit/snapshots.h"

namespace leasewatch::test {
namespace {

class Tracking : public testing::Test {
 protected:
  // Shows the tracker a scene some seconds after the last, and returns its news.
  std::vector<News> show(Scene scene, Millis seconds_later = 1) {
    scene.process.now_ms += elapsed_ms_ += seconds_later * 1000;
    return tracker_.update(scene.process, diagnose(scene.process, {}));
  }

  std::string listed() const {
    std::vector<Finding> findings;
    tracker_.add_findings(findings);
    std::string text;
    for (const Finding& finding : findings)
      text += std::string(kKindNames[finding.kind]) + (finding.active ? ";" : " ended;");
    return text;
  }

  uint64_t withdrawn() const { return tracker_.withdrawn("Shop.<init>", "http://reviews:80"); }

 private:
  Tracker tracker_{600'000};
  Millis elapsed_ms_ = 0;
};

TEST_F(Tracking, SuspicionThatComesBackIsWithdrawnAndCounted) {
  show(Scene().hold(3, idle_for(kThreshold)));
  show(Scene().hold(1, idle_for(kThreshold)));
  EXPECT_EQ(withdrawn(), 2);
  show(Scene());
  EXPECT_EQ(listed(), "");
  EXPECT_EQ(withdrawn(), 3);
}

TEST_F(Tracking, SuspicionThatIsProvenIsNotWithdrawn) {
  show(Scene().hold(3, idle_for(kThreshold)));
  show(Scene().hold(3, leaked()));
  EXPECT_EQ(listed(), "leaked;");
  EXPECT_EQ(withdrawn(), 0);
}

TEST_F(Tracking, EndedFindingStaysForAWhile) {
  show(Scene().hold(4, awaiting_for(kThreshold)).wait(1));
  show(Scene());
  EXPECT_EQ(listed(), "hung_read ended;");
  show(Scene(), 600);
  EXPECT_EQ(listed(), "");
}

TEST_F(Tracking, BetterExplanationReplacesOnlyWithinTheEpisode) {
  const Scene hung = Scene().hold(4, awaiting_for(kThreshold)).wait(1);
  const Scene polls = Scene().hold(4, awaiting_for(kThreshold, 60'000)).wait(1);
  show(hung);
  show(Scene(), 100);
  show(polls);
  EXPECT_EQ(listed(), "hung_read ended;long_holders;");
  show(hung);
  show(polls);
  EXPECT_EQ(listed(), "long_holders;");
}

TEST_F(Tracking, FlappingIsNewsOnce) {
  const Scene hung = Scene().hold(4, awaiting_for(kThreshold)).wait(1);
  EXPECT_EQ(show(hung).size(), 2);
  show(Scene());
  EXPECT_EQ(show(hung).size(), 0);
  show(Scene());
  EXPECT_EQ(show(hung, 100).size(), 2);
}

}  // namespace
}  // namespace leasewatch::test
