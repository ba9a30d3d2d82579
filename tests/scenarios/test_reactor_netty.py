"""Reactor Netty, by itself and under WebClient."""

import pytest

from harness import pool_incidents as shared
from harness.http_pools import (
    NEED_A_THREAD,
    counts_when_cancelled_callers_stay_queued,
    each_of,
    http_pool,
    own_server,
    reactor_netty,
)
from harness.incidents import in_matrix
from harness.java import Programs
from harness.pools import incident_tests, set_up
from harness.shop import Shop, ShopJvm, shop_with
from harness.stage import assert_counts_agree

NEWEST, OLDEST = "1.4.0", "1.0.39"
FOLDERS = ("pools/reactor_netty", "http2_server")
WITHOUT = (*NEED_A_THREAD, shared.counts_with_cancellations)


def http1(version, java=None):
    return http_pool(
        f"reactor-netty {version}", FOLDERS, (reactor_netty(version),), "maxConnections", java=java, without=WITHOUT
    )


def http2(version, java=None):
    without = (*WITHOUT, shared.cannot_connect, shared.attach_after_leak)
    client, peer = f"reactor-netty-http2 {version}", own_server(streams=True)
    return http_pool(client, FOLDERS, (reactor_netty(version),), "maxConnections", peer, java=java, without=without)


test_http1 = incident_tests(http1(NEWEST), http1(OLDEST, 8), usual=(shared.leak, shared.attach_after_leak))
test_http2 = incident_tests(http2(NEWEST), others=[http2(OLDEST, 8)], usual=(shared.leak,))
test_counts = each_of(
    counts_when_cancelled_callers_stay_queued, [http1(NEWEST)], [http1(OLDEST), http2(NEWEST), http2(OLDEST)]
)


@pytest.mark.parametrize(
    "pool",
    [
        in_matrix(http2(NEWEST), id="accepted"),
        in_matrix(http1(NEWEST), id="refused"),
        in_matrix(http1(OLDEST), id="refused-oldest"),
    ],
)
def test_lease_that_begins_with_an_offer_of_http2_is_counted_once(stage, pool):
    set_up(stage, pool)
    run = stage.run("ErrorBody", upgrade=True)
    assert run.checkpoint()["wait_timeouts"] == 3
    stage.assert_site(run.await_finding("abandoned", lambda finding: finding["count"] == 3))
    route = assert_counts_agree(run, run, ["leased", "wait_timeouts"])
    assert (route["leases"], route["limit"]) == (23, 3)
    assert len(run.finish(["abandoned"])["routes"]) == 1


def webclient(spring, netty):
    return Programs(
        ("webclient",),
        (reactor_netty(netty), *(f"org.springframework:spring-{part}:{spring}" for part in ("webflux", "context"))),
        17,
    )


WEBCLIENTS = [
    pytest.param(webclient("7.0.0", NEWEST), id="spring-7"),
    in_matrix(webclient("5.3.39", OLDEST), id="spring-5"),
]


@pytest.mark.parametrize("programs", WEBCLIENTS)
def test_site_is_the_line_that_built_the_call_whatever_thread_subscribes(stage, programs):
    stage.programs = programs
    run = stage.run("Reviews")
    run.checkpoint()
    finding = run.await_finding("abandoned", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert finding["evidence"]["statuses"] == {"206": 3}
    assert "exchangeToMono" in finding["advice"]
    assert run.finish(["abandoned"])["routes"][0]["leases"] == 6


@pytest.mark.matrix
@pytest.mark.parametrize("programs", WEBCLIENTS)
def test_exchange_to_mono_releases_the_body(stage, programs):
    stage.programs = programs
    assert stage.assert_quiet(stage.run("Reviews", fixed=True))["routes"][0]["reused"] == 6


def test_spring_boot_service_gets_the_line_of_a_webclient_leak(cleanup):
    programs = shop_with(("shop_webclient",), ("org.springframework:spring-webflux:6.2.7", reactor_netty("1.2.6")))
    shop = cleanup.enter_context(Shop(cleanup.enter_context(ShopJvm(programs)))).start()
    shop.call("/mended/rating", 5)
    shop.call("/rating", 3)
    finding = shop.await_finding("abandoned", wanted=lambda finding: finding["count"] == 3, route=shop.payments.url)
    shop.assert_line(finding["site"], "site rating")
    route = shop.jvm.watcher.await_route(lambda route: route["route"] == shop.payments.url)
    assert (route["client"], route["limit"], route["leased"], route["reused"]) == ("reactor-netty 1.2.6", 500, 3, 5)


@pytest.mark.matrix
@pytest.mark.kernel
def test_gateway_filter_that_drops_the_body_gets_the_gateways_advice(stage):
    starter = "org.springframework.cloud:spring-cloud-starter-gateway-server-webflux:4.3.0"
    stage.programs = Programs(("gateway",), (starter,), 17)
    run = stage.run("Gateway")
    run.checkpoint()
    finding = run.await_finding("abandoned", lambda finding: finding["count"] == 3)
    assert any(".NettyRoutingFilter." in frame["function"] for frame in finding["stack"])
    assert finding["evidence"]["sockets"] == {"ESTABLISHED": 3}
    assert "CLIENT_RESPONSE_CONN_ATTR" in finding["advice"]
    # Its pool has no limit, so the missing acquire timeout is no risk.
    assert [finding["kind"] for finding in run.finish(["abandoned"])["findings"]] == ["abandoned"]
