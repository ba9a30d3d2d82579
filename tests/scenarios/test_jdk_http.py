"""java.net.http."""

import pytest

from harness import pool_incidents as shared
from harness.http_pools import all_but, each_of, http2_server, http_pool, leak_with_no_limit, slow_reader, upstream
from harness.pools import incident_tests


def jdk(java, peer=upstream):
    without = all_but(shared.leak_mended, shared.attach_before_trouble)
    return http_pool(f"java.net.http {java}", ("pools/jdk_http",), (), "", peer, 11, without, java=java)


test_leak = each_of(leak_with_no_limit, [jdk(25), jdk(11)], [jdk(17), jdk(21)])
test_slow_reader = each_of(slow_reader, [jdk(25)], [jdk(11)])
test_incident = incident_tests(jdk(25), others=[jdk(11)], usual=())


def unread_streams(stage, pool, server):
    """The first request is a lease on the connection, and after the upgrade one on a stream."""
    run = stage.run("ErrorBody")
    run.checkpoint()
    stage.assert_site(run.await_finding("abandoned", lambda finding: finding["count"] == 3))
    run.await_route(lambda route: (route["leases"], route["leased"]) == (27, 3))
    run.finish(["abandoned"])


test_unread_streams = each_of(unread_streams, others=[jdk(25, http2_server), jdk(11, http2_server)])


@pytest.mark.matrix
@pytest.mark.kernel
def test_unread_bodies_under_tls_have_their_sockets(stage):
    stage.tls, stage.programs = True, jdk(17).programs
    run = stage.run("ErrorBody")
    run.checkpoint()
    finding = run.await_finding("abandoned", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert (finding["route"], finding["evidence"]["sockets"]) == (stage.upstream.url, {"ESTABLISHED": 3})
    assert run.finish(["abandoned"])["routes"][0]["leases"] == 26
