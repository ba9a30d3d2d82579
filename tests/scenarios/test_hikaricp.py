"""HikariCP, where the pool shows who holds a connection but not what they do with it."""

import json
import time

import pytest

from harness import incidents
from harness.java import HIKARICP
from harness.stage import QUIET_S, assert_counts_agree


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


def test_twin_is_quiet(stage):
    stage.assert_quiet(stage.run("ErrorBody", fixed=True))


def test_burst_gets_a_size(stage):
    assert "raise maximumPoolSize to" in incidents.undersized(stage).last["findings"][0]["advice"]


def test_long_work_is_never_abandoned_even_when_the_pool_closes_under_it(stage):
    run = stage.run("Healthy", close=True)
    run.checkpoint()
    time.sleep(QUIET_S)
    assert assert_counts_agree(run, run)["leased"] == 3
    run.resume()
    run.checkpoint()
    run.await_route(lambda route: route["leased"] <= 1)
    run.collect_garbage()
    run.finish()


def test_second_connection_inside_a_transaction_is_nested(stage):
    run = stage.run("Nested")
    run.checkpoint()
    stage.assert_site(run.await_finding("nested_lease", lambda finding: finding["count"] == 3))
    run.finish(["nested_lease"])


def test_evicted_connections_are_discards_and_a_closed_pool_is_named(stage):
    run = stage.run("Retired")
    run.checkpoint()
    run.collect_garbage()
    route = assert_counts_agree(run, run, ["leased", "idle"])
    assert (route["leased"], route["discarded"], route["reused"]) == (0, 3, 2)
    run.resume()
    run.checkpoint()
    stage.assert_site(run.await_finding("pool_shut_down"))
    run.finish(["pool_shut_down"])
