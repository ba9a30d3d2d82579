"""OkHttp's connections and its dispatcher, also under Retrofit."""

import pytest

from harness import pool_incidents as shared
from harness.http_pools import (
    all_but,
    each_of,
    http2_server,
    http_pool,
    leak_with_no_limit,
    slow_reader,
    upstream,
)
from harness.java import Programs
from harness.pools import incident_tests
from harness.product import Conversation, leasewatch
from harness.stage import QUIET_S

RETROFIT = Programs(("retrofit",), ("com.squareup.retrofit2:retrofit:3.0.0",))
JARS = {"5.5.1": "okhttp-jvm", "4.12.0": "okhttp", "3.14.9": "okhttp"}


def jar(version):
    return f"com.squareup.okhttp3:{JARS[version]}:{version}"


def connections(version, peer=upstream):
    without = all_but(shared.leak_mended, shared.cannot_connect, shared.attach_before_trouble)
    return http_pool(
        f"okhttp {version}", ("pools/okhttp",), (jar(version),), "", peer, proves_leak=True, without=without
    )


def dispatcher(version):
    def enqueuing(stage):
        stage.options["enqueue"] = True
        return upstream(stage)

    client, without = f"okhttp-dispatcher {version}", all_but(shared.slow_upstream, shared.attach_before_trouble)
    traits = {"without": without, "unlimited_wait_setting": "enqueue"}
    return http_pool(client, ("pools/okhttp",), (jar(version),), "maxRequestsPerHost", enqueuing, **traits)


test_leak = each_of(leak_with_no_limit, [connections("5.5.1"), connections("3.14.9")], [connections("4.12.0")])
test_leak_of_streams = each_of(leak_with_no_limit, others=[connections(version, http2_server) for version in JARS])
test_slow_reader = each_of(slow_reader, [connections("5.5.1")], [connections("3.14.9")])
test_connections = incident_tests(connections("5.5.1"), others=[connections("3.14.9")], usual=())
test_dispatcher = incident_tests(dispatcher("5.5.1"), others=[dispatcher("3.14.9")], usual=())


def queue_counts(stage, pool, server):
    run = stage.run("Crowd", threshold_s=300)
    run.checkpoint()

    def slots(wanted):
        return run.await_route(lambda route: route["client"] == pool.client and wanted(route))

    own = run.stats()
    route = slots(lambda route: (route["leased"], route["waiting"]) == (own["leased"], own["waiting"]) == (4, 64))
    assert (route["route"], route["limit"], route["pool_limit"]) == ("127.0.0.1", 4, 64)
    shared.assert_wait_is_risky(run, pool)
    run.resume()
    run.checkpoint()
    run.await_report(lambda report: [(route["leased"], route["waiting"]) for route in report["routes"]] == [(0, 0)] * 2)
    assert run.report()["dropped"]["hook_faults"] == 0


test_counts = each_of(queue_counts, [dispatcher("5.5.1")], [dispatcher("4.12.0"), dispatcher("3.14.9")])


def burst(stage, pool, server):
    run = stage.run("Bursts")
    run.checkpoint()
    finding = run.await_finding("pool_too_small")
    stage.assert_site(finding)
    assert (finding["client"], finding["evidence"]["limit"]) == (pool.client, 2)
    assert pool.limit_setting in finding["advice"]


def attach(stage, pool, server):
    service = stage.stack.enter_context(Conversation(stage.command("ErrorBody")))
    service.checkpoint()
    service.collect_garbage()
    assert leasewatch("attach", service.pid).returncode == 0
    stage.agent(service).await_finding("leaked", lambda finding: finding["count"] == 3)


test_burst_queues_in_the_dispatcher = each_of(burst, others=[dispatcher("5.5.1")])
test_attach = each_of(attach, others=[connections("5.5.1"), connections("3.14.9")])


def test_body_that_a_retrofit_callback_drops_is_a_leak_at_the_enqueue(stage):
    stage.programs = RETROFIT
    run = stage.run("Exports")
    run.checkpoint()
    run.await_route(lambda route: route["client"].startswith("okhttp-dispatcher") and route["reused"] == 3)
    # A thread of the dispatcher may have the last call on its stack for a moment longer.
    run.await_report(lambda report: run.collect_garbage() and any(route["leaked"] == 3 for route in report["routes"]))
    finding = run.await_finding("leaked", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert "@Streaming" in finding["advice"]
    run.resume()
    run.checkpoint()
    run.await_route(
        lambda route: route["client"].startswith("okhttp ") and (route["leases"], route["leased"]) == (4, 0)
    )
    assert run.finish(["leaked"], passing=["abandoned"])["findings"][0]["count"] == 3


@pytest.mark.matrix
def test_slot_in_which_retrofit_waits_for_a_body_is_in_use(stage):
    stage.programs = RETROFIT
    run = stage.run("Stalled")
    run.checkpoint()
    run.await_route(lambda route: (route["leased"], route["waiting"]) == (5, 15))
    run.watch.look_for(QUIET_S)
    assert "abandoned" not in run.watch.kinds()
