#pragma once

#include <jvmti.h>

#include "shim/recorder/recorder.h"

namespace leasewatch::jvm {

// Binds the native methods of the classes that look at holders.
bool register_holder_natives(JNIEnv* jni, jvmtiEnv* jvmti, shim::Recorder& recorder);

}  // namespace leasewatch::jvm
