"""Incidents on libcurl, and their quiet twins."""

import time

import pytest

from harness import native
from harness.stage import QUIET_S, Stage
from harness.upstream import FullBacklog

SOURCE = native.SOURCES / "curl_incidents.cpp"


class Curl:
    def __init__(self, stage, build, events):
        self.stage, self.build, self.events = stage, build, events

    def run(self, scenario, **options):
        env = native.libcurl_environment(self.build)
        return native.start(self.stage, "curl_incidents", scenario, env, events=self.events, **options)

    def assert_quiet(self, scenario, **options):
        """Returns the route."""
        run = self.run(scenario, **options)
        run.checkpoint()
        run.watch.look_for(QUIET_S)
        (route,) = run.finish()["routes"]
        assert route["client"].startswith(f"libcurl {native.CURRENT_LIBCURL if self.build == 'current' else ''}")
        return route


def variants():
    """Each value of each choice runs by default, and every combination with --matrix."""
    usual = {("debian", False, 0), ("current", True, 1)}
    for build in ("debian", "current"):
        for tls in (False, True):
            for events in (0, 1):
                marks = [] if tls else [pytest.mark.kernel]
                marks += [] if (build, tls, events) in usual else [pytest.mark.matrix]
                name = f"{build}-{'tls' if tls else 'http'}-{'socket_action' if events else 'perform'}"
                yield pytest.param((build, tls, events), id=name, marks=marks)


@pytest.fixture(params=variants())
def curl(request, cleanup):
    build, tls, events = request.param
    return Curl(Stage(cleanup, tls, kernel=not tls), build, events)


def assert_site(holder, marker, function):
    native.assert_site(holder, SOURCE, marker, f"shop::{function}")


def test_paused_transfers_are_abandoned_and_queued_ones_wait(curl):
    run = curl.run("paused", limit=2)
    run.checkpoint()
    finding = run.await_finding("abandoned", lambda finding: finding["count"] == 2)
    assert_site(finding, "paused", "paused")
    assert "curl_easy_pause" in finding["advice"]
    route = run.await_route(lambda route: route["waiters"] and route["waiters"][0]["site"])
    assert (route["route"], route["pool"], route["status"]) == (curl.stage.upstream.url, "shop::paused", "starved")
    assert (route["limit"], route["leased"], route["waiting"]) == (2, 2, 3)
    assert_site(route["waiters"][0], "victim", "add_victims")
    assert route["waiters"][0]["estimated"]
    assert bool(route["holders"][0]["sockets"]) == curl.stage.kernel
    assert "private-path" not in str(run.finish(["abandoned"]))

    route = curl.assert_quiet("paused", limit=2, fixed=1)
    assert (route["leases"], route["reused"]) == (5, 5)


@pytest.mark.parametrize("rounds", [1, 6])
def test_a_multi_handle_that_is_not_driven_is_abandoned_until_it_is(curl, rounds):
    run = curl.run("undriven", limit=2, rounds=rounds)
    run.checkpoint()
    curl.stage.upstream.release()
    assert_site(run.await_finding("abandoned", lambda finding: finding["count"] == 2), "undriven", "undriven")
    assert run.await_route()["waiting"] == 3
    run.resume()
    assert run.checkpoint()["succeeded"] == 5
    run.await_route(lambda route: route["abandoned_withdrawn"] == 2 and route["reused"] == 5)
    run.finish(passing=["abandoned"])


def test_finished_transfers_that_are_never_removed_hold_nothing(curl):
    route = curl.assert_quiet("never_removed", limit=2)
    assert (route["leases"], route["leased"], route["reused"]) == (5, 0, 5)


@pytest.mark.parametrize(("limit", "option"), [("limit", "MAX_HOST_CONNECTIONS"), ("total", "MAX_TOTAL_CONNECTIONS")])
def test_an_undersized_limit_gets_a_size(curl, limit, option):
    run = curl.run("bursts", **{limit: 2})
    assert run.checkpoint()["succeeded"] == 36
    finding = run.await_finding("pool_too_small")
    assert_site(finding, "burst", "bursts")
    assert f"raise CURLMOPT_{option} to 12" in finding["advice"]
    run.await_route(lambda route: (route["leases"], route["reused"], route["idle"]) == (36, 36, 2))
    assert curl.stage.upstream.accepted == 2
    run.finish(["pool_too_small"])
    assert curl.assert_quiet("bursts", **{limit: 12})["leases"] == 36


