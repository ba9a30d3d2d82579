#pragma once

#include "shim/jvm/bridge.h"
#include "shim/jvm/jni_util.h"

namespace leasewatch::jvm {

enum class Weaving : uint8_t { done, other_shape, later };

// Each recipe edits what the one before has made.
class ClassFile {
 public:
  ClassFile(JNIEnv* jni, std::span<const unsigned char> original) : jni_(jni), original_(original) {}

  Weaving apply(const Target& target) {
    if (load_adapter(jni_, target.adapter) != BridgeState::ready) return Weaving::later;
    jbyteArray before = woven_ != nullptr ? woven_ : to_bytes(jni_, std::as_bytes(original_));
    if (before == nullptr) return Weaving::later;
    jbyteArray after = weave(jni_, target, before);
    if (threw(jni_)) return Weaving::later;
    if (after == nullptr) return Weaving::other_shape;
    woven_ = after;
    return Weaving::done;
  }

  // False if there was no memory for it.
  bool hand_over(jvmtiEnv* jvmti, jint* new_length, unsigned char** new_data) {
    if (woven_ == nullptr) return true;
    const jsize length = jni_->GetArrayLength(woven_);
    if (jvmti->Allocate(length, new_data) != JVMTI_ERROR_NONE) return false;
    jni_->GetByteArrayRegion(woven_, 0, length, reinterpret_cast<jbyte*>(*new_data));
    threw(jni_);
    *new_length = length;
    return true;
  }

 private:
  JNIEnv* jni_;
  std::span<const unsigned char> original_;
  jbyteArray woven_ = nullptr;
};

}  // namespace leasewatch::jvm
