#include <gtest/gtest.h>

#include <ranges>

#include "agent/snapshot/owners.h"
#include "shim/jvm/frameworks.h"
#include "tests/unit/rig.h"

namespace leasewatch {
namespace {

// Innermost frame first.
std::string site_among(const std::vector<std::string>& functions, const std::vector<std::string>& skipped = {}) {
  test::Rig rig;
  rig.recorder.descriptions.add_to_process(jvm::kFrames);
  rig.recorder.descriptions.add_adapter("library=org.apache.http. *.core5.");
  table::StackId id = 0;
  for (const std::string& function : std::views::reverse(functions))
    id = rig.recorder.stacks.push(id, Runtime::jvm, function, "", 0);
  StackReader reader(rig.table, skipped);
  reader.refresh_descriptions();
  const Stack stack = reader.stack(id);
  return site_of(stack) != nullptr ? site_of(stack)->location.function : "none";
}

TEST(Site, IsTheInnermostFrameOfTheApplication) {
  EXPECT_EQ(site_among({"org.apache.http.Pool.lease", "jdk.proxy2.$Proxy9.get", "com.amazonaws.S3.get",
                        "com.shop.Files.read", "com.shop.Main.main"}),
            "com.shop.Files.read");
}

TEST(Site, SkipsThePackagesThatItIsTold) {
  EXPECT_EQ(site_among({"com.shop.http.Wrapper.get", "com.shop.Files.read"}, {"com.shop.http."}),
            "com.shop.Files.read");
}

TEST(Site, IsTheOutermostLibraryFrameWhereThereIsNoApplication) {
  EXPECT_EQ(site_among({"org.apache.http.Pool.lease", "com.amazonaws.Transfer.call", "java.lang.Thread.run"}),
            "com.amazonaws.Transfer.call");
  EXPECT_EQ(site_among({"java.lang.Thread.run"}), "none");
}

TEST(Site, SkipsLibrariesThatWereRelocated) {
  EXPECT_EQ(
      site_among({"x.y.core5.http.Producer.send", "com.shop.shaded.com.amazonaws.S3.get", "com.shop.rx.Files.read"}),
      "com.shop.rx.Files.read");
}

TEST(Site, HasTheNameThatItsAuthorGaveIt) {
  EXPECT_EQ(site_among({"com.shop.Files.read$original$Xy12"}), "com.shop.Files.read");
  EXPECT_EQ(site_among({"com.shop.Files.$sw$original$read$a1b2"}), "com.shop.Files.read");
}

}  // namespace
}  // namespace leasewatch
