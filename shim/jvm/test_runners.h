#pragma once

// The JVM's test runners and build tools.

#include <string_view>

namespace leasewatch::jvm {

// Only the parts that call tests are runners. An assertion, which a test calls and which may call back, is plumbing.
inline constexpr std::string_view kTestRunners =
    "test_runner=org.junit.runner org.junit.internal.runners. org.junit.platform. org.junit.jupiter.engine.\n"
    "test_runner=org.junit.vintage. junit.framework.TestCase.run org.testng.internal. org.apache.maven.surefire.\n"
    "test_runner=org.gradle.api.internal.tasks.testing. org.gradle.process.internal.worker. worker.org.gradle.\n"
    "plumbing=org.junit. junit.framework. org.testng. org.assertj. org.awaitility. org.mockito.\n"
    "build_tool=org.apache.maven. org.eclipse.aether. org.eclipse.sisu. org.codehaus.plexus. org.gradle.\n";

}  // namespace leasewatch::jvm
