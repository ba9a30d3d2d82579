#pragma once

#include <vector>

#include "tests/programs/native/stage.h"

namespace stage {

// A multi handle, driven by curl_multi_perform(), or with events=1 by curl_multi_socket_action().
class Multi {
 public:
  explicit Multi(CURLM* made) : handle(made) {
    curl_multi_setopt(handle, CURLMOPT_MAX_HOST_CONNECTIONS, number("limit"));
    curl_multi_setopt(handle, CURLMOPT_MAX_TOTAL_CONNECTIONS, number("total"));
    curl_multi_setopt(handle, CURLMOPT_MAXCONNECTS, 100L);
    if (!by_events_) return;
    curl_multi_setopt(handle, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(handle, CURLMOPT_SOCKETDATA, this);
  }
  Multi(const Multi&) = delete;
  Multi& operator=(const Multi&) = delete;
  ~Multi() { curl_multi_cleanup(handle); }

  // One round of work. Returns how many transfers have yet to finish.
  int step() {
    if (by_events_) {
      act_on_events();
    } else {
      curl_multi_poll(handle, nullptr, 0, 20, nullptr);
      curl_multi_perform(handle, &running_);
    }
    if (reads_messages) read_messages();
    return running_;
  }

  void finish() {
    while (step() != 0) {
    }
  }

  // A checkpoint at which the transfers go on.
  void busy_checkpoint() {
    announce(succeeded, timed_out);
    while (!told_to_go(0)) step();
  }

  CURLM* const handle;
  bool reads_messages = true;
  long succeeded = 0;
  long timed_out = 0;

 private:
  static int on_socket(CURL* /*easy*/, curl_socket_t fd, int what, void* self, void* /*socket_data*/) {
    auto& wanted = static_cast<Multi*>(self)->wanted_;
    wanted[fd] =
        static_cast<short>(((what & CURL_POLL_IN) != 0 ? POLLIN : 0) | ((what & CURL_POLL_OUT) != 0 ? POLLOUT : 0));
    if (what == CURL_POLL_REMOVE || wanted[fd] == 0) wanted.erase(fd);
    return 0;
  }

  // Like an event loop, it leaves libcurl alone until a socket or the timer has news.
  void act_on_events() {
    std::vector<pollfd> sockets;
    sockets.reserve(wanted_.size());
    for (const auto& [fd, events] : wanted_) sockets.push_back({fd, events, 0});
    long timeout_ms = -1;
    curl_multi_timeout(handle, &timeout_ms);
    poll(sockets.data(), sockets.size(), timeout_ms == 0 ? 0 : 5);
    if (timeout_ms == 0) curl_multi_socket_action(handle, CURL_SOCKET_TIMEOUT, 0, &running_);
    for (const pollfd& socket : sockets) {
      if (socket.revents != 0) curl_multi_socket_action(handle, socket.fd, 0, &running_);
    }
  }

  void read_messages() {
    int left = 0;
    while (const CURLMsg* message = curl_multi_info_read(handle, &left)) {
      succeeded += message->data.result == CURLE_OK ? 1 : 0;
      timed_out += message->data.result == CURLE_OPERATION_TIMEDOUT ? 1 : 0;
      CURL* easy = message->easy_handle;
      curl_multi_remove_handle(handle, easy);
      curl_easy_cleanup(easy);
    }
  }

  const bool by_events_ = number("events") != 0;
  std::map<int, short> wanted_;
  int running_ = 0;
};

}  // namespace stage
