// What a process may do to itself while it has leases out, through the C API and libcurl at once.

#include <fcntl.h>
#include <leasewatch.h>
#include <sys/wait.h>

#include <atomic>
#include <thread>

#include "tests/programs/native/multi.h"

using namespace stage;

namespace {

const leasewatch::Route& route() {
  static const auto* pool = new leasewatch::Pool({.client = "own pool", .route_limit = 100});
  static const leasewatch::Route route = pool->route("db://user:private-password@orders:5432/private-path");
  return route;
}

leasewatch::Lease take() {
  leasewatch::Lease lease = route().wait(1000);
  lease.grant();
  return lease;
}

void work(CURL* easy, int calls) {
  for (int call = 0; call < calls; ++call) {
    take().release(LEASEWATCH_REUSED);
    require(curl_easy_perform(easy) == CURLE_OK, "a call");
  }
}

void work_alone(int calls) {
  CURL* easy = request();
  work(easy, calls);
  curl_easy_cleanup(easy);
}

void await(pid_t child) {
  int status = -1;
  require(waitpid(child, &status, 0) == child && status == 0, "the child's exit");
}

// The child gives back its copy of the parent's lease, and goes on with the parent's handles.
void forks() {
  CURL* easy = request("close=1");
  work(easy, 3);
  leasewatch::Lease held = take();
  held.request(1000);
  const pid_t child = fork();
  if (child == 0) {
    leasewatch::Lease own = take();
    held.release(LEASEWATCH_ABORTED);
    work(easy, 5);
    own.release(LEASEWATCH_REUSED);
    std::exit(0);
  }
  await(child);
  checkpoint();
  held.release(LEASEWATCH_REUSED);
}

// Other threads are inside the shim's locks at every moment.
void forks_under_load() {
  std::atomic<bool> stop = false;
  route();
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      while (!stop) {
        const leasewatch::Pool pool({.client = "short-lived"});
        pool.route("db://other").wait(1).timed_out();
      }
    });
  }
  for (int round = 0; round < 40; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      take().release(LEASEWATCH_REUSED);
      _exit(0);
    }
    await(child);
  }
  stop = true;
}

void close_descriptors() {
  for (int fd = STDERR_FILENO + 1; fd < 1024; ++fd) close(fd);
}

// Whatever then has the table's old number is the service's, in a child too.
void closes_all() {
  work_alone(2);
  close_descriptors();
  std::array<int, 8> files{};
  for (int& file : files) file = open("/dev/null", O_RDONLY);
  work_alone(3);
  const pid_t child = fork();
  for (const int file : files) require(fcntl(file, F_GETFD) == 0, "a descriptor of the service's");
  if (child == 0) _exit(0);
  await(child);
}

void daemonises() {
  work_alone(2);
  if (const pid_t child = fork(); child != 0) return await(child);
  setsid();
  close_descriptors();
  work_alone(3);
}

void execs() {
  work_alone(2);
  leasewatch::Lease held = take();
  checkpoint();
  execl("/proc/self/exe", "lifecycle", "works", ("url=" + text("url")).c_str(), nullptr);
}

void works() {
  work_alone(3);
  checkpoint();
}

void exits_with_threads() {
  static std::atomic<int> rounds;
  for (int thread = 0; thread < 3; ++thread) {
    std::thread([easy = request()] {
      for (;; ++rounds) {
        // The exit may find the thread off its core, and a holder that has not said that it is busy counts as idle.
        leasewatch::Lease lease = route().wait(1000);
        lease.reading();
        lease.grant();
        lease.release(LEASEWATCH_REUSED);
        curl_easy_perform(easy);
      }
    }).detach();
  }
  while (rounds < 30) std::this_thread::yield();
}

void main_thread_exits() {
  std::thread([] { work_alone(2); }).detach();
  pthread_exit(nullptr);
}

// libcurl's own poll() is where the thread ends, so the call never returns.
void cancels_a_thread() {
  CURLM* multi = curl_multi_init();
  CURL* easy = request("hold=head");
  curl_multi_add_handle(multi, easy);
  int running = 0;
  curl_multi_perform(multi, &running);
  std::thread([multi] {
    pthread_cancel(pthread_self());
    curl_multi_poll(multi, nullptr, 0, 60'000, nullptr);
  }).join();
  require(curl_multi_cleanup(multi) == CURLM_OK, "the cleanup");
  checkpoint();
  curl_easy_cleanup(easy);
}

void forgets() {
  static leasewatch::Lease* kept = new leasewatch::Lease(route().wait(1000));  // forgotten
  kept->grant();
}

// Leases change hands between threads while the ticker looks on.
void crowd() {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      Multi multi(curl_multi_init());
      for (int round = 0; round < 10; ++round) {
        leasewatch::Lease lease = take();
        for (int call = 0; call < 5; ++call) {
          curl_multi_add_handle(multi.handle, request(call == 0 ? "close=1" : "delay=0.04"));
        }
        multi.finish();
        std::jthread([&] { lease.release(LEASEWATCH_REUSED); });
      }
      require(multi.succeeded == 50, "every call");
    });
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv,
             {{"forks", forks},
              {"forks_under_load", forks_under_load},
              {"closes_all", closes_all},
              {"daemonises", daemonises},
              {"execs", execs},
              {"works", works},
              {"exits_with_threads", exits_with_threads},
              {"main_thread_exits", main_thread_exits},
              {"cancels_a_thread", cancels_a_thread},
              {"forgets", forgets},
              {"crowd", crowd}});
}
