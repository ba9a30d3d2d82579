#pragma once

#include <jvmti.h>

#include "shim/recorder/recorder.h"

namespace leasewatch::jvm {

// Binds the native methods of leasewatch.pool.Recorder to this recorder.
bool register_natives(JNIEnv* jni, jvmtiEnv* jvmti, shim::Recorder& recorder);

}  // namespace leasewatch::jvm
