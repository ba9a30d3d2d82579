#pragma once

// Serves the requests of protocol.h, which come through the JVM's attach listener.

#include <jvmti.h>

namespace leasewatch::jvm {

void answer_request(JNIEnv* jni, const char* options);

bool register_request_natives(JNIEnv* jni);

}  // namespace leasewatch::jvm
