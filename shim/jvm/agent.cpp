#include "shim/jvm/agent.h"

#include <algorithm>
#include <span>

#include "shim/jvm/adoption.h"
#include "shim/jvm/bridge.h"
#include "shim/jvm/jni_util.h"
#include "shim/jvm/registry.h"
#include "shim/jvm/service_name.h"
#include "shim/recorder/process.h"

namespace leasewatch::jvm {
namespace {

// An overflow while weaving could fail a JDK class's initialiser for good. The JVM keeps about 100 KiB of this.
constexpr size_t kStackForWeaving = size_t{144} << 10;
constexpr jint kReferencesForWeaving = 128;
constexpr int kMostRetries = 5;

struct Agent {
  JavaVM* vm = nullptr;
  jobject system_group = nullptr;
  table::Cell<jvmtiEnv*> jvmti;
  table::Cell<bool> ended;
  table::Cell<int> ticks_to_retry;  // above 0 when a class was left unwoven for now
  table::Cell<int> retries;
  table::Switch lacked_recorder;  // a class was left unwoven because there was no table
};
constinit Agent agent;

size_t stack_left() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<uintptr_t>(&size) - reinterpret_cast<uintptr_t>(lowest);
}

void examine(shim::Recorder& recorder, bool last);

shim::Recorder* recorder_for(jvmtiEnv* jvmti) {
  Allocated<char> command(jvmti);
  Allocated<char> class_path(jvmti);
  jvmti->GetSystemProperty("sun.java.command", command.out());
  jvmti->GetSystemProperty("java.class.path", class_path.out());
  return shim::start_recorder(service_name(command.text(), class_path.text()));
}

// Frames under the package that a client was relocated to are no more a site than the client's own.
void add_package_root(shim::Recorder& recorder, std::string_view name, std::string_view suffix) {
  if (name.size() == suffix.size()) return;
  std::array<char, table::kMaxTextLength> root{};
  const size_t length = std::min(name.size() - suffix.size() + suffix.find('/') + 1, root.size());
  std::replace_copy(name.begin(), name.begin() + length, root.begin(), '/', '.');
  recorder.descriptions.add_library({root.data(), length});
}

enum class Weaving : uint8_t { done, other_shape, later };

// Each recipe edits what the one before has made.
class ClassFile {
 public:
  ClassFile(JNIEnv* jni, std::span<const unsigned char> original) : jni_(jni), original_(original) {}

