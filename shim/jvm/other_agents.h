#pragma once

#include <jvmti.h>

#include <string_view>

namespace leasewatch::jvm {

// Whether a class is a monitoring agent's private copy. Its pools carry telemetry, and are not the service's.
bool belongs_to_other_agent(JNIEnv* jni, jvmtiEnv* jvmti, std::string_view class_name, jobject loader);

}  // namespace leasewatch::jvm
