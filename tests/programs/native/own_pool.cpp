// A pool of one's own, through the C API. Nothing here opens a socket.

#include <leasewatch.h>
#include <sys/mman.h>

#include <semaphore>
#include <thread>
#include <vector>

#include "tests/programs/native/stage.h"

using namespace stage;

namespace {

constexpr int kLimit = 2;

struct Database {
  explicit Database(const char* name) : route(pool.route(name)) {}

  leasewatch::Lease take() {
    leasewatch::Lease lease = route.wait(LEASEWATCH_UNKNOWN);
    slots.acquire();
    lease.grant();
    return lease;
  }

  void give_back(leasewatch::Lease& lease) {
    lease.release(LEASEWATCH_REUSED);
    slots.release();
  }

  leasewatch::Pool pool{{.client = "httpclient-cpp", .own_code = "Database::", .route_limit = kLimit}};
  leasewatch::Route route;
  std::counting_semaphore<> slots{kLimit};
};

void holds() {
  Database orders("db://orders:5432");
  leasewatch::Lease silent = orders.take();
  leasewatch::Lease answered = orders.take();
  answered.request(1000);
  answered.response(200);
  checkpoint();
  orders.give_back(silent);
  orders.give_back(answered);
}

void leaves_unread() {
  Database orders("db://orders:5432");
  leasewatch::Lease read = orders.take();
  read.progress();
  orders.give_back(read);
  leasewatch::Lease unread = orders.take();
  unread.request(1000);
  unread.response(200);
  checkpoint();
  orders.give_back(unread);
}

void threads_end() {
  Database orders("db://orders:5432");
  std::vector<leasewatch::Lease> kept;
  for (int thread = 0; thread < kLimit; ++thread) std::jthread([&] { kept.push_back(orders.take()); });
  checkpoint();
  for (leasewatch::Lease& lease : kept) orders.give_back(lease);
}

void calls_another_pool() {
  Database orders("db://orders:5432");
  const leasewatch::Pool http({.client = "http"});
  const leasewatch::Route payments = http.route("http://payments:80");
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        leasewatch::Lease connection = orders.take();
        leasewatch::Lease call = payments.wait(1000);
        call.grant();
        call.request(1000);
        usleep(300'000);
        call.response(200);
        call.release(LEASEWATCH_REUSED);
        orders.give_back(connection);
      }
    });
  }
  checkpoint();
}

void call(const leasewatch::Route& route) {
  leasewatch::Lease lease = route.wait(1000);
  lease.grant();
  lease.release(LEASEWATCH_REUSED);
}

// The route that it opened first has lost its record by the time that it is needed.
void crawls() {
  Database orders("db://orders:5432");
  const leasewatch::Pool crawler({.client = "crawler"});
  for (long host = 0; host < number("hosts"); ++host)
    call(crawler.route(("http://host-" + std::to_string(host)).c_str()));
  std::array held{orders.take(), orders.take()};
  orders.route.wait(1).timed_out();
  checkpoint();
  for (leasewatch::Lease& lease : held) orders.give_back(lease);
}

// The first checkpoint comes before the shim has a table.
void grows() {
  if (number("lock") != 0) require(mlockall(MCL_CURRENT | MCL_FUTURE) == 0, "mlockall");
  CURL* easy = request();
  checkpoint();
  const leasewatch::Pool pool({.client = "own pool"});
  for (int host = 0; host < 9; ++host) call(pool.route(("db://host-" + std::to_string(host)).c_str()));
  require(curl_easy_perform(easy) == CURLE_OK, "a call");
  checkpoint();
  std::vector<leasewatch::Lease> leases;
  leases.reserve(3000);
  for (int host = 0; host < 3000; ++host) {
    leases.push_back(pool.route(("db://more-" + std::to_string(host % 300)).c_str()).wait(1000));
    leases.back().grant();
  }
  checkpoint();
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv,
             {{"holds", holds},
              {"leaves_unread", leaves_unread},
              {"threads_end", threads_end},
              {"calls_another_pool", calls_another_pool},
              {"crawls", crawls},
              {"grows", grows}});
}
