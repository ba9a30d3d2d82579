#include "shim/jvm/agent.h"

#include <algorithm>
#include <span>

#include "shim/jvm/adoption.h"
#include "shim/jvm/bridge.h"
#include "shim/jvm/class_names.h"
#include "shim/jvm/jni_util.h"
#include "shim/jvm/service_name.h"
#include "shim/recorder/process.h"

namespace leasewatch::jvm {
namespace {

// An overflow while weaving could fail a JDK class's initialiser for good. The JVM keeps about 100 KiB of this.
constexpr size_t kStackForWeaving = size_t{144} << 10;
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

template <size_t N>
const WovenClass* find_class(const std::array<WovenClass, N>& classes, std::string_view name) {
  const auto* found =
      std::find_if(classes.begin(), classes.end(), [&](auto& one) { return name.ends_with(one.suffix); });
  return found != classes.end() ? found : nullptr;
}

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
  std::array<char, table::kMaxTextLength> root{};
  const size_t length = std::min(name.size() - suffix.size() + 1, root.size());
  std::replace_copy(name.begin(), name.begin() + length, root.begin(), '/', '.');
  recorder.catalog.add_library({root.data(), length});
}

enum class Weaving : uint8_t { done, other_shape, later };

Weaving weave_into(JNIEnv* jni, jvmtiEnv* jvmti, size_t recipe, std::span<const unsigned char> original,
                   jint* new_length, unsigned char** new_data) {
  const auto length = static_cast<jsize>(original.size());
  jbyteArray bytes = jni->NewByteArray(length);
  if (threw(jni)) return Weaving::later;
  jni->SetByteArrayRegion(bytes, 0, length, reinterpret_cast<const jbyte*>(original.data()));
  jbyteArray woven = threw(jni) ? nullptr : weave(jni, recipe, bytes);
  if (threw(jni)) return Weaving::later;
  if (woven == nullptr) return Weaving::other_shape;

  const jsize woven_length = jni->GetArrayLength(woven);
  if (jvmti->Allocate(woven_length, new_data) != JVMTI_ERROR_NONE) return Weaving::later;
  jni->GetByteArrayRegion(woven, 0, woven_length, reinterpret_cast<jbyte*>(*new_data));
  threw(jni);
  *new_length = woven_length;
  return Weaving::done;
}

void list_if_uncovered(jvmtiEnv* jvmti, std::string_view name) {
  const WovenClass* uncovered = find_class(kUncoveredClasses, name);
  shim::Recorder* recorder = uncovered != nullptr ? recorder_for(jvmti) : nullptr;
  if (recorder != nullptr) recorder->catalog.add_unseen(uncovered->client, "leasewatch has no adapter for this pool");
}

// This runs again for every class that the bridge itself loads, so names come first and locks later.
void JNICALL on_class_file(jvmtiEnv* jvmti, JNIEnv* jni, jclass /*redefined*/, jobject /*loader*/,
                           const char* class_name, jobject /*domain*/, jint length, const unsigned char* data,
                           jint* new_length, unsigned char** new_data) {
  if (class_name == nullptr) return;
  const std::string_view name = class_name;
  list_if_uncovered(jvmti, name);
  const WovenClass* target = find_class(kWovenClasses, name);
  if (target == nullptr && agent.lacked_recorder.get() == 0) return;

  // With no table there is no ticker either, so the next class to load is the chance to try again.
  shim::Recorder* recorder = recorder_for(jvmti);
  if (agent.lacked_recorder.exchange(recorder == nullptr) != 0 && recorder != nullptr) agent.ticks_to_retry.set(2);
  if (recorder == nullptr) return;
  recorder->add_examiner(examine);
  if (target == nullptr) return;
  const LocalFrame frame(jni);
  const BridgeState bridge = stack_left() < kStackForWeaving ? BridgeState::absent : load_bridge(jni, jvmti, *recorder);
  Weaving result = Weaving::later;
  if (bridge == BridgeState::foreign) return;
  if (bridge == BridgeState::ready) {
    result = weave_into(jni, jvmti, target->recipe, {data, static_cast<size_t>(length)}, new_length, new_data);
  }

  if (result == Weaving::later && agent.retries.get() < kMostRetries) {
    agent.ticks_to_retry.set(2);
  } else if (!target->client.empty() && result == Weaving::done) {
    add_package_root(*recorder, name, target->suffix);
  } else if (!target->client.empty()) {
    recorder->catalog.add_unseen(target->client, result == Weaving::other_shape
                                                     ? "its pool class has a shape that leasewatch does not know"
                                                     : "its pool class could not be instrumented");
  }
}

const WovenClass* examine_loaded(jvmtiEnv* jvmti, jclass loaded) {
  Allocated<char> signature(jvmti);
  jvmti->GetClassSignature(loaded, signature.out(), nullptr);
  if (!signature.text().starts_with('L')) return nullptr;
  const std::string_view name{signature.get() + 1, signature.text().size() - 2};
  list_if_uncovered(jvmti, name);
  return find_class(kWovenClasses, name);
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
      if (examine_loaded(jvmti, loaded) != nullptr)
        classes.get()[targets++] = static_cast<jclass>(jni->NewGlobalRef(loaded));
    }
  }
  for (jclass loaded : std::span(classes.get(), targets)) {
    const WovenClass* target = examine_loaded(jvmti, loaded);
    const bool refused = target != nullptr && jvmti->RetransformClasses(1, &loaded) != JVMTI_ERROR_NONE;
    jni->DeleteGlobalRef(loaded);
    shim::Recorder* recorder = refused && !target->client.empty() ? recorder_for(jvmti) : nullptr;
    if (recorder != nullptr) {
      recorder->catalog.add_unseen(target->client,
                                   "its pool class had loaded already, and the JVM refused to change it");
    }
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
