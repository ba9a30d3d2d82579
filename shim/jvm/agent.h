#pragma once

#include <jvmti.h>

namespace leasewatch::jvm {

// Starts watching for pool classes, those already loaded included. False if the JVM is too young to take an agent. A
// second call does nothing.
bool start_agent(JNIEnv* jni, jvmtiEnv* jvmti = nullptr);
bool is_watching();

// Loads the adapters of the pool classes that are there, and edits none of those.
bool prepare_look(JNIEnv* jni);

}  // namespace leasewatch::jvm
