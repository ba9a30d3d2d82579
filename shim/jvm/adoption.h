#pragma once

// Finds the pools that existed before an attach.

#include <jvmti.h>

namespace leasewatch::jvm {

// Walks the heap once, which pauses the JVM, unless no pool class is loaded. Disposes of `walker`, and its tags with
// it.
void adopt_existing_pools(JNIEnv* jni, jvmtiEnv* walker);

// From the ticker.
void reconcile_adopted(JNIEnv* jni);

}  // namespace leasewatch::jvm
