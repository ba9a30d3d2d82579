#include <gtest/gtest.h>

#include <ranges>

#include "agent/snapshot/owners.h"
#include "agent/snapshot/test_frames.h"
#include "shim/jvm/frameworks.h"
#include "shim/jvm/test_runners.h"
#include "tests/unit/rig.h"

namespace leasewatch {
namespace {

// Innermost frame first.
Stack stack_among(const std::vector<std::string>& functions, const std::vector<std::string>& skipped = {}) {
  test::Rig rig;
  rig.recorder.descriptions.add_to_process(jvm::kFrames);
  rig.recorder.descriptions.add_to_process(jvm::kTestRunners);
  rig.recorder.descriptions.add_adapter("library=org.apache.http. *.core5.");
  table::StackId id = 0;
  for (const std::string& function : std::views::reverse(functions))
    id = rig.recorder.stacks.push(id, Runtime::jvm, function, "", 0);
  StackReader reader(rig.table, skipped);
  reader.refresh_descriptions();
  return reader.stack(id);
}

std::string name_of(const Frame* frame) { return frame != nullptr ? frame->location.function : "none"; }

std::string site_among(const std::vector<std::string>& functions, const std::vector<std::string>& skipped = {}) {
  return name_of(site_of(stack_among(functions, skipped)));
}

std::string test_among(const std::vector<std::string>& functions) { return name_of(test_of(stack_among(functions))); }

constexpr auto kLease = "org.apache.http.Pool.lease";
constexpr auto kReflection = "java.lang.reflect.Method.invoke";
constexpr auto kRunner = "org.junit.platform.commons.util.ReflectionUtils.invokeMethod";
constexpr auto kResolver = "org.eclipse.aether.transport.http.HttpTransporter.<init>";
constexpr auto kMaven = "org.codehaus.plexus.classworlds.launcher.Launcher.main";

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

TEST(Site, IsNeverATestRunnerOrWhatCallsOne) {
  const std::vector<std::string> shared{
      kLease,  "org.apache.commons.vfs.HttpTest.reads", kReflection,
      kRunner, "com.shop.RetryRule.evaluate",           "org.apache.maven.surefire.booter.Booter.main"};
  EXPECT_EQ(site_among(shared), "org.apache.commons.vfs.HttpTest.reads");
  EXPECT_EQ(test_among(shared), "org.apache.commons.vfs.HttpTest.reads");
  EXPECT_EQ(site_among({kLease, "org.junit.Assert.assertThrows", "com.shop.Test.fails", kReflection, kRunner}),
            "com.shop.Test.fails");
}

TEST(TestName, IsNeitherAnExtensionNorAFunctionThatNoRunnerCalled) {
  EXPECT_EQ(test_among({kLease, "com.shop.Cache.warm", "org.springframework.test.SpringExtension.beforeAll", kRunner}),
            "none");
  EXPECT_EQ(test_among({kLease, "com.shop.Main.main"}), "none");
}

TEST(BuildTool, OwnsOnlyThePoolsThatItMadeForItself) {
  const auto is_own = [](const std::vector<std::string>& functions) {
    return is_build_tools_own(stack_among(functions));
  };
  EXPECT_TRUE(is_own({kLease, kResolver, "com.google.inject.Injector.get", kMaven}));
  EXPECT_TRUE(is_own({kLease, kResolver, "com.vendor.Plugin.execute", kMaven}));
  EXPECT_FALSE(is_own({kLease, "com.shop.Main.main", kMaven}));
  EXPECT_FALSE(is_own({kLease, kResolver, "com.shop.Main.main"}));
  EXPECT_FALSE(is_own({kLease, "org.springframework.beans.Factory.create", kRunner, kMaven}));
  EXPECT_FALSE(is_own({}));
}

}  // namespace
}  // namespace leasewatch
