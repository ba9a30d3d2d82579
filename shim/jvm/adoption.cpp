#include "shim/jvm/adoption.h"

#include "shim/jvm/jni_util.h"
#include "shim/recorder/process.h"

namespace leasewatch::jvm {
namespace {

constexpr jlong kWantedClass = 1;
constexpr jlong kFound = 2;

jvmtiEnv* tagger;
StaticMethod reconcile;
constinit table::Cell<bool> adopted;

template <class Object>
jobjectArray to_array(JNIEnv* jni, const char* element_class, const Allocated<Object>& objects, jint count) {
  jclass type = jni->FindClass(element_class);
  jobjectArray array = threw(jni) ? nullptr : jni->NewObjectArray(count, type, nullptr);
  if (threw(jni) || array == nullptr) return nullptr;
  for (jint i = 0; i < count; ++i) {
    jni->SetObjectArrayElement(array, i, objects.get()[i]);
    threw(jni);
  }
  return array;
}

jobjectArray instances_of(JNIEnv* jni, jclass /*adoption*/, jobjectArray types) {
  jni->EnsureLocalCapacity(kMostLocalReferences);
  threw(jni);
  for (jsize i = 0, count = jni->GetArrayLength(types); i < count; ++i) {
    jobject type = jni->GetObjectArrayElement(types, i);
    if (!threw(jni)) tagger->SetTag(type, kWantedClass);
  }
  jvmtiHeapCallbacks callbacks{};
  callbacks.heap_iteration_callback = [](jlong, jlong, jlong* tag, jint, void*) -> jint {
    *tag = kFound;
    return 0;
  };
  tagger->IterateThroughHeap(JVMTI_HEAP_FILTER_CLASS_UNTAGGED, nullptr, &callbacks, nullptr);

  jint count = 0;
  Allocated<jobject> found(tagger);
  tagger->GetObjectsWithTags(1, &kFound, &count, found.out(), nullptr);
  return to_array(jni, "java/lang/Object", found, count);
}

shim::LeaseId start_wait(JNIEnv* /*jni*/, jclass /*adoption*/, table::RouteId route) {
  shim::Leases& leases = shim::start_recorder()->leases;
  const shim::LeaseId id = leases.wait(route, kTimeoutUnknown, 0);
  leases.flag(id, table::LeaseState::kAdopted);
  return id;
}

void adopt(JNIEnv* jni) {
  const LocalFrame frame(jni, kMostLocalReferences);
  // The bridge is there only if a pool class is.
  const StaticMethod start(jni, "leasewatch/pool/Adoption", "adopt", "([Ljava/lang/Class;)V");
  reconcile = {jni, "leasewatch/pool/Adoption", "reconcile", "()V"};
  if (!start || !reconcile) return;
  const std::array natives{native("instancesOf", "([Ljava/lang/Class;)[Ljava/lang/Object;", instances_of),
                           native("startWait", "(I)J", start_wait)};
  jni->RegisterNatives(reconcile.type, natives.data(), natives.size());
  if (threw(jni)) return;
  reconcile.type = static_cast<jclass>(jni->NewGlobalRef(reconcile.type));
  adopted.publish(reconcile.type != nullptr);

  jint count = 0;
  Allocated<jclass> loaded(tagger);
  tagger->GetLoadedClasses(&count, loaded.out());
  jni->CallStaticVoidMethod(start.type, start.id, to_array(jni, "java/lang/Class", loaded, count));
  if (threw(jni)) shim::start_recorder()->count_dropped(Dropped::hook_faults);
}

}  // namespace

void adopt_existing_pools(JNIEnv* jni, jvmtiEnv* walker) {
  if (walker == nullptr) return;
  tagger = walker;
  jvmtiCapabilities capabilities{};
  capabilities.can_tag_objects = 1;
  if (walker->AddCapabilities(&capabilities) == JVMTI_ERROR_NONE) adopt(jni);
  walker->DisposeEnvironment();
}

void reconcile_adopted(JNIEnv* jni) {
  if (!adopted.acquire()) return;
  jni->CallStaticVoidMethod(reconcile.type, reconcile.id);
  if (threw(jni)) shim::start_recorder()->count_dropped(Dropped::hook_faults);
}

}  // namespace leasewatch::jvm
