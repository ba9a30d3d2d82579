#include "shim/jvm/adoption.h"

#include "shim/jvm/own_classes.h"
#include "shim/recorder/process.h"

namespace leasewatch::jvm {
namespace {

constexpr jlong kWantedClass = 1;
constexpr jlong kFound = 2;
constexpr jlong kOnSeveralStacks = 3;
constexpr jlong kOnStackOf = 4;  // plus the thread's id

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

jobjectArray tagged(JNIEnv* jni, jlong tag) {
  jni->EnsureLocalCapacity(kMostLocalReferences);
  threw(jni);
  jint count = 0;
  Allocated<jobject> found(tagger);
  tagger->GetObjectsWithTags(1, &tag, &count, found.out(), nullptr);
  return to_array(jni, "java/lang/Object", found, count);
}

jobjectArray instances_of(JNIEnv* jni, jclass /*search*/, jobjectArray types) {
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
  return tagged(jni, kFound);
}

// Only the roots are visited, and nothing is followed from them.
void mark_stack_roots(JNIEnv* /*jni*/, jclass /*search*/) {
  jvmtiHeapCallbacks callbacks{};
  callbacks.heap_reference_callback = [](jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info, jlong, jlong,
                                         jlong, jlong* tag, jlong*, jint, void*) -> jint {
    if (kind != JVMTI_HEAP_REFERENCE_STACK_LOCAL || *tag == kWantedClass) return 0;
    const jlong own = kOnStackOf + info->stack_local.thread_id;
    *tag = *tag < kOnSeveralStacks || *tag == own ? own : kOnSeveralStacks;
    return 0;
  };
  tagger->FollowReferences(0, nullptr, nullptr, &callbacks, nullptr);
}

shim::LeaseId start_wait(JNIEnv* /*jni*/, jclass /*adoption*/, table::RouteId route) {
  shim::Leases& leases = shim::start_recorder()->leases;
  const shim::LeaseId id = leases.wait(route, kTimeoutUnknown, 0);
  leases.flag(id, table::LeaseState::kAdopted);
  return id;
}

bool bind_adoption(JNIEnv* jni) {
  return bind_natives(jni, "pool$HeapSearch",
                      {native("instancesOf", "([Ljava/lang/Class;)[Ljava/lang/Object;", instances_of)}) &&
         bind_natives(jni, "pool$HolderSearch",
                      {native("markStackRoots", "()V", mark_stack_roots),
                       native("stackRootsOf", "(J)[Ljava/lang/Object;",
                              [](JNIEnv* env, jclass, jlong thread) { return tagged(env, kOnStackOf + thread); })}) &&
         bind_natives(jni, "pool$Adoption", {native("startWait", "(I)J", start_wait)}) &&
         reconcile.keep(jni, {jni, OwnClass("pool$Adoption"), "reconcile", "()V"});
}

void adopt(JNIEnv* jni, bool hooked) {
  const LocalFrame frame(jni, kMostLocalReferences);
  // The bridge is there only if a pool class is.
  const StaticMethod start(jni, OwnClass("pool$Adoption"), "adopt", "([Ljava/lang/Class;Z)V");
  if (!start || (!adopted.get() && !bind_adoption(jni))) return;
  adopted.publish(true);

  jint count = 0;
  Allocated<jclass> loaded(tagger);
  tagger->GetLoadedClasses(&count, loaded.out());
  jni->CallStaticVoidMethod(start.type, start.id, to_array(jni, "java/lang/Class", loaded, count), hooked);
  if (threw(jni)) shim::start_recorder()->count_dropped(Dropped::hook_faults);
}

}  // namespace

void adopt_existing_pools(JNIEnv* jni, jvmtiEnv* walker, bool hooked) {
  if (walker == nullptr) return;
  tagger = walker;
  jvmtiCapabilities capabilities{};
  capabilities.can_tag_objects = 1;
  if (walker->AddCapabilities(&capabilities) == JVMTI_ERROR_NONE) adopt(jni, hooked);
  walker->DisposeEnvironment();
}

void end_look(JNIEnv* jni) {
  if (!adopted.acquire()) return;
  const StaticMethod end(jni, OwnClass("pool$Adoption"), "endLook", "()V");
  if (end) jni->CallStaticVoidMethod(end.type, end.id);
  threw(jni);
}

void reconcile_adopted(JNIEnv* jni) {
  if (!adopted.acquire()) return;
  jni->CallStaticVoidMethod(reconcile.type, reconcile.id);
  if (threw(jni)) shim::start_recorder()->count_dropped(Dropped::hook_faults);
}

}  // namespace leasewatch::jvm
