#pragma once

// Finds the pools that existed before an attach.

#include <jvmti.h>

namespace leasewatch::jvm {

// Walks the heap, which pauses the JVM, unless no pool class is loaded. Disposes of `walker`, and its tags with it.
// Without hooks, what it finds is dropped again after some seconds, or by end_look().
void adopt_existing_pools(JNIEnv* jni, jvmtiEnv* walker, bool hooked);
void end_look(JNIEnv* jni);

// From the ticker.
void reconcile_adopted(JNIEnv* jni);

}  // namespace leasewatch::jvm
