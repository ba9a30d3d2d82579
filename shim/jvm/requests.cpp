#include "shim/jvm/requests.h"

#include <fcntl.h>
#include <unistd.h>

#include <tuple>

#include "shim/jvm/adoption.h"
#include "shim/jvm/agent.h"
#include "shim/jvm/own_classes.h"
#include "shim/jvm/protocol.h"
#include "shim/recorder/system.h"

namespace leasewatch::jvm {
namespace {

jobject cure(JNIEnv* jni, bool reclaim) {
  const StaticMethod run(jni, OwnClass("pool$Cure"), "run", "(Z)[B");
  jobject answer = run ? jni->CallStaticObjectMethod(run.type, run.id, reclaim) : nullptr;
  return threw(jni) ? nullptr : answer;
}

jobject serve(JNIEnv* jni, std::string_view request) {
  if (request == kProve || request == kReclaim) return cure(jni, request == kReclaim);
  if (is_watching()) return nullptr;
  end_look(jni);
  const bool hooked = request != kLookOnce;
  if (!(hooked ? start_agent(jni) : prepare_look(jni))) return nullptr;
  if (request != kWatchWithoutHeapScan) adopt_existing_pools(jni, new_tool_interface(jni), hooked);
  return nullptr;
}

jobject serve_in_first_copy(JNIEnv* jni, std::string_view request) {
  const StaticMethod first(jni, OwnClass("pool$Requests"), "serve", "([B)[B");
  if (!first) return serve(jni, request);
  jbyteArray bytes = to_bytes(jni, std::as_bytes(std::span(request)));
  jobject answer = bytes != nullptr ? jni->CallStaticObjectMethod(first.type, first.id, bytes) : nullptr;
  return threw(jni) ? nullptr : answer;
}

// The command has made the file, and reads it once this call has returned.
void write_answer(const char* path, std::string_view answer) {
  const int file = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
  if (file < 0) return;
  std::ignore = write(file, answer.data(), answer.size());
  close(file);
}

}  // namespace

void answer_request(JNIEnv* jni, const char* options) {
  const std::string_view text = options != nullptr ? options : "";
  const size_t space = text.find(' ');
  const LocalFrame frame(jni);
  jobject answer = serve_in_first_copy(jni, shim::at_most(text, space));
  if (answer == nullptr || space == std::string_view::npos) return;
  write_answer(options + space + 1, Text(jni, static_cast<jbyteArray>(answer)));
}

bool register_request_natives(JNIEnv* jni) {
  const auto in_this_copy = [](JNIEnv* env, jclass, jbyteArray request) { return serve(env, Text(env, request)); };
  return bind_natives(jni, "pool$Requests", {native("serve", "([B)[B", in_this_copy)});
}

}  // namespace leasewatch::jvm
