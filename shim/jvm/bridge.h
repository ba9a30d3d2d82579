#pragma once

// The shim's Java classes. They are defined in the JVM only once a pool's class appears.

#include <jvmti.h>

#include "shim/recorder/recorder.h"

namespace leasewatch::jvm {

enum class BridgeState : uint8_t {
  absent,  // try again later
  ready,
  foreign,  // another copy of the shim has this JVM
  broken,
};

BridgeState load_bridge(JNIEnv* jni, jvmtiEnv* jvmti, shim::Recorder& recorder);

// The class with its hooks; null if it has another shape, or with an exception pending.
jbyteArray weave(JNIEnv* jni, size_t recipe, jbyteArray original);

void examine_pools(JNIEnv* jni, shim::Recorder& recorder, bool last);

}  // namespace leasewatch::jvm
