#include "shim/jvm/own_classes.h"

#include <mutex>

#include "shim/recorder/system.h"
#include "shim/table/cell.h"

namespace leasewatch::jvm {
namespace {

struct Binding {
  std::string_view own_class;
  std::span<const JNINativeMethod> methods;
  bool done = false;
};

constinit shim::Mutex binding;
constinit table::Cell<JNIEnv*> binding_thread;
constinit Binding pending;

bool register_with(JNIEnv* jni, jclass type, std::span<const JNINativeMethod> methods) {
  const jint status = jni->RegisterNatives(type, methods.data(), static_cast<jint>(methods.size()));
  return !threw(jni) && status == JNI_OK;
}

void register_pending(JNIEnv* jni, jclass /*registrar*/) {
  if (binding_thread.get() != jni) return;
  jclass type = jni->FindClass(OwnClass(pending.own_class));
  pending.done = !threw(jni) && register_with(jni, type, pending.methods);
}

}  // namespace

// By way of Registrar.java, which says why.
bool bind_natives(JNIEnv* jni, std::string_view own_class, std::span<const JNINativeMethod> methods) {
  const LocalFrame frame(jni);
  const StaticMethod registrar(jni, "leasewatch/Registrar", "register", "()V");
  if (!registrar ||
      !register_with(jni, registrar.type, std::array{native("registerPending", "()V", register_pending)})) {
    return false;
  }
  const std::lock_guard lock(binding);
  pending = {.own_class = own_class, .methods = methods};
  binding_thread.set(jni);
  jni->CallStaticVoidMethod(registrar.type, registrar.id);
  binding_thread.set(nullptr);
  return !threw(jni) && pending.done;
}

}  // namespace leasewatch::jvm
