#include "shim/jvm/natives.h"

#include <sys/socket.h>

#include <algorithm>
#include <span>

#include "leasewatch_pool_Recorder.h"
#include "shim/jvm/frameworks.h"
#include "shim/jvm/holder_natives.h"
#include "shim/jvm/own_classes.h"
#include "shim/jvm/test_runners.h"
#include "shim/recorder/process.h"

namespace leasewatch::jvm {
namespace {

using shim::Inspector;
using shim::LeaseId;
using shim::Receipt;

template <class Enum>
constexpr bool same(long java, Enum native) {
  return java == static_cast<long>(native);
}
static_assert(same(leasewatch_pool_Recorder_IDLE, Activity::idle) &&
              same(leasewatch_pool_Recorder_READING, Activity::reading) &&
              same(leasewatch_pool_Recorder_WRITING, Activity::writing) &&
              same(leasewatch_pool_Recorder_CONSUMED_NOTHING, Consumed::nothing) &&
              same(leasewatch_pool_Recorder_CONSUMED_PART, Consumed::part) &&
              same(leasewatch_pool_Recorder_DESCRIBE, Inspector::Request::describe) &&
              same(leasewatch_pool_Recorder_FORGET, Inspector::Request::forget) &&
              same(leasewatch_pool_Recorder_ABORTED, Outcome::aborted) &&
              same(leasewatch_pool_Recorder_SERVER_CLOSE, Outcome::server_close) &&
              same(leasewatch_pool_Recorder_IO_ERROR, Outcome::io_error) &&
              same(leasewatch_pool_Recorder_OVERFLOW, Outcome::overflow) &&
              same(leasewatch_pool_Recorder_COLLECTED, Outcome::collected) &&
              same(leasewatch_pool_Recorder_EXPIRED, Outcome::expired) &&
              same(leasewatch_pool_Recorder_RECLAIMED, Outcome::reclaimed) &&
              same(leasewatch_pool_Recorder_EXAMINED, bit_of(Mark::examined)) &&
              same(leasewatch_pool_Recorder_COMPRESSED, bit_of(Mark::compressed)) &&
              same(leasewatch_pool_Recorder_CHUNKED, bit_of(Mark::chunked)) &&
              same(leasewatch_pool_Recorder_INTERRUPTED, bit_of(Mark::interrupted)) &&
              same(leasewatch_pool_Recorder_CLOSE_FAILED, bit_of(Mark::close_failed)) &&
              same(leasewatch_pool_Recorder_MAX_LEASES, table::kMaxLeases) &&
              same(leasewatch_pool_Recorder_MAX_STACK_DEPTH, table::kMaxStackDepth));

shim::Recorder* recorder;
jvmtiEnv* tool;

jobject make_accessible(JNIEnv* jni, jobject field) {
  jclass accessible = jni->FindClass("java/lang/reflect/AccessibleObject");
  jfieldID flag = threw(jni) ? nullptr : jni->GetFieldID(accessible, "override", "Z");
  if (threw(jni) || flag == nullptr) return nullptr;
  jni->SetBooleanField(field, flag, JNI_TRUE);
  return field;
}

jfieldID declared_field(jclass type, std::string_view wanted) {
  constexpr jint kStatic = 0x8;
  jint count = 0;
  Allocated<jfieldID> fields(tool);
  tool->GetClassFields(type, &count, fields.out());
  for (jfieldID field : std::span(fields.get(), static_cast<size_t>(count))) {
    Allocated<char> name(tool);
    jint modifiers = 0;
    tool->GetFieldName(type, field, name.out(), nullptr, nullptr);
    tool->GetFieldModifiers(type, field, &modifiers);
    if (name.text() == wanted && (modifiers & kStatic) == 0) return field;
  }
  return nullptr;
}

jobject find_field(JNIEnv* jni, jclass /*recorder*/, jclass type, jbyteArray name) {
  const Text wanted(jni, name);
  for (; type != nullptr; type = jni->GetSuperclass(type)) {
    if (jfieldID field = declared_field(type, wanted); field != nullptr) {
      jobject reflected = jni->ToReflectedField(type, field, JNI_FALSE);
      // Left pending, so that running out of memory is not remembered as a missing field.
      return jni->ExceptionCheck() != JNI_FALSE ? nullptr : make_accessible(jni, reflected);
    }
  }
  return nullptr;
}

// From JDK 11, the tool interface has the JDK's own number.
jint java_version(JNIEnv* /*jni*/, jclass /*recorder*/) {
  jint version = 0;
  tool->GetVersionNumber(&version);
  return (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
}

void check_handshake(JNIEnv* /*jni*/, jclass /*recorder*/, LeaseId lease, jint fd) {
  sockaddr_storage peer{};
  socklen_t length = sizeof peer;
  if (getpeername(fd, reinterpret_cast<sockaddr*>(&peer), &length) == 0) recorder->leases.handshaking(lease);
}

// A Java long holds a LeaseId or a Receipt, and an int an id: each travels in the same register as the other.
static_assert(sizeof(LeaseId) == sizeof(jlong) && sizeof(Receipt) == sizeof(jlong));
using Id = uint32_t;
using Env = JNIEnv*;

auto catalog_natives() {
  return std::array{
      native("pushFrame", "(I[B[BI)I",
             [](Env jni, jclass, Id caller, jbyteArray function, jbyteArray file, Id line) {
               return recorder->stacks.push(caller, Runtime::jvm, Text(jni, function), Text(jni, file), line);
             }),
      native("describeAdapter", "([B)I",
             [](Env jni, jclass, jbyteArray text) { return recorder->descriptions.add_adapter(Text(jni, text)); }),
      native("connectBegan", "(I)V", [](Env, jclass, Id route) { recorder->connects.begin(route); }),
      native("connectSucceeded", "(I)V", [](Env, jclass, Id route) { recorder->connects.succeeded(route); }),
      native("connectFailed", "(I[B)V",
             [](Env jni, jclass, Id route, jbyteArray error) { recorder->connects.failed(route, Text(jni, error)); }),
      native("openPool", "([BIIZ)I",
             [](Env jni, jclass, jbyteArray client, Id adapter, Id made_at, jboolean seen_from_start) {
               return recorder->catalog.open_pool(Text(jni, client), adapter, made_at, seen_from_start != JNI_FALSE);
             }),
      native("closePool", "(II)V", [](Env, jclass, Id pool, Id stack) { recorder->catalog.close_pool(pool, stack); }),
      native("forgetPool", "(I)V", [](Env, jclass, Id pool) { recorder->catalog.forget_pool(pool); }),
      native("erasePool", "(I)V", [](Env, jclass, Id pool) { recorder->catalog.erase_pool(pool); }),
      native("nameService", "([B)V", [](Env jni, jclass, jbyteArray name) { shim::rename_service(Text(jni, name)); }),
      native("addUnseen", "([B[B)V",
             [](Env jni, jclass, jbyteArray client, jbyteArray reason) {
               recorder->catalog.add_unseen(Text(jni, client), Text(jni, reason));
             }),
      native("route", "(I[BI[B)I",
             [](Env jni, jclass, Id pool, jbyteArray address, Id key, jbyteArray label) {
               return recorder->catalog.route(pool, Text(jni, address), key, Text(jni, label));
             }),
      native("isCurrent", "(I)Z", [](Env, jclass, Id route) { return recorder->catalog.is_current(route); }),
      native("setLimits", "(IIIZ)V",
             [](Env, jclass, Id route, Id route_limit, Id pool_limit, jboolean by_default) {
               recorder->catalog.set_limits(route, route_limit, pool_limit, by_default != JNI_FALSE);
             }),
  };
}

auto lease_natives() {
  return std::array{
      native("startWait", "(IIJ)J",
             [](Env, jclass, Id route, Id timeout, uint64_t thread) {
               return recorder->leases.wait(route, timeout, thread);
             }),
      native("giveUp", "(JZ)V",
             [](Env, jclass, LeaseId id, bool timed_out) { recorder->leases.give_up(id, timed_out); }),
      native("grant", "(JJJ)V",
             [](Env, jclass, LeaseId id, uint64_t cookie, Receipt last) { recorder->leases.grant(id, cookie, last); }),
      native("connecting", "(JI)Z",
             [](Env, jclass, LeaseId id, Id timeout) { return recorder->leases.connecting(id, timeout); }),
      native("bind", "(JJ)V", [](Env, jclass, LeaseId id, uint64_t cookie) { recorder->leases.bind(id, cookie); }),
      native("connected", "(J)V", [](Env, jclass, LeaseId id) { recorder->leases.connected(id); }),
      native("sending", "(JI)V", [](Env, jclass, LeaseId id, Id timeout) { recorder->leases.sending(id, timeout); }),
      native("responded", "(JI)Z",
             [](Env, jclass, LeaseId id, Id status) { return recorder->leases.responded(id, status); }),
      native("failed", "(JZ)V",
             [](Env, jclass, LeaseId id, bool timed_out) { recorder->leases.failed(id, timed_out); }),
      native("blame", "(JI)V",
             [](Env, jclass, LeaseId id, jint why) { recorder->leases.blame(id, static_cast<Outcome>(why)); }),
      native("release", "(JZI)J",
             [](Env, jclass, LeaseId id, bool reusable, jint why) {
               return recorder->leases.release(id, reusable, static_cast<Outcome>(why));
             }),
      native("stackAccount", "(Z)I",
             [](Env, jclass, bool owed) {
               const auto account = recorder->budget.payer(owed ? shim::StackNeed::suspect : shim::StackNeed::routine);
               return account ? static_cast<jint>(*account) : -1;
             }),
      native("chargeStack", "(IJ)V",
             [](Env, jclass, jint need, jlong ns) { recorder->budget.charge(static_cast<shim::StackNeed>(need), ns); }),
      native("handTo", "(JJ)V", [](Env, jclass, LeaseId id, uint64_t thread) { recorder->leases.hand_to(id, thread); }),
      native("stackCaptured", "(JJ)V",
             [](Env, jclass, LeaseId id, jlong ns) { recorder->leases.stack_captured(id, ns); }),
      native("countRetry", "(I)V", [](Env, jclass, Id route) { recorder->leases.count(route, Count::retries); }),
      native("countClosedPoolCall", "(I)V",
             [](Env, jclass, Id route) { recorder->leases.count(route, Count::closed_pool_calls); }),
      native("countUnmatchedConnect", "(I)V",
             [](Env, jclass, Id route) { recorder->leases.count(route, Count::unmatched_connects); }),
      native("countIgnoredCollection", "()V", [](Env, jclass) { recorder->count_dropped(Dropped::collections); }),
      native("mark", "(JI)V",
             [](Env, jclass, LeaseId id, jint marks) { recorder->leases.mark(id, static_cast<uint16_t>(marks)); }),
      native("takeBack", "(JI)V",
             [](Env, jclass, LeaseId id, jint how) { recorder->leases.take_back(id, static_cast<Outcome>(how)); }),
      native("proveLeaked", "(J)V", [](Env, jclass, LeaseId id) { recorder->leases.prove_leaked(id); }),
      native(
          "orphan", "(JI)V",
          [](Env, jclass, LeaseId id, jint activity) { recorder->leases.orphan(id, static_cast<Activity>(activity)); }),
      native("writeOff", "(J)V", [](Env, jclass, LeaseId id) { recorder->leases.write_off(id); }),
      native("socketCookie", "(I)J", [](Env, jclass, jint fd) { return shim::socket_cookie(fd); }),
  };
}

auto ticker_natives() {
  return std::array{
      native("observe", "(JIJI)I",
             [](Env, jclass, LeaseId id, jint activity, uint64_t progress, jint consumed) {
               return static_cast<jint>(recorder->inspector.observe(id, static_cast<Activity>(activity), progress,
                                                                    static_cast<Consumed>(consumed)));
             }),
      native("checkHandshake", "(JI)V", check_handshake),
      native("describe", "(JI[B)V",
             [](Env jni, jclass, LeaseId id, Id stack, jbyteArray thread) {
               recorder->inspector.describe(id, stack, Text(jni, thread));
             }),
      native(
          "sample", "(IJI)V",
          [](Env, jclass, Id route, Receipt receipt, Id stack) { recorder->inspector.sample(route, receipt, stack); }),
      native("idleConnection", "(IJ)V",
             [](Env, jclass, Id route, uint64_t cookie) { recorder->inspector.idle_connection(route, cookie); }),
      native("lostByLibrary", "(I)V", [](Env, jclass, Id route) { recorder->inspector.lost_by_library(route); }),
      native("slotsUsed", "()I", [](Env, jclass) { return recorder->slots_used(); }),
      native("countFaults", "(I)V",
             [](Env, jclass, Id faults) { recorder->count_dropped(Dropped::hook_faults, faults); }),
      native("findField", "(Ljava/lang/Class;[B)Ljava/lang/reflect/Field;", find_field),
      native("javaVersion", "()I", java_version),
      native("collectGarbage", "()V", [](Env, jclass) { tool->ForceGarbageCollection(); }),
      native("finish", "()V", [](Env, jclass) { recorder->finish(); }),
  };
}

}  // namespace

bool register_natives(JNIEnv* jni, jvmtiEnv* jvmti, shim::Recorder& process_recorder) {
  recorder = &process_recorder;
  tool = jvmti;
  for (const std::string_view text : {kFrames, kTestRunners, kAdvice}) recorder->descriptions.add_to_process(text);
  const auto bind = [&](std::span<const JNINativeMethod> methods) {
    return bind_natives(jni, "pool$Recorder", methods);
  };
  return bind(catalog_natives()) && bind(lease_natives()) && bind(ticker_natives()) &&
         register_holder_natives(jni, jvmti, process_recorder);
}

}  // namespace leasewatch::jvm
