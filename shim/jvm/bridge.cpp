#include "shim/jvm/bridge.h"

#include <arpa/inet.h>

#include <cstring>
#include <mutex>

#include "shim/jvm/jni_util.h"
#include "shim/jvm/natives.h"
#include "shim/recorder/table_file.h"

asm(".pushsection .rodata\n"
    ".hidden leasewatch_classes, leasewatch_classes_end\n"
    "leasewatch_classes: .incbin \"" CLASSES_PACK
    "\"\n"
    "leasewatch_classes_end:\n"
    ".popsection");
extern "C" const jbyte leasewatch_classes[], leasewatch_classes_end[];  // NOLINT(*-avoid-c-arrays)

namespace leasewatch::jvm {
namespace {

constinit shim::Mutex loading;
constinit table::Cell<BridgeState> state;
const jbyte* next_class = leasewatch_classes;
StaticMethod weave_method;
StaticMethod examine_method;

bool is_linkage_error(JNIEnv* jni, jthrowable thrown) {
  jclass linkage_error = jni->FindClass("java/lang/LinkageError");
  return !threw(jni) && jni->IsInstanceOf(thrown, linkage_error) != JNI_FALSE;
}

// In the boot loader, classes are not verified, need no permissions, and keep no application alive.
BridgeState define_classes(JNIEnv* jni) {
  while (next_class < leasewatch_classes_end) {
    uint32_t length = 0;
    std::memcpy(&length, next_class, sizeof length);
    length = ntohl(length);
    jclass defined = jni->DefineClass(nullptr, nullptr, next_class + sizeof length, static_cast<jsize>(length));
    if (jthrowable thrown = jni->ExceptionOccurred(); thrown != nullptr) {
      jni->ExceptionClear();
      if (!is_linkage_error(jni, thrown)) return BridgeState::absent;
      return next_class == leasewatch_classes ? BridgeState::foreign : BridgeState::broken;
    }
    jni->DeleteLocalRef(defined);
    next_class += sizeof length + length;
  }
  return BridgeState::ready;
}

bool find_for_good(JNIEnv* jni, StaticMethod& kept, StaticMethod found) {
  if (!found) return false;
  kept = found;
  kept.type = static_cast<jclass>(jni->NewGlobalRef(found.type));
  return kept.type != nullptr;
}

// A system hook runs after all of the service's own, which may still return leases. In VMDeath a collection would hang.
void add_exit_hook(JNIEnv* jni) {
  constexpr jint kLastSlot = 9;
  const StaticMethod add(jni, "java/lang/Shutdown", "add", "(IZLjava/lang/Runnable;)V");
  jobject hook = add ? jni->AllocObject(examine_method.type) : nullptr;
  if (threw(jni) || hook == nullptr) return;
  jni->CallStaticVoidMethod(add.type, add.id, kLastSlot, JNI_TRUE, hook);
  threw(jni);
}

BridgeState start(JNIEnv* jni, jvmtiEnv* jvmti, shim::Recorder& recorder) {
  if (const BridgeState defined = define_classes(jni); defined != BridgeState::ready) return defined;
  if (!register_natives(jni, jvmti, recorder) ||
      !find_for_good(jni, weave_method, {jni, "leasewatch/clients/Clients", "weave", "(I[B)[B"}) ||
      !find_for_good(jni, examine_method, {jni, "leasewatch/pool/Examiner", "examine", "(ZZ)V"})) {
    return BridgeState::broken;
  }
  if (shim::under_run()) add_exit_hook(jni);
  return BridgeState::ready;
}

}  // namespace

BridgeState load_bridge(JNIEnv* jni, jvmtiEnv* jvmti, shim::Recorder& recorder) {
  const std::lock_guard lock(loading);
  if (state.get() == BridgeState::absent) state.publish(start(jni, jvmti, recorder));
  return state.get();
}

jbyteArray weave(JNIEnv* jni, size_t recipe, jbyteArray original) {
  return static_cast<jbyteArray>(
      jni->CallStaticObjectMethod(weave_method.type, weave_method.id, static_cast<jint>(recipe), original));
}

void examine_pools(JNIEnv* jni, shim::Recorder& recorder, bool last) {
  if (state.acquire() != BridgeState::ready) return;
  jni->CallStaticVoidMethod(examine_method.type, examine_method.id, last, recorder.budget.unlimited());
  if (threw(jni)) recorder.count_dropped(Dropped::hook_faults);
}

}  // namespace leasewatch::jvm
