#pragma once

// The shim's Java classes. They are defined in the JVM only once a pool's class appears, and an adapter's only
// once a class of its own library does.

#include <jvmti.h>

#include "shim/jvm/registry.h"
#include "shim/recorder/recorder.h"

namespace leasewatch::jvm {

enum class BridgeState : uint8_t {
  absent,  // try again later
  ready,
  foreign,  // another copy of the shim has this JVM
  broken,
};

BridgeState load_bridge(JNIEnv* jni, jvmtiEnv* jvmti, shim::Recorder& recorder);
BridgeState load_adapter(JNIEnv* jni, size_t adapter);

// The class with its hooks; null if it has another shape, or with an exception pending.
jbyteArray weave(JNIEnv* jni, const Target& target, jbyteArray original);

void examine_pools(JNIEnv* jni, shim::Recorder& recorder, bool last);

}  // namespace leasewatch::jvm
