// Incidents on libcurl, and their fixed twins. A comment marks each line that a finding must name.

#include <mutex>
#include <thread>

#include "tests/programs/native/multi.h"

using namespace stage;

namespace shop {
namespace {

size_t pause_unless_resumed(char* /*bytes*/, size_t size, size_t count, void* resumed) {
  return *static_cast<bool*>(resumed) ? size * count : CURL_WRITEFUNC_PAUSE;
}

void add_victims(Multi& multi, long count) {
  for (long added = 0; added < count; ++added) {
    CURL* easy = request("");
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, number("victim_timeout"));
    curl_multi_add_handle(multi.handle, easy);  // victim
  }
}

void paused() {
  Multi multi(curl_multi_init());
  bool resumed = false;
  const std::array downloads{request("size=200000"), request("size=200000")};
  for (CURL* easy : downloads) {
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, pause_unless_resumed);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &resumed);
    curl_multi_add_handle(multi.handle, easy);  // paused
  }
  if (number("fixed") != 0) {
    for (int round = 0; round < 10; ++round) multi.step();
    resumed = true;
    for (CURL* easy : downloads) curl_easy_pause(easy, CURLPAUSE_CONT);
    // One at a time, or on a slow machine the pool would really be too small.
    for (int later = 0; later < 3; ++later) {
      multi.finish();
      add_victims(multi, 1);
    }
    multi.finish();
  } else {
    add_victims(multi, 3);
  }
  multi.busy_checkpoint();
}

void undriven() {
  Multi multi(curl_multi_init());
  for (int added = 0; added < 2; ++added) {
    curl_multi_add_handle(multi.handle, request("hold=head"));  // undriven
  }
  add_victims(multi, 3);
  for (long round = 0; round < number("rounds"); ++round) multi.step();
  checkpoint();
  multi.finish();
  checkpoint(multi.succeeded);
}

void never_removed() {
  Multi multi(curl_multi_init());
  multi.reads_messages = false;
  add_victims(multi, 5);
  multi.finish();
  checkpoint();
}

void bursts() {
  Multi multi(curl_multi_init());
  for (int burst = 0; burst < 3; ++burst) {
    for (int call = 0; call < 12; ++call) {
      curl_multi_add_handle(multi.handle, request("delay=0.1"));  // burst
    }
    multi.finish();
  }
  multi.busy_checkpoint();
}

// Two calls that the server or the network holds up, and three behind them. None of this may hide them: a limit that
// comes last, a read function with nothing to upload, and a pause that libcurl refuses.
void held_up() {
  Multi multi(curl_multi_init());
  curl_multi_setopt(multi.handle, CURLMOPT_MAX_HOST_CONNECTIONS, 0L);
  for (int added = 0; added < 2; ++added) {
    CURL* easy = request();
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, number("timeout"));
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, discard);
    curl_multi_add_handle(multi.handle, easy);  // held_up
    if (curl_easy_pause(easy, CURLPAUSE_ALL) == CURLE_OK) curl_easy_pause(easy, CURLPAUSE_CONT);
  }
  add_victims(multi, number("victims", 3));
  curl_multi_setopt(multi.handle, CURLMOPT_MAX_HOST_CONNECTIONS, number("limit"));
  multi.step();
  multi.busy_checkpoint();
  if (number("finish") == 0) return;
  multi.finish();
  checkpoint(multi.succeeded, multi.timed_out);
}

void steady() {
  CURL* easy = request();
  curl_easy_setopt(easy, CURLOPT_FAILONERROR, number("fail_on_error"));
  curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, 1L);
  if (number("abort") != 0) {
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, +[](char*, size_t, size_t, void*) { return size_t{0}; });
  }
  long succeeded = 0;
  for (long call = 0; call < number("calls", 60); ++call) {
    succeeded += curl_easy_perform(easy) == CURLE_OK ? 1 : 0;  // steady
  }
  checkpoint(succeeded);
  curl_easy_cleanup(easy);
}

// The server drops requests on connections that were kept open. The URL comes as a handle.
void dropped() {
  CURL* easy = request();
  CURLU* url = curl_url();
  curl_easy_setopt(easy, CURLOPT_URL, nullptr);
  curl_easy_setopt(easy, CURLOPT_CURLU, url);
  for (const std::string query : {"", "drop_once=a", "drop_once=b", "drop_once=c"}) {
    curl_url_set(url, CURLUPART_URL, (text("url") + "/?" + query).c_str(), 0);
    require(curl_easy_perform(easy) == CURLE_OK, "a call");  // dropped
  }
  checkpoint();
}

// Transfers that are ended half-way, in each of the ways that an application has.
void cancelled() {
  Multi multi(curl_multi_init());
  const std::array calls{request("hold=body"), request("hold=body"), request("hold=body")};
  for (CURL* easy : calls) curl_multi_add_handle(multi.handle, easy);
  multi.busy_checkpoint();
  curl_multi_remove_handle(multi.handle, calls[0]);
  curl_easy_cleanup(calls[1]);
  curl_easy_cleanup(calls[2]);
  checkpoint();
  curl_easy_cleanup(calls[0]);
}

// With share=1 the handles of all threads share their connections.
void handle_per_request() {
  static std::array<std::mutex, CURL_LOCK_DATA_LAST> locks;
  CURLSH* share = curl_share_init();
  curl_share_setopt(
      share, CURLSHOPT_LOCKFUNC, +[](CURL*, curl_lock_data data, curl_lock_access, void*) { locks.at(data).lock(); });
  curl_share_setopt(share, CURLSHOPT_UNLOCKFUNC, +[](CURL*, curl_lock_data data, void*) { locks.at(data).unlock(); });
  if (number("share") != 0) curl_share_setopt(share, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
  curl_global_init(CURL_GLOBAL_DEFAULT);
  std::vector<std::jthread> threads(number("threads", 1));
  for (std::jthread& thread : threads) {
    thread = std::jthread([share] {
      for (int call = 0; call < 60; ++call) {
        CURL* easy = curl_easy_init();  // made
        curl_easy_setopt(aim(easy, ""), CURLOPT_SHARE, share);
        require(curl_easy_perform(easy) == CURLE_OK, "a call");
        curl_easy_cleanup(easy);
      }
    });
  }
  threads.clear();
  checkpoint();
  curl_share_cleanup(share);
}

}  // namespace
}  // namespace shop

int main(int argc, char** argv) {
  using namespace shop;
  return run(argc, argv,
             {{"paused", paused},
              {"undriven", undriven},
              {"never_removed", never_removed},
              {"bursts", bursts},
              {"held_up", held_up},
              {"steady", steady},
              {"dropped", dropped},
              {"cancelled", cancelled},
              {"handle_per_request", handle_per_request}});
}
