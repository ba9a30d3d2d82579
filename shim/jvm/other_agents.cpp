#include "shim/jvm/other_agents.h"

#include <algorithm>
#include <array>

#include "shim/jvm/jni_util.h"

namespace leasewatch::jvm {
namespace {

// An agent either relocates its libraries under its own package, or gives them a class loader from there.
constexpr auto kAgentPackages = std::to_array<std::string_view>(
    {"co/elastic/apm/agent/", "com/navercorp/pinpoint/", "com/newrelic/agent/", "com/singularity/", "datadog/",
     "io/opentelemetry/javaagent/", "io/pyroscope/", "org/apache/skywalking/apm/", "org/glowroot/agent/"});

bool is_in_agent_package(std::string_view name) {
  return std::ranges::any_of(kAgentPackages, [&](std::string_view package) { return name.starts_with(package); });
}

}  // namespace

bool belongs_to_other_agent(JNIEnv* jni, jvmtiEnv* jvmti, std::string_view class_name, jobject loader) {
  if (is_in_agent_package(class_name)) return true;
  if (loader == nullptr) return false;
  const LocalFrame frame(jni);
  return is_in_agent_package(ClassName(jvmti, jni->GetObjectClass(loader)));
}

}  // namespace leasewatch::jvm
