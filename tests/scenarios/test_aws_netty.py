"""The Netty client of the AWS SDK for Java 2, under S3's asynchronous client."""

from harness import pool_incidents as shared
from harness.http_pools import NEED_A_THREAD, NEED_CANCELLING, counts_when_cancelled_callers_stay_queued, each_of, http_pool
from harness.pools import incident_tests


def aws(version, java=None):
    jars = tuple(f"software.amazon.awssdk:{part}:{version}" for part in ("s3", "netty-nio-client"))
    without = (*NEED_A_THREAD, shared.attach_after_leak, *NEED_CANCELLING)
    return http_pool(f"aws-netty {version}", ("pools/aws_netty",), jars, "maxConcurrency", java=java, without=without)


NEWEST, OLDEST = aws("2.59.7"), aws("2.17.295", 8)
test_incident = incident_tests(NEWEST, others=[OLDEST], usual=(shared.leak,))
test_counts = each_of(counts_when_cancelled_callers_stay_queued, others=[NEWEST, OLDEST])
