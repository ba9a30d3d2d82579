// A load for the agent: bench_load ROUTES LEASES SOCKETS. It holds that many leases, so many of them on a connected
// socket, and keeps every route busy. Each line of input asks for that many connects and closes, and gets their CPU
// time.

#include <arpa/inet.h>
#include <leasewatch.h>
#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

namespace {

class Loopback {
 public:
  Loopback() {
    socklen_t length = sizeof address_;
    if (bind(listener_, name(), length) != 0 || getsockname(listener_, name(), &length) != 0 ||
        listen(listener_, 1024) != 0)
      std::abort();
  }

  // A reset leaves nothing in TIME_WAIT to slow the next connect.
  int connect_for(leasewatch::Lease& lease, leasewatch::Connection& connection) {
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    const linger reset{1, 0};
    setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    lease.socket(connection, client);
    if (connect(client, name(), sizeof address_) != 0) std::abort();
    return client;
  }
  int accept_one() const { return accept(listener_, nullptr, nullptr); }

 private:
  sockaddr* name() { return reinterpret_cast<sockaddr*>(&address_); }

  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address_{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}};
};

double thread_cpu_ns() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
}

void time_connects(Loopback& loopback, const leasewatch::Route& route, long count) {
  leasewatch::Lease lease = route.wait(1000);
  lease.grant();
  const double started = thread_cpu_ns();
  for (long done = 0; done < count; ++done) {
    leasewatch::Connection connection{};
    const int client = loopback.connect_for(lease, connection);
    const int server = loopback.accept_one();
    close(client);
    close(server);
  }
  std::cout << "{\"ns\": " << (thread_cpu_ns() - started) / static_cast<double>(count) << "}\n" << std::flush;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  // System calls are cheaper in a process with one thread, as few services are.
  std::thread(pause).detach();
  const size_t sockets = std::strtoul(argv[3], nullptr, 10);
  const leasewatch::Pool pool({.client = "bench", .route_limit = 1000});
  std::vector<leasewatch::Route> routes(std::strtoul(argv[1], nullptr, 10));
  for (size_t index = 0; index < routes.size(); ++index)
    routes[index] = pool.route(("http://host" + std::to_string(index) + ":80").c_str());

  Loopback loopback;
  std::vector<leasewatch::Lease> held(std::strtoul(argv[2], nullptr, 10));
  for (size_t index = 0; index < held.size(); ++index) {
    held[index] = routes[index % routes.size()].wait(1000);
    held[index].grant();
    leasewatch::Connection connection{};
    if (index < sockets) loopback.connect_for(held[index], connection);
    held[index].request(1000);
  }
  std::cout << "{}\n" << std::flush;

  for (pollfd input{STDIN_FILENO, POLLIN, 0};;) {
    long count = 0;
    if (poll(&input, 1, 900) > 0) {
      if (!(std::cin >> count)) return 0;
      time_connects(loopback, routes.front(), count);
    }
    for (const leasewatch::Route& route : routes) {
      leasewatch::Lease lease = route.wait(1000);
      lease.grant();
      lease.release(LEASEWATCH_REUSED);
    }
  }
}