  Weaving apply(const Target& target) {
    if (load_adapter(jni_, target.adapter) != BridgeState::ready) return Weaving::later;
    jbyteArray before = woven_ != nullptr ? woven_ : copy_original();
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
  jbyteArray copy_original() {
    const auto length = static_cast<jsize>(original_.size());
    jbyteArray bytes = jni_->NewByteArray(length);
    if (threw(jni_)) return nullptr;
    jni_->SetByteArrayRegion(bytes, 0, length, reinterpret_cast<const jbyte*>(original_.data()));
    return threw(jni_) ? nullptr : bytes;
  }

  JNIEnv* jni_;
  std::span<const unsigned char> original_;
  jbyteArray woven_ = nullptr;
};

bool hooks(const Target& target, std::string_view name) {
  return target.adapter != kNoAdapter && name.ends_with(target.suffix);
}

// Whether some adapter hooks this class. A pool that none covers is listed.
bool notice_class(jvmtiEnv* jvmti, std::string_view name) {
  bool hooked = false;
  for (const Target& target : targets_named_like(name)) {
    if (!name.ends_with(target.suffix)) continue;
    hooked |= target.adapter != kNoAdapter;
    shim::Recorder* recorder = target.adapter == kNoAdapter ? recorder_for(jvmti) : nullptr;
    if (recorder != nullptr) recorder->catalog.add_unseen(target.client, "leasewatch has no adapter for this pool");
  }
  return hooked;
}

void record_weaving(shim::Recorder& recorder, std::string_view name, const Target& target, Weaving result) {
  if (result == Weaving::later && agent.retries.get() < kMostRetries) {
    agent.ticks_to_retry.set(2);
  } else if (!target.client.empty() && result == Weaving::done) {
    add_package_root(recorder, name, target.suffix);
  } else if (!target.client.empty()) {
    recorder.catalog.add_unseen(target.client, result == Weaving::other_shape
                                                   ? "its pool class has a shape that leasewatch does not know"
                                                   : "its pool class could not be instrumented");
  }
}

// This runs again for every class that the bridge itself loads, so names come first and locks later.
void JNICALL on_class_file(jvmtiEnv* jvmti, JNIEnv* jni, jclass /*redefined*/, jobject /*loader*/,
                           const char* class_name, jobject /*domain*/, jint length, const unsigned char* data,
                           jint* new_length, unsigned char** new_data) {
  if (class_name == nullptr) return;
  const std::string_view name = class_name;
  const bool hooked = notice_class(jvmti, name);
  if (!hooked && agent.lacked_recorder.get() == 0) return;

  // With no table there is no ticker either, so the next class to load is the chance to try again.
  shim::Recorder* recorder = recorder_for(jvmti);
  if (agent.lacked_recorder.exchange(recorder == nullptr) != 0 && recorder != nullptr) agent.ticks_to_retry.set(2);
  if (recorder == nullptr) return;
  recorder->add_examiner(examine);
  if (!hooked) return;
  const LocalFrame frame(jni, kReferencesForWeaving);
  const BridgeState bridge = stack_left() < kStackForWeaving ? BridgeState::absent : load_bridge(jni, jvmti, *recorder);
  if (bridge == BridgeState::foreign) return;
  ClassFile file(jni, {data, static_cast<size_t>(length)});
  for (const Target& target : targets_named_like(name)) {
    if (!hooks(target, name)) continue;
    record_weaving(*recorder, name, target, bridge == BridgeState::ready ? file.apply(target) : Weaving::later);
  }
  if (!file.hand_over(jvmti, new_length, new_data)) agent.ticks_to_retry.set(2);
}

void weave_loaded_class(jvmtiEnv* jvmti, jclass loaded) {
  shim::Recorder* recorder = jvmti->RetransformClasses(1, &loaded) != JVMTI_ERROR_NONE ? recorder_for(jvmti) : nullptr;
  if (recorder == nullptr) return;
  const ClassName name(jvmti, loaded);
  for (const Target& target : targets_named_like(name)) {
    if (!hooks(target, name) || target.client.empty()) continue;
    recorder->catalog.add_unseen(target.client, "its pool class had loaded already, and the JVM refused to change it");
  }
}

void weave_loaded_classes(JNIEnv* jni, jvmtiEnv* jvmti) {
  Allocated<jclass> classes(jvmti);
  size_t targets = 0;
  {
    // -Xcheck:jni would count all these references against the callback that a retransformation makes.
    const LocalFrame frame(jni, kMostLocalReferences);
    jint count = 0;
    jvmti->GetLoadedClasses(&count, classes.out());
    for (jclass loaded : std::span(classes.get(), static_cast<size_t>(count))) {
      if (notice_class(jvmti, ClassName(jvmti, loaded)))
        classes.get()[targets++] = static_cast<jclass>(jni->NewGlobalRef(loaded));
    }
  }
  for (jclass loaded : std::span(classes.get(), targets)) {
    weave_loaded_class(jvmti, loaded);
    jni->DeleteGlobalRef(loaded);
  }
}

// The ticker joins the JVM's own thread group, where tools that look for stray threads do not look.
JNIEnv* attach_this_thread() {
  JNIEnv* jni = nullptr;
  if (agent.vm->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_8) == JNI_OK) return jni;
  JavaVMAttachArgs arguments{JNI_VERSION_1_8, const_cast<char*>("leasewatch"), agent.system_group};
  return agent.vm->AttachCurrentThreadAsDaemon(reinterpret_cast<void**>(&jni), &arguments) == JNI_OK ? jni : nullptr;
}

void examine(shim::Recorder& recorder, bool last) {
  JNIEnv* jni = agent.ended.get() ? nullptr : attach_this_thread();
  if (jni == nullptr) return;
  if (agent.ticks_to_retry.get() > 0 && agent.ticks_to_retry.subtract(1) == 0) {
    agent.retries.add(1);
    weave_loaded_classes(jni, agent.jvmti.get());
  }
  reconcile_adopted(jni);
  examine_pools(jni, recorder, last);
}

void JNICALL on_death(jvmtiEnv* /*jvmti*/, JNIEnv* /*jni*/) { agent.ended.set(true); }

jobject system_thread_group(JNIEnv* jni, jvmtiEnv* jvmti) {
  const LocalFrame frame(jni);
  jint count = 0;
  Allocated<jthreadGroup> groups(jvmti);
  jvmti->GetTopThreadGroups(&count, groups.out());
  return count > 0 ? jni->NewGlobalRef(*groups.get()) : nullptr;
}

}  // namespace

void start_agent(JNIEnv* jni, jvmtiEnv* jvmti) {
  jvmtiEnv* none = nullptr;
  if (!agent.jvmti.replace(none, jvmti)) return;
  jni->GetJavaVM(&agent.vm);
  agent.system_group = system_thread_group(jni, jvmti);

  jvmtiCapabilities capabilities{};
  capabilities.can_retransform_classes = 1;
  jvmti->AddCapabilities(&capabilities);
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassFileLoadHook = on_class_file;
  callbacks.VMDeath = on_death;
  jvmti->SetEventCallbacks(&callbacks, sizeof callbacks);
  jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, nullptr);
  jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, nullptr);
  weave_loaded_classes(jni, jvmti);
}

}  // namespace leasewatch::jvm
