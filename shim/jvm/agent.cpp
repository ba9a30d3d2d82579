#include "shim/jvm/agent.h"

#include <algorithm>
#include <span>

#include "shim/jvm/adoption.h"
#include "shim/jvm/bridge.h"
#include "shim/jvm/class_file.h"
#include "shim/jvm/jni_util.h"
#include "shim/jvm/other_agents.h"
#include "shim/jvm/protocol.h"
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
  table::Cell<bool> watching;
  table::Cell<bool> ended;
  shim::Recorder* looked_with = nullptr;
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

bool hooks(const Target& target, std::string_view name) {
  return target.adapter != kNoAdapter && name.ends_with(target.suffix);
}

// Whether some adapter hooks this class. A pool that none covers is listed.
bool notice_class(JNIEnv* jni, jvmtiEnv* jvmti, std::string_view name, jobject loader) {
  bool hooked = false;
  for (const Target& target : targets_named_like(name)) {
    if (!name.ends_with(target.suffix) || belongs_to_other_agent(jni, jvmti, name, loader)) continue;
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
void JNICALL on_class_file(jvmtiEnv* jvmti, JNIEnv* jni, jclass /*redefined*/, jobject loader, const char* class_name,
                           jobject /*domain*/, jint length, const unsigned char* data, jint* new_length,
                           unsigned char** new_data) {
  if (class_name == nullptr) return;
  const std::string_view name = class_name;
  const bool hooked = notice_class(jni, jvmti, name, loader);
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

void weave_loaded_class(JNIEnv* /*jni*/, jvmtiEnv* jvmti, jclass loaded) {
  shim::Recorder* recorder = jvmti->RetransformClasses(1, &loaded) != JVMTI_ERROR_NONE ? recorder_for(jvmti) : nullptr;
  if (recorder == nullptr) return;
  const ClassName name(jvmti, loaded);
  for (const Target& target : targets_named_like(name)) {
    if (!hooks(target, name) || target.client.empty()) continue;
    recorder->catalog.add_unseen(target.client, "its pool class had loaded already, and the JVM refused to change it");
  }
}

void load_adapters_of(JNIEnv* jni, jvmtiEnv* jvmti, jclass loaded) {
  const LocalFrame frame(jni, kReferencesForWeaving);
  const ClassName name(jvmti, loaded);
  for (const Target& target : targets_named_like(name)) {
    if (!hooks(target, name) || target.client.empty()) continue;
    if (load_adapter(jni, target.adapter) == BridgeState::ready)
      add_package_root(*agent.looked_with, name, target.suffix);
  }
}

void for_each_hooked_class(JNIEnv* jni, jvmtiEnv* jvmti, void (*act)(JNIEnv*, jvmtiEnv*, jclass)) {
  Allocated<jclass> classes(jvmti);
  size_t targets = 0;
  {
    // -Xcheck:jni would count all these references against the callback that a retransformation makes.
    const LocalFrame frame(jni, kMostLocalReferences);
    jint count = 0;
    jvmti->GetLoadedClasses(&count, classes.out());
    for (jclass loaded : std::span(classes.get(), static_cast<size_t>(count))) {
      const ClassName name(jvmti, loaded);
      jobject loader = nullptr;
      if (targets_named_like(name).empty() || jvmti->GetClassLoader(loaded, &loader) != JVMTI_ERROR_NONE) continue;
      if (notice_class(jni, jvmti, name, loader))
        classes.get()[targets++] = static_cast<jclass>(jni->NewGlobalRef(loaded));
    }
  }
  for (jclass loaded : std::span(classes.get(), targets)) {
    act(jni, jvmti, loaded);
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
    for_each_hooked_class(jni, agent.jvmti.get(), weave_loaded_class);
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

// The agent's one tool interface. Null while the JVM is too young.
jvmtiEnv* join(JNIEnv* jni, jvmtiEnv* offered) {
  if (agent.jvmti.get() != nullptr) return agent.jvmti.get();
  jvmtiEnv* jvmti = offered != nullptr ? offered : new_tool_interface(jni);
  if (jvmti == nullptr) return nullptr;
  jni->GetJavaVM(&agent.vm);
  agent.system_group = system_thread_group(jni, jvmti);
  agent.jvmti.set(jvmti);
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassFileLoadHook = on_class_file;
  callbacks.VMDeath = on_death;
  jvmti->SetEventCallbacks(&callbacks, sizeof callbacks);
  jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, nullptr);
  return jvmti;
}

}  // namespace

bool start_agent(JNIEnv* jni, jvmtiEnv* jvmti) {
  jvmti = join(jni, jvmti);
  if (jvmti == nullptr || agent.watching.exchange(true)) return jvmti != nullptr;

  if (agent.looked_with != nullptr) agent.looked_with->catalog.remove_unseen(kAfterTheLook);
  jvmtiCapabilities capabilities{};
  capabilities.can_retransform_classes = 1;
  jvmti->AddCapabilities(&capabilities);
  jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, nullptr);
  for_each_hooked_class(jni, jvmti, weave_loaded_class);
  return true;
}

bool is_watching() { return agent.watching.get(); }

bool prepare_look(JNIEnv* jni) {
  jvmtiEnv* jvmti = join(jni, nullptr);
  shim::Recorder* recorder = jvmti != nullptr ? recorder_for(jvmti) : nullptr;
  if (recorder == nullptr) return false;
  agent.looked_with = recorder;
  recorder->catalog.add_unseen(kAfterTheLook, "`attach --once` leaves no hooks; `attach` watches from then on");
  if (load_bridge(jni, jvmti, *recorder) != BridgeState::ready) return false;
  recorder->add_examiner(examine);
  for_each_hooked_class(jni, jvmti, load_adapters_of);
  return true;
}

}  // namespace leasewatch::jvm
