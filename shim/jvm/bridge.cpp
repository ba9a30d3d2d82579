#include "shim/jvm/bridge.h"

#include <mutex>

#include "shim/jvm/natives.h"
#include "shim/jvm/own_classes.h"
#include "shim/jvm/requests.h"
#include "shim/recorder/table_file.h"

asm(".pushsection .rodata\n"
    ".hidden leasewatch_classes\n"
    "leasewatch_classes: .incbin \"" CLASSES_PACK
    "\"\n"
    ".popsection");
extern "C" const jbyte leasewatch_classes[];  // NOLINT(*-avoid-c-arrays)

namespace leasewatch::jvm {
namespace {

constinit shim::Mutex loading;
constinit table::Cell<BridgeState> state;
std::array<bool, kPackedClasses.size()> defined;
std::array<jobject, kAdapters.size()> adapters;
StaticMethod add_method;
StaticMethod weave_method;
StaticMethod examine_method;

bool is_linkage_error(JNIEnv* jni, jthrowable thrown) {
  jclass linkage_error = jni->FindClass("java/lang/LinkageError");
  return !threw(jni) && jni->IsInstanceOf(thrown, linkage_error) != JNI_FALSE;
}

// In the boot loader, classes are not verified, need no permissions, and keep no application alive.
BridgeState define_classes(JNIEnv* jni, Range needed) {
  for (const uint16_t index : std::span(kNeededClasses).subspan(needed.start, needed.length)) {
    if (defined[index]) continue;
    const Range bytes = kPackedClasses[index];
    jclass type =
        jni->DefineClass(nullptr, nullptr, leasewatch_classes + bytes.start, static_cast<jsize>(bytes.length));
    if (jthrowable thrown = jni->ExceptionOccurred(); thrown != nullptr) {
      jni->ExceptionClear();
      if (!is_linkage_error(jni, thrown)) return BridgeState::absent;
      return index == kNeededClasses.front() ? BridgeState::foreign : BridgeState::broken;
    }
    jni->DeleteLocalRef(type);
    defined[index] = true;
  }
  return BridgeState::ready;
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
  if (const BridgeState core = define_classes(jni, kCoreClasses); core != BridgeState::ready) return core;
  if (!register_natives(jni, jvmti, recorder) || !register_request_natives(jni) ||
      !add_method.keep(jni, {jni, OwnClass("pool$Adapters"), "add", "(Ljava/lang/leasewatch$weave$RecipeSource;)V"}) ||
      !weave_method.keep(
          jni, {jni, OwnClass("pool$Adapters"), "weave", "(Ljava/lang/leasewatch$weave$RecipeSource;I[B)[B"}) ||
      !examine_method.keep(jni, {jni, OwnClass("pool$Examiner"), "examine", "(ZZ)V"})) {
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

BridgeState load_adapter(JNIEnv* jni, size_t adapter) {
  const std::lock_guard lock(loading);
  if (adapters[adapter] != nullptr) return BridgeState::ready;
  if (const BridgeState own = define_classes(jni, kAdapters[adapter].classes); own != BridgeState::ready) return own;
  jclass type = jni->FindClass(kAdapters[adapter].class_name);
  jmethodID constructor = threw(jni) ? nullptr : jni->GetMethodID(type, "<init>", "()V");
  jobject made = threw(jni) || constructor == nullptr ? nullptr : jni->NewObject(type, constructor);
  if (threw(jni) || made == nullptr) return BridgeState::absent;
  jni->CallStaticVoidMethod(add_method.type, add_method.id, made);
  if (!threw(jni)) adapters[adapter] = jni->NewGlobalRef(made);
  return adapters[adapter] != nullptr ? BridgeState::ready : BridgeState::absent;
}

jbyteArray weave(JNIEnv* jni, const Target& target, jbyteArray original) {
  return static_cast<jbyteArray>(jni->CallStaticObjectMethod(
      weave_method.type, weave_method.id, adapters[target.adapter], static_cast<jint>(target.recipe), original));
}

void examine_pools(JNIEnv* jni, shim::Recorder& recorder, bool last) {
  if (state.acquire() != BridgeState::ready) return;
  jni->CallStaticVoidMethod(examine_method.type, examine_method.id, last, recorder.budget.unlimited());
  if (threw(jni)) recorder.count_dropped(Dropped::hook_faults);
}

}  // namespace leasewatch::jvm
