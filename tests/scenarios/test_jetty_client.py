"""Jetty's HttpClient."""

from harness import pool_incidents as shared
from harness.http_pools import (
    NEED_A_THREAD,
    each_of,
    http2_server,
    http_pool,
    leak_with_no_limit,
    slow_reader,
    upstream,
)
from harness.pools import incident_tests


def jetty(version, suffix="", transport=None):
    major = int(version.split(".")[0])
    artifact = f"org.eclipse.jetty.http2:{transport}" if transport else "org.eclipse.jetty:jetty-client"
    return http_pool(
        f"jetty-client {version}",
        ("pools/jetty", f"pools/jetty{major}"),
        (f"{artifact}:{version}{suffix}",),
        "maxConnectionsPerDestination",
        http2_server if transport else upstream,
        release=17,
        without=NEED_A_THREAD,
        unlimited_wait_setting="Request.timeout",
    )


NEWEST, OLDEST = jetty("12.1.15"), jetty("9.4.53", ".v20231009")
test_incident = incident_tests(NEWEST, OLDEST, usual=(shared.leak, shared.counts_with_cancellations))
test_unlimited_wait = each_of(shared.unlimited_wait, others=[NEWEST, OLDEST])
test_slow_reader = each_of(slow_reader, others=[NEWEST, OLDEST])


def unread_until_the_idle_timeout(stage, pool, server):
    run = stage.run("ErrorBody", threshold_s=300, idleTimeout=5000)
    run.checkpoint()
    finding = run.await_finding("abandoned", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert "will not recover" not in finding["advice"]
    assert run.await_route()["timeouts"]["read"].startswith("5")
    run.await_route(lambda route: route["leased"] == 0 == run.stats()["leased"])


test_body_that_the_idle_timeout_ends_stays_on_record = each_of(unread_until_the_idle_timeout, others=[NEWEST, OLDEST])

STREAMS = [
    jetty("12.1.15", "", "jetty-http2-client-transport"),
    jetty("9.4.53", ".v20231009", "http2-http-client-transport"),
]
test_leak_of_streams = each_of(leak_with_no_limit, others=STREAMS)
