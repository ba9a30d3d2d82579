/* Opens argv[1] pools and holds argv[2] leases on the first, all at once, and then gives everything back. */

#include <leasewatch.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef OWN_SANITIZER_OPTIONS
const char* __asan_default_options(void) { return "exitcode=42"; }
#endif

int main(int count, char** words) {
  if (count < 3) return 2;
  const size_t pool_count = strtoul(words[1], NULL, 10);
  const size_t lease_count = strtoul(words[2], NULL, 10);
  leasewatch_pool* pools = calloc(pool_count, sizeof *pools);
  leasewatch_lease* leases = calloc(lease_count, sizeof *leases);
  for (size_t at = 0; at < pool_count; ++at) {
    /* Pools of one name and one line could share a record. */
    char name[32];
    snprintf(name, sizeof name, "crowd %zu", at);
    const leasewatch_pool_options options = {name, NULL, 0, 0, 0};
    pools[at] = leasewatch_pool_open(&options);
  }
  const leasewatch_route route = leasewatch_route_open(pools, "redis://cache:6379");
  for (size_t at = 0; at < lease_count; ++at) {
    leases[at] = leasewatch_wait(&route, 10);
    leasewatch_grant(&leases[at], NULL);
  }
  for (size_t at = 0; at < lease_count; ++at) leasewatch_release(&leases[at], NULL, LEASEWATCH_REUSED);
  for (size_t at = 0; at < pool_count; ++at) leasewatch_pool_close(&pools[at]);
  /* A third word asks for a fault that a sanitizer finds. */
  const int fault = count > 3 ? *(volatile char*)(leases + lease_count) : 0;
  free(leases);
  free(pools);
  return fault;
}
