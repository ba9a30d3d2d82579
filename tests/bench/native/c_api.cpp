// A lease and its return through leasewatch.h. Run it with and without the shim preloaded.

#include <benchmark/benchmark.h>
#include <leasewatch.h>

namespace {

const leasewatch::Route& route() {
  static const leasewatch::Pool pool({.client = "bench", .route_limit = 64, .pool_limit = 256});
  static const leasewatch::Route route = pool.route("https://reviews:443");
  return route;
}

void lease_and_return(benchmark::State& state) {
  const leasewatch::Route& shared = route();
  leasewatch::Connection connection{};
  for ([[maybe_unused]] auto round : state) {
    leasewatch::Lease lease = shared.wait(1000);
    lease.grant(&connection);
    lease.release(LEASEWATCH_REUSED, &connection);
    benchmark::DoNotOptimize(connection);
  }
}

// The warm-up spends what the stack budget has saved, which leaves its steady 0.5%.
BENCHMARK(lease_and_return)->MinWarmUpTime(0.2)->Threads(1)->Threads(2);

}  // namespace
