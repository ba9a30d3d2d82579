// A pool on leasewatch.h that is its own upstream and needs only libc, so that it runs on any libc and in a bare VM.
// It prints a line and waits for one after each of its two acts.

#include <arpa/inet.h>
#include <leasewatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { kUnreadBytes = 1000, kTimeoutMs = 60000 };

struct Call {
  leasewatch_lease lease;
  leasewatch_connection connection;
  int client;
  int server;
};

static void require(int condition) {
  if (condition) return;
  perror("tiny_pool");
  exit(1);
}

static int bound_socket(void) {
  const struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int fd = socket(AF_INET, SOCK_STREAM, 0);
  require(bind(fd, (const struct sockaddr*)&address, sizeof address) == 0);
  return fd;
}

// Leaves a response unread, or fails to connect if `upstream` is not listening.
static struct Call call(const leasewatch_route* route, int upstream) {
  static const char body[kUnreadBytes];
  struct sockaddr_in address;
  socklen_t length = sizeof address;
  require(getsockname(upstream, (struct sockaddr*)&address, &length) == 0);
  struct Call made = {.lease = leasewatch_wait(route, kTimeoutMs), .client = socket(AF_INET, SOCK_STREAM, 0)};
  require(made.client >= 0);
  leasewatch_grant(&made.lease, NULL);
  leasewatch_connecting(&made.lease, kTimeoutMs);
  leasewatch_socket(&made.lease, &made.connection, made.client);
  if (connect(made.client, (struct sockaddr*)&address, length) != 0) {
    leasewatch_failed(&made.lease, 0);
    leasewatch_release(&made.lease, &made.connection, LEASEWATCH_DISCARDED);
    close(made.client);
    return made;
  }
  leasewatch_connected(&made.lease);
  leasewatch_request(&made.lease, kTimeoutMs);
  made.server = accept(upstream, NULL, NULL);
  require(made.server >= 0 && write(made.server, body, sizeof body) == sizeof body);
  leasewatch_response(&made.lease, 200);
  return made;
}

static void checkpoint(void) {
  puts("{}");
  fflush(stdout);
  for (int letter = 0; letter != '\n' && letter != EOF;) letter = getchar();
}

int main(void) {
  const leasewatch_pool_options options = {.client = "tiny", .own_code = "call", .route_limit = 8};
  const leasewatch_pool pool = leasewatch_pool_open(&options);
  const leasewatch_route route = leasewatch_route_open(&pool, "tcp://upstream:1");
  const int listening = bound_socket();
  require(listen(listening, 8) == 0);

  const struct Call early = call(&route, listening);
  const struct Call lost = call(&route, listening);  // site
  checkpoint();

  call(&route, listening);
  call(&route, listening);
  struct Call returned = call(&route, listening);
  call(&route, bound_socket());
  close(early.server);
  leasewatch_release(&returned.lease, &returned.connection, LEASEWATCH_DISCARDED);
  close(returned.client);
  leasewatch_lost(&lost.lease);
  checkpoint();
  return 0;
}
