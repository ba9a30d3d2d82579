#include "shim/jvm/holder_natives.h"

#include <leasewatch_pool_HolderLooks.h>

#include <span>

#include "shim/jvm/own_classes.h"
#include "shim/native/socket_state.h"

namespace leasewatch::jvm {
namespace {

using shim::LeaseId;

static_assert(Doing{leasewatch_pool_HolderLooks_RUNNING} == Doing::running &&
              Doing{leasewatch_pool_HolderLooks_OWN_CONNECTION} == Doing::own_connection &&
              Doing{leasewatch_pool_HolderLooks_NETWORK} == Doing::network &&
              Doing{leasewatch_pool_HolderLooks_LOCK} == Doing::lock &&
              Doing{leasewatch_pool_HolderLooks_SLEEP} == Doing::sleep &&
              Doing{leasewatch_pool_HolderLooks_GONE} == Doing::gone);

shim::Recorder* recorder;
jvmtiEnv* tool;

void record(JNIEnv* /*jni*/, jclass /*looks*/, LeaseId id, table::StackId stack, jint doing, uint64_t thread, jint fd,
            uint64_t cookie, jlong spent_ns) {
  const native::SocketState socket = native::socket_state(fd, cookie);
  recorder->holders.record(id,
                           {.stack = stack,
                            .doing = static_cast<Doing>(doing),
                            .thread = thread,
                            .socket_seen = cookie != 0,
                            .unread = socket.readable},
                           spent_ns);
}

bool holds_reference(jclass type, jfieldID field) {
  constexpr jint kStatic = 0x8;
  Allocated<char> signature(tool);
  jint modifiers = kStatic;
  tool->GetFieldName(type, field, nullptr, signature.out(), nullptr);
  tool->GetFieldModifiers(type, field, &modifiers);
  return (modifiers & kStatic) == 0 && (signature.text().starts_with('L') || signature.text().starts_with('['));
}

jlongArray reference_fields(JNIEnv* jni, jclass /*walk*/, jclass type) {
  static_assert(sizeof(jfieldID) == sizeof(jlong));  // NOLINT(bugprone-sizeof-expression)
  jint count = 0;
  Allocated<jfieldID> fields(tool);
  tool->GetClassFields(type, &count, fields.out());
  jsize kept = 0;
  for (jfieldID field : std::span(fields.get(), static_cast<size_t>(count))) {
    if (holds_reference(type, field)) fields.get()[kept++] = field;
  }
  jlongArray ids = jni->NewLongArray(kept);
  if (ids != nullptr && kept != 0) jni->SetLongArrayRegion(ids, 0, kept, reinterpret_cast<const jlong*>(fields.get()));
  return ids;
}

}  // namespace

bool register_holder_natives(JNIEnv* jni, jvmtiEnv* jvmti, shim::Recorder& process_recorder) {
  recorder = &process_recorder;
  tool = jvmti;
  using Env = JNIEnv*;
  return bind_natives(
             jni, "pool$HolderLooks",
             {native("wantsLook", "(JZ)Z",
                     [](Env, jclass, LeaseId id, bool last) { return recorder->holders.wants_look(id, last); }),
              native("hasRoom", "()Z", [](Env, jclass) { return recorder->stacks.has_room_for_looks(); }),
              native("record", "(JIIJIJJ)V", record),
              native("bytesMoved", "(IJ)J",
                     [](Env, jclass, jint fd, uint64_t cookie) {
                       return native::socket_state(fd, cookie).bytes_moved;
                     })}) &&
         bind_natives(jni, "pool$ObjectWalk",
                      {native("referenceFields", "(Ljava/lang/Class;)[J", reference_fields),
                       native("valueOf", "(Ljava/lang/Object;J)Ljava/lang/Object;",
                              [](Env env, jclass, jobject owner, jfieldID field) {
                                return env->GetObjectField(owner, field);
                              })});
}

}  // namespace leasewatch::jvm
