#pragma once

#include <string_view>

namespace leasewatch::jvm {

inline constexpr std::string_view kTestRunners = "library=org.junit. org.testng. org.apache.maven.surefire.\n";

}  // namespace leasewatch::jvm
