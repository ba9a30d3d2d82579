#pragma once

#include <jvmti.h>

namespace leasewatch::jvm {

// Starts watching for pool classes, those already loaded included. The JVM must be fully started. A second call does
// nothing.
void start_agent(JNIEnv* jni, jvmtiEnv* jvmti);

}  // namespace leasewatch::jvm
