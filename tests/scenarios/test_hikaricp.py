"""HikariCP: the shared incidents on PostgreSQL, and what is its own on H2 in memory."""

import json

import pytest

from harness import incidents
from harness.databases import POSTGRESQL_DRIVER
from harness.java import HIKARICP, hikaricp
from harness.pool_incidents import ALL
from harness.pools import Pool, incident_tests, postgresql, set_up
from harness.stage import QUIET_S, assert_counts_agree


def pool(version, **traits):
    route = "jdbc:postgresql://127.0.0.1:{port} (orders)"
    programs = hikaricp(version, POSTGRESQL_DRIVER)
    return Pool(f"hikaricp {version}", programs, postgresql, "maximumPoolSize", route, **traits)


NEWEST = pool("7.1.0")
test_incident = incident_tests(NEWEST, oldest=pool("2.4.3", java=8, own_leases=1), usual=ALL)


@pytest.fixture
def stage(stage):
    stage.programs = HIKARICP
    return stage


def test_leak_is_proven_and_the_route_has_no_credentials(stage):
    report = incidents.leak(stage).last
    assert report["routes"][0]["route"] == "jdbc:h2 (orders)"
    assert "close the Connection" in report["findings"][0]["advice"]
    assert "hunter2" not in json.dumps(report)


def test_leak_is_proven_even_if_the_pool_closes_before_any_collection(stage):
    run = stage.run("ErrorBody", close=True)
    run.checkpoint()
    (finding,) = run.finish(["leaked"])["findings"]
    stage.assert_site(finding)
    assert finding["count"] == 3


def test_long_work_is_never_abandoned_even_when_the_pool_closes_under_it(stage):
    run = stage.run("Healthy", close=True)
    run.checkpoint()
    run.watch.look_for(QUIET_S)
    assert assert_counts_agree(run, run)["leased"] == 3
    run.resume()
    run.checkpoint()
    run.await_route(lambda route: route["leased"] <= 1)
    run.collect_garbage()
    run.finish()


def test_pool_per_query_is_one_finding_and_one_series(stage):
    run = stage.run("PoolPerQuery")
    run.checkpoint()
    stage.assert_site(run.await_finding("pool_per_request", lambda finding: finding["count"] == 60))
    assert [sample.value for sample in run.samples() if sample.name == "leasewatch_leases_total"] == [60]
    run.finish(["pool_per_request"])


def test_evicted_connections_are_discards(stage):
    run = stage.run("Retired")
    run.checkpoint()
    run.collect_garbage()
    route = assert_counts_agree(run, run, ["leased", "idle"])
    assert (route["leased"], route["discarded"], route["reused"]) == (0, 3, 2)
    run.finish()


ROUTES = {
    "jdbc:postgresql://db:5432/hunter2?user=clerk&password=hunter2": "jdbc:postgresql://db:5432",
    "jdbc:postgresql://a:1,[::1]:2/shop": "jdbc:postgresql://a:1,[::1]:2",
    "jdbc:mysql://clerk:hunter2@db/shop": "jdbc:mysql://db",
    "jdbc:mysql://clerk:1234/hunter2@db/shop": "jdbc:mysql",
    "jdbc:mysql://clerk:hunter2@hunter2@db/shop": "jdbc:mysql",
    "jdbc:mysql://(host=db,password=hunter2)/shop": "jdbc:mysql",
    "jdbc:mysql:loadbalance://a,b/shop": "jdbc:mysql://a,b",
    "jdbc:sqlserver://db:1433;user=clerk;password=hunter2": "jdbc:sqlserver://db:1433",
    "jdbc:sqlserver://db;password=x@hunter2": "jdbc:sqlserver",
    "jdbc:oracle:thin:clerk/hunter2@//db:1521/shop": "jdbc:oracle://db:1521",
    "jdbc:oracle:thin:clerk/hunter2@db:1521:shop": "jdbc:oracle://db:1521",
    "jdbc:oracle:thin:clerk/x@hunter2/y@db:1521:shop": "jdbc:oracle",
    "jdbc:sqlite:/hunter2/shop.db": "jdbc:sqlite",
    "hunter2": "jdbc",
}


def test_route_takes_only_the_driver_and_the_hosts_from_a_url(stage):
    run = stage.run("Urls", urls=" ".join([*ROUTES, "jdbc:db2://named/shop:password=hunter2"]))
    run.checkpoint()
    expected = {f"{route} (pool{number})" for number, route in enumerate(ROUTES.values())} | {"jdbc:db2://named"}
    assert {route["route"] for route in run.finish()["routes"]} == expected


@pytest.mark.matrix
@pytest.mark.kernel
def test_on_postgresql_long_queries_are_seen_with_their_sockets(stage):
    server = set_up(stage, NEWEST)
    run = stage.run("LongQueries")
    run.checkpoint()
    run.await_route(lambda route: route["leased"] == 2)
    run.resume()
    finding = run.await_finding("slow_upstream", lambda finding: finding["count"] == 2)
    stage.assert_site(finding)
    assert finding["route"] == NEWEST.route.format(port=server.port)
    assert finding["evidence"]["sockets"] == {"ESTABLISHED": 2}
    run.finish(["slow_upstream"])
