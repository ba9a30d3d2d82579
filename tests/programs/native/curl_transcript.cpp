// Prints all that an application can see of its transfers, to be compared with and without the shim.

#include <cstring>

#include "tests/programs/native/multi.h"

using namespace stage;

namespace {

// Each callback's data is its label.
const char* label(void* data) { return static_cast<const char*>(data); }

size_t on_data(char* bytes, size_t size, size_t count, void* data) {
  const bool dated = size * count >= 5 && strncasecmp(bytes, "date:", 5) == 0;
  std::printf("%s %zu\n", label(data), dated ? 0 : size * count);
  return size * count;
}

int on_sockopt(void* data, curl_socket_t /*fd*/, curlsocktype purpose) {
  std::printf("%s %d\n", label(data), purpose);
  return CURL_SOCKOPT_OK;
}

int on_prereq(void* data, char* remote_ip, char* /*local_ip*/, int remote_port, int /*local_port*/) {
  std::printf("%s %s %d\n", label(data), remote_ip, remote_port);
  return std::strcmp(label(data), "refuse") == 0 ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

int on_resolver_start(void* /*resolver*/, void* /*reserved*/, void* data) {
  std::puts(label(data));
  return 0;
}

int on_close(void* data, curl_socket_t fd) {
  std::puts(label(data));
  return close(fd);
}

void set_callbacks(CURL* easy) {
  curl_easy_setopt(easy, CURLOPT_PRIVATE, "private");
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_data);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, "body");
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_data);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, "header");
  curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_sockopt);
  curl_easy_setopt(easy, CURLOPT_SOCKOPTDATA, "sockopt");
  curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_prereq);
  curl_easy_setopt(easy, CURLOPT_PREREQDATA, "prereq");
  curl_easy_setopt(easy, CURLOPT_RESOLVER_START_FUNCTION, on_resolver_start);
  curl_easy_setopt(easy, CURLOPT_RESOLVER_START_DATA, "resolve");
  curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, on_close);
  curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, "close");
}

void show(const char* step, CURL* easy, CURLcode result) {
  char* own = nullptr;
  long status = 0;
  long version = 0;
  long connects = 0;
  curl_easy_getinfo(easy, CURLINFO_PRIVATE, &own);
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(easy, CURLINFO_HTTP_VERSION, &version);
  curl_easy_getinfo(easy, CURLINFO_NUM_CONNECTS, &connects);
  std::printf("== %s: result %d, status %ld, version %ld, connects %ld, %s\n", step, result, status, version, connects,
              own != nullptr ? own : "none");
}

void perform(const char* step, CURL* easy) { show(step, easy, curl_easy_perform(easy)); }

void through_multi(CURL* easy) {
  CURLM* multi = curl_multi_init();
  std::printf("add %d\n", curl_multi_add_handle(multi, easy));
  std::printf("add again %d\n", curl_multi_add_handle(multi, easy));
  std::printf("perform while added %d\n", curl_easy_perform(easy));
  for (int running = 1; curl_multi_perform(multi, &running) == CURLM_OK && running != 0;) {
    curl_multi_poll(multi, nullptr, 0, 100, nullptr);
  }
  int left = 0;
  while (const CURLMsg* message = curl_multi_info_read(multi, &left)) {
    show("multi", message->easy_handle, message->data.result);
  }
  // The connection's close callback outlives the handle.
  curl_easy_cleanup(easy);
  std::printf("cleanup %d\n", curl_multi_cleanup(multi));
}

void transcript() {
  std::puts(curl_version());
  CURL* easy = request("");
  perform("plain", easy);
  set_callbacks(easy);
  perform("callbacks set later", easy);

  CURL* copy = curl_easy_duphandle(easy);
  curl_easy_setopt(copy, CURLOPT_WRITEDATA, "copy's body");
  curl_easy_reset(easy);
  aim(easy, "size=7");
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, nullptr);
  perform("reset, to the standard output", easy);
  curl_easy_cleanup(easy);
  perform("copy", copy);

  curl_easy_setopt(copy, CURLOPT_HEADERFUNCTION, nullptr);
  perform("headers to the write function", copy);
  curl_easy_setopt(copy, CURLOPT_HEADERDATA, nullptr);
  curl_easy_setopt(copy, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(copy, CURLOPT_URL, (text("url") + "/folder?redirect=/private-path").c_str());
  perform("redirect", copy);
  curl_easy_setopt(copy, CURLOPT_PREREQDATA, "refuse");
  perform("refused", copy);
  curl_easy_setopt(copy, CURLOPT_URL, "http://[not a url");
  perform("bad URL", copy);
  curl_easy_cleanup(copy);

  easy = request("");
  set_callbacks(easy);
  through_multi(easy);
  std::printf("null handles %d %d %d\n", curl_easy_perform(nullptr), curl_multi_add_handle(nullptr, nullptr),
              curl_easy_setopt(nullptr, CURLOPT_PORT, 1L));
}

struct Misuse {
  CURL* easy;
  void (*call)(CURL*);
};

size_t misuse_and_print(char* bytes, size_t size, size_t count, void* data) {
  const Misuse& misuse = *static_cast<Misuse*>(data);
  misuse.call(misuse.easy);
  return on_data(bytes, size, count, const_cast<char*>("body"));
}

// From 8.22 libcurl ignores these calls from a callback, and the handle goes on as it was.
void nested_calls() {
  for (const auto call : {curl_easy_reset, curl_easy_cleanup}) {
    Misuse misuse{request("size=7"), call};
    curl_easy_setopt(misuse.easy, CURLOPT_WRITEFUNCTION, misuse_and_print);
    curl_easy_setopt(misuse.easy, CURLOPT_WRITEDATA, &misuse);
    perform("first", misuse.easy);
    curl_easy_setopt(misuse.easy, CURLOPT_URL, text("url").c_str());
    perform("second", misuse.easy);
    curl_easy_cleanup(misuse.easy);
  }
}

void streams() {
  Multi multi(curl_multi_init());
  for (int call = 0; call < 20; ++call) {
    CURL* easy = request("");
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, 1L);
    curl_multi_add_handle(multi.handle, easy);
  }
  multi.finish();
  checkpoint(multi.succeeded);
}

}  // namespace

// A plug-in's entry point as well as a program's.
extern "C" int transcript_main(int argc, char** argv) {
  const int status =
      run(argc, argv, {{"transcript", transcript}, {"nested_calls", nested_calls}, {"streams", streams}});
  std::fflush(stdout);
  return status;
}

int main(int argc, char** argv) { return transcript_main(argc, argv); }
