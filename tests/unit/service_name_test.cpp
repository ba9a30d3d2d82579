#include "shim/jvm/service_name.h"

#include <gtest/gtest.h>

namespace leasewatch::jvm {
namespace {

std::string_view of_jar(std::string_view path) { return service_name(path, path); }

TEST(ServiceName, OutlastsARelease) {
  for (const char* jar : {"shop-1.0.0.jar", "/srv/app-2.1/shop-0.0.1-SNAPSHOT.jar", "shop-v2.3.war", "shop-2027.01.jar",
                          "shop-1.4-all.jar", "shop_2.13-1.0.jar", "shop-7-SNAPSHOT.jar"}) {
    EXPECT_EQ(of_jar(jar), "shop") << jar;
  }
  EXPECT_EQ(of_jar("s3-proxy-2-1.0.jar"), "s3-proxy-2");
}

TEST(ServiceName, KeepsNumbersThatAreNoVersion) {
  EXPECT_EQ(of_jar("worker-2.jar"), "worker-2");
  EXPECT_EQ(of_jar("auth-2fa.jar"), "auth-2fa");
  EXPECT_EQ(of_jar("-1.0.jar"), "-1.0");
  EXPECT_EQ(service_name("com.shop_2.Orders", "lib/a.jar"), "com.shop_2.Orders");
}

}  // namespace
}  // namespace leasewatch::jvm
