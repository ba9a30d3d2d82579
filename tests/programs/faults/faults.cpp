// Processes that are hard for an agent to keep in sight, or that take it to a limit.

#include <arpa/inet.h>
#include <fcntl.h>
#include <leasewatch.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>
#include <vector>

#include "tests/programs/native/stage.h"

using namespace stage;

namespace {

class Holder {
 public:
  explicit Holder(const char* client = "own pool") : pool_({.client = client}) { lease_.grant(); }

 private:
  leasewatch::Pool pool_;
  leasewatch::Lease lease_ = pool_.route("db://orders:5432").wait(1000);
};

void holds() {
  const Holder holder;
  checkpoint();
  execlp("sh", "sh", "-c", "echo {}; read -r line", nullptr);
}

// Its first pool finds only so many descriptors free. It then has room again, and makes another once the shim will try
// again.
void runs_out_of_descriptors() {
  const rlimit limit{64, 64};
  setrlimit(RLIMIT_NOFILE, &limit);
  std::vector<int> files;
  for (int file = 0; (file = open("/dev/null", O_RDONLY)) >= 0;) files.push_back(file);
  for (long count = number("free"); count > 0; --count, files.pop_back()) close(files.back());
  const Holder first;
  checkpoint();
  for (const int file : files) close(file);
  usleep(1'100'000);
  const Holder later;
  told_to_go(-1);
}

void closes_descriptors() {
  const Holder holder;
  closefrom(STDERR_FILENO + 1);
  const int own = open("/dev/null", O_RDONLY);
  checkpoint();
  require(own == STDERR_FILENO + 1 && open("/dev/null", O_RDONLY) == own + 1, "the service's descriptor numbers");
}

void ends_main_thread() {
  std::thread([main = pthread_self()] {
    pthread_join(main, nullptr);
    const Holder holder;
    checkpoint();
    _exit(0);
  }).detach();
  pthread_exit(nullptr);
}

// As vfork and posix_spawn do, it runs no fork handler, so the child has the table's descriptor until its exec.
void spawns() {
  const Holder holder;
  if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
    checkpoint();
    execlp("sh", "sh", "-c", "echo {}; read -r line", nullptr);
  }
  wait(nullptr);
}

// Each wave's processes live from one checkpoint to the next. As many again are gone at once.
void waves() {
  const Holder holder("long-lived");
  for (long wave = 0; wave < number("waves"); ++wave) {
    std::vector<pid_t> children;
    for (long count = 0; count < 2 * number("size"); ++count) {
      children.push_back(fork());
      require(children.back() >= 0, "a fork");
      if (children.back() != 0) continue;
      const Holder brief("short-lived");
      if (count % 2 == 0) pause();
      _exit(0);
    }
    checkpoint();
    for (const pid_t child : children) kill(child, SIGKILL);
    for (const pid_t child : children) waitpid(child, nullptr, 0);
    checkpoint();
  }
}

// With no listener, a socket that connects to its own port opens simultaneously with itself.
int connect_to_itself(leasewatch::Lease& lease, leasewatch::Connection& connection) {
  const int fd = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* name = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  lease.socket(connection, fd);
  require(bind(fd, name, length) == 0 && getsockname(fd, name, &length) == 0 && connect(fd, name, length) == 0,
          "a connect");
  return fd;
}

// Two sockets, one at each checkpoint, and then neither.
void connects() {
  const leasewatch::Pool pool({.client = "own pool"});
  const leasewatch::Route route = pool.route("db://orders:5432");
  std::array<leasewatch::Lease, 2> leases;
  std::vector<int> sockets;
  for (leasewatch::Lease& lease : leases) {
    lease = route.wait(1000);
    lease.grant();
    checkpoint();
    leasewatch::Connection connection{};
    sockets.push_back(connect_to_itself(lease, connection));
  }
  checkpoint();
  for (const int fd : sockets) close(fd);
  checkpoint();
}

void descend(long depth) {
  if (depth > 0) return descend(depth - 1);
  const Holder holder;
  checkpoint();
}

void deep() { descend(number("depth")); }

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv,
             {{"holds", holds},
              {"runs_out_of_descriptors", runs_out_of_descriptors},
              {"closes_descriptors", closes_descriptors},
              {"ends_main_thread", ends_main_thread},
              {"spawns", spawns},
              {"waves", waves},
              {"connects", connects},
              {"deep", deep}});
}
