/* leasewatch.h from C, with nothing else. */

#include <leasewatch.h>
#include <stddef.h>

int main(void) {
  const leasewatch_pool_options options = {"plain C", NULL, 1, 0, 0};
  leasewatch_pool pool = leasewatch_pool_open(&options);
  const leasewatch_route route = leasewatch_route_open(&pool, "redis://cache:6379");
  const leasewatch_lease first = leasewatch_wait(&route, 10);
  leasewatch_lease second;
  leasewatch_grant(&first, NULL);
  second = leasewatch_wait(&route, 10);
  leasewatch_give_up(&second, 1);
  leasewatch_release(&first, NULL, LEASEWATCH_REUSED);
  leasewatch_release(&first, NULL, LEASEWATCH_ABORTED);
  leasewatch_pool_close(&pool);
  return dlerror() != NULL;
}
