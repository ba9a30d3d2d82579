"""The Netty client of the AWS SDK for Java 2, under S3's asynchronous client."""

from harness import pool_incidents as shared
from harness.http_pools import NEED_A_THREAD, counts_when_cancelled_callers_stay_queued, each_of, http_pool
from harness.pools import incident_tests
from harness.stage import assert_counts_agree


def aws(version, java=None):
    jars = tuple(f"software.amazon.awssdk:{part}:{version}" for part in ("s3", "netty-nio-client"))
    without = (*NEED_A_THREAD, shared.attach_after_leak, shared.counts_with_cancellations)
    return http_pool(f"aws-netty {version}", ("pools/aws_netty",), jars, "maxConcurrency", java=java, without=without)


NEWEST, OLDEST = aws("2.59.7"), aws("2.17.295", 8)
test_incident = incident_tests(NEWEST, others=[OLDEST], usual=(shared.leak,))
test_counts = each_of(counts_when_cancelled_callers_stay_queued, others=[NEWEST, OLDEST])


def cancelled_in_the_queue(stage, pool, server):
    """The SDK's own count keeps them until their turn, though their callers have been told."""
    run = stage.run("Crowd", threshold_s=300, cancel=True, races=0)
    own = run.checkpoint()
    assert (own["leased"], own["waiting"]) == (4, 64)
    run.await_route(lambda route: (route["leased"], route["waiting"], route["wait_timeouts"]) == (4, 32, 0))
    run.resume()
    own = run.checkpoint()
    route = assert_counts_agree(run, run)
    assert (route["leased"], route["waiting"], route["leases"]) == (0, 0, 1 + own["leases"])


test_cancelled_call_is_no_waiter = each_of(cancelled_in_the_queue, others=[NEWEST, OLDEST])
