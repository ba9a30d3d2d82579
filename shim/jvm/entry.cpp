// The ways into a JVM: LD_PRELOAD, -agentpath and attach.

#include <dlfcn.h>

#include <algorithm>
#include <span>

#include "shim/jvm/agent.h"
#include "shim/jvm/jni_util.h"
#include "shim/jvm/requests.h"
#include "shim/recorder/process.h"

namespace leasewatch::jvm {
namespace {

// A JVM that writes a class archive would leave woven classes out of it, and say so.
constexpr std::array<std::string_view, 8> kArchivingFlags{
    "-Xshare:dump",       "-XX:ArchiveClassesAtExit=", "-XX:+AutoCreateSharedArchive", "-XX:DumpLoadedClassList=",
    "-XX:AOTMode=record", "-XX:AOTMode=create",        "-XX:AOTCacheOutput=",          "-XX:+DumpSharedSpaces"};

// The JVM's own list has the flags from argument files and the environment too. JDK 8 has neither list nor need.
bool has_flag(JNIEnv* jni, std::span<const std::string_view> starts) {
  const LocalFrame frame(jni);
  const StaticMethod list(jni, "jdk/internal/misc/VM", "getRuntimeArguments", "()[Ljava/lang/String;");
  auto* flags = list ? static_cast<jobjectArray>(jni->CallStaticObjectMethod(list.type, list.id)) : nullptr;
  if (threw(jni) || flags == nullptr) return false;
  for (jsize i = 0, count = jni->GetArrayLength(flags); i < count; ++i) {
    auto* flag = static_cast<jstring>(jni->GetObjectArrayElement(flags, i));
    if (threw(jni)) return false;
    constexpr jsize kLongestFlag = 32;
    std::array<char, kLongestFlag * 3 + 1> start{};
    jni->GetStringUTFRegion(flag, 0, std::min(jni->GetStringLength(flag), kLongestFlag), start.data());
    threw(jni);
    jni->DeleteLocalRef(flag);
    const std::string_view text = start.data();
    if (std::any_of(starts.begin(), starts.end(), [&](auto one) { return text.starts_with(one); })) {
      return true;
    }
  }
  return false;
}

void heed_checkpoints(JNIEnv* jni) {
  constexpr std::array<std::string_view, 1> kFlags{"-XX:CRaCCheckpointTo"};
  if (has_flag(jni, kFlags)) shim::expect_checkpoint();
}

// False while the JVM is too young to take an agent.
bool enter_running_jvm(JNIEnv* jni) {
  if (shim::disabled()) return true;
  heed_checkpoints(jni);
  if (has_flag(jni, kArchivingFlags)) {
    if (shim::Recorder* recorder = shim::start_recorder(); recorder != nullptr) {
      recorder->catalog.add_unseen("jvm", "leasewatch stays out of a JVM that is set to write a class archive");
    }
    return true;
  }
  return start_agent(jni);
}

// Asking the JVM's own library works however it was loaded, and passes over any second copy of the shim.
template <class Function>
Function real_function(JNIEnv* jni, table::Cell<Function>& known, const char* name) {
  if (known.get() != nullptr) return known.get();
  Dl_info jvm{};
  dladdr(reinterpret_cast<void*>(jni->functions->GetVersion), &jvm);
  void* library = dlopen(jvm.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  void* real = library != nullptr ? dlsym(library, name) : nullptr;
  known.set(reinterpret_cast<Function>(real != nullptr ? real : dlsym(RTLD_NEXT, name)));
  return known.get();
}

constinit table::Cell<jclass (*)(JNIEnv*, jobject, jstring)> find_loaded_class;
constinit table::Cell<jclass (*)(JNIEnv*, const char*)> find_boot_class;
constinit table::Cell<bool> entered;

void enter_once(JNIEnv* jni) {
  if (!entered.get() && !entered.exchange(true)) entered.set(enter_running_jvm(jni));
}

}  // namespace
}  // namespace leasewatch::jvm

using namespace leasewatch::jvm;

// libjava calls this before any class loader loads its first class, whatever started the JVM. Entering here, and not
// by adding -agentpath, leaves the JVM's arguments and environment as they were.
extern "C" JNIEXPORT jclass JVM_FindLoadedClass(JNIEnv* jni, jobject loader, jstring name) {
  enter_once(jni);
  return real_function(jni, find_loaded_class, "JVM_FindLoadedClass")(jni, loader, name);
}

// With an AOT cache (JEP 483) no loader may ever be asked for a class. The launcher's first act is to ask for this one.
extern "C" JNIEXPORT jclass JVM_FindClassFromBootLoader(JNIEnv* jni, const char* name) {
  if (name != nullptr && std::string_view(name) == "sun/launcher/LauncherHelper") enter_once(jni);
  return real_function(jni, find_boot_class, "JVM_FindClassFromBootLoader")(jni, name);
}

extern "C" JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* /*options*/, void* /*reserved*/) {
  jvmtiEnv* jvmti = leasewatch::shim::disabled() || entered.exchange(true) ? nullptr : new_tool_interface(vm);
  if (jvmti == nullptr) return JNI_OK;
  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = [](jvmtiEnv* started, JNIEnv* jni, jthread) {
    heed_checkpoints(jni);
    start_agent(jni, started);
  };
  jvmti->SetEventCallbacks(&callbacks, sizeof callbacks);
  jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, nullptr);
  return JNI_OK;
}

extern "C" JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void* /*reserved*/) {
  if (leasewatch::shim::disabled()) return JNI_ERR;
  entered.set(true);
  JNIEnv* jni = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_8) != JNI_OK) return JNI_OK;
  heed_checkpoints(jni);
  answer_request(jni, options);
  return JNI_OK;
}
