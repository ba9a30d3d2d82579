#pragma once

// What the native test programs share: NAME=VALUE arguments, checkpoints, and libcurl handles.

#include <curl/curl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

namespace stage {

inline std::map<std::string, std::string> arguments;

// The first argument names the scenario to run.
inline int run(int argc, char** argv, const std::map<std::string, void (*)()>& scenarios) {
  for (int at = 2; at < argc; ++at) {
    const std::string word = argv[at];
    arguments[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  scenarios.at(argv[1])();
  return 0;
}

inline std::string text(const std::string& name) { return arguments.contains(name) ? arguments.at(name) : ""; }
inline long number(const std::string& name, long otherwise = 0) {
  return arguments.contains(name) ? std::stol(arguments.at(name)) : otherwise;
}

inline void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "failed: %s\n", what);
  _exit(1);
}

inline void announce(long succeeded = 0, long timed_out = 0) {
  std::printf("{\"succeeded\": %ld, \"timed_out\": %ld, \"pid\": %d}\n", succeeded, timed_out, getpid());
  std::fflush(stdout);
}

inline bool told_to_go(int timeout_ms) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  if (poll(&input, 1, timeout_ms) <= 0) return false;
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n';) {
  }
  return true;
}

inline void checkpoint(long succeeded = 0, long timed_out = 0) {
  announce(succeeded, timed_out);
  told_to_go(-1);
}

inline size_t discard(char* /*bytes*/, size_t size, size_t count, void* /*data*/) { return size * count; }

inline CURL* aim(CURL* easy, const std::string& query) {
  curl_easy_setopt(easy, CURLOPT_URL, (text("url") + "/private-path?" + query).c_str());
  curl_easy_setopt(easy, CURLOPT_PROXY, "");
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
  if (!text("certificate").empty()) curl_easy_setopt(easy, CURLOPT_CAINFO, text("certificate").c_str());
  return easy;
}

inline CURL* request(const std::string& query = text("query")) { return aim(curl_easy_init(), query); }

}  // namespace stage
