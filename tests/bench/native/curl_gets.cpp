// Makes GETs on one kept-alive connection, and prints the CPU time of each, the shim's thread included.

#include <curl/curl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>

namespace {

double cpu_us() {
  timespec now{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

bool get(CURL* easy, const char* url, long count) {
  for (long done = 0; done < count; ++done) {
    curl_easy_setopt(easy, CURLOPT_URL, url);
    if (const CURLcode result = curl_easy_perform(easy); result != CURLE_OK) {
      std::fprintf(stderr, "bench_curl_gets: %s\n", curl_easy_strerror(result));
      return false;
    }
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  const long count = argc == 3 ? std::strtol(argv[2], nullptr, 10) : 0;
  if (count <= 0) {
    std::fputs("usage: bench_curl_gets URL COUNT\n", stderr);
    return 2;
  }
  // glibc's malloc and system calls are cheaper in a process with one thread, as few services are.
  if (std::getenv("BENCH_SINGLE_THREADED") == nullptr) std::thread(pause).detach();
  CURL* easy = curl_easy_init();
  curl_easy_setopt(easy, CURLOPT_PROXY, "");
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, +[](char*, size_t size, size_t items, void*) { return size * items; });
  // The warm-up also spends what the stack budget has saved.
  if (!get(easy, argv[1], count / 2 + 1)) return 1;
  const double started_us = cpu_us();
  if (!get(easy, argv[1], count)) return 1;
  std::printf("{\"gets\": %ld, \"cpu_us_per_get\": %.3f}\n", count,
              (cpu_us() - started_us) / static_cast<double>(count));
  curl_easy_cleanup(easy);
}