@pytest.mark.parametrize("hold", ["head", "body"])
def test_a_silent_upstream_is_a_hung_read(curl, hold):
    run = curl.run("held_up", limit=2, query=f"hold={hold}")
    run.checkpoint()
    finding = run.await_finding("hung_read", lambda finding: finding["count"] == 2)
    assert_site(finding, "held_up", "held_up")
    assert "CURLOPT_LOW_SPEED_TIME" in finding["advice"]
    run.finish(["hung_read"])
    assert curl.assert_quiet("held_up", limit=2, victims=0, query=f"hold={hold}")["leases"] == 2


def test_a_full_backlog_is_a_connect_stall(curl):
    curl.stage.use(FullBacklog())
    url = curl.stage.upstream.url.replace("http", "https" if curl.stage.tls else "http")
    run = curl.run("held_up", limit=2, url=url)
    run.checkpoint()
    finding = run.await_finding("connect_stall", lambda finding: finding["count"] == 2)
    assert_site(finding, "held_up", "held_up")
    assert finding["evidence"]["phases"] == {"connecting": 2}
    run.finish(["connect_stall"])
    curl.assert_quiet("held_up", limit=2, victims=0, url=url)


def test_a_timeout_while_queued_is_a_wait_timeout(curl):
    run = curl.run("held_up", limit=2, query="hold=head", timeout=60_000, victim_timeout=200, finish=1)
    run.checkpoint()
    run.await_route(lambda route: route["leased"] == 2)
    time.sleep(0.4)  # at least the victims' timeout, which has been running since before the checkpoint
    curl.stage.upstream.release()
    run.resume()
    assert run.checkpoint()["timed_out"] == 3
    route = run.await_route(lambda route: route["wait_timeouts"] == 3)
    assert (route["leases"], route["leased"], route["waiting"]) == (2, 0, 0)


@pytest.mark.parametrize(
    ("reason", "options"),
    [
        ("server_close", {"query": "close=1"}),
        ("aborted", {"abort": 1}),
        ("closed_unread", {"query": "status=503", "fail_on_error": 1}),
    ],
)
def test_churn_has_its_reason(curl, reason, options):
    run = curl.run("steady", **options)
    run.checkpoint()
    finding = run.await_finding("connection_churn", lambda finding: finding["count"] == 60)
    assert_site(finding, "steady", "steady")
    assert finding["evidence"]["reasons"] == {reason: 60}
    assert curl.stage.upstream.accepted == 60
    run.finish(["connection_churn"])


def test_a_kept_handle_is_quiet_and_each_redirect_is_a_lease(curl):
    route = curl.assert_quiet("steady", query="redirect=/elsewhere")
    assert (route["leases"], route["reused"]) == (120, 120)
    assert (curl.stage.upstream.requests, curl.stage.upstream.accepted) == (120, 1)


def test_a_handle_per_request_is_found_unless_it_shares_connections(curl):
    run = curl.run("handle_per_request")
    run.checkpoint()
    finding = run.await_finding("pool_per_request", lambda finding: finding["count"] == 60)
    assert_site(finding, "made", "handle_per_request::operator()")
    run.finish(["pool_per_request"])
    route = curl.assert_quiet("handle_per_request", share=1)
    assert (route["leases"], route["reused"]) == (60, 60)


def test_retries_on_dead_connections_are_stale_connections(curl):
    run = curl.run("dropped")
    run.checkpoint()
    finding = run.await_finding("stale_connections", lambda finding: finding["evidence"]["retries"] == 3)
    assert_site(finding, "dropped", "dropped")
    (route,) = run.finish(["stale_connections"])["routes"]
    assert (route["leases"], route["reused"]) == (curl.stage.upstream.requests, 4)


def test_cancelled_transfers_end_their_leases_and_their_waits(curl):
    run = curl.run("cancelled", limit=2)
    run.checkpoint()
    run.await_route(lambda route: [(group["status"], group["count"]) for group in route["holders"]] == [(200, 2)])
    run.resume()
    run.checkpoint()
    # Some versions keep the connection of a handle that is cleaned up without being removed first.
    route = run.await_route(lambda route: route["discarded"] and route["discarded"] + route["idle"] == 2)
    assert (route["leases"], route["leased"], route["waiting"], route["reused"]) == (2, 0, 0, route["idle"])
