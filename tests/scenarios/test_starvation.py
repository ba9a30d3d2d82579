"""Pools that are empty although no lease is lost."""

import os
import signal
import time

import pytest

from harness.stage import QUIET_S, assert_counts_agree
from harness.upstream import FullBacklog


def start_traffic(stage, **options):
    run = stage.run("SteadyTraffic", **options)
    run.checkpoint()
    return run


def test_burst_on_default_limits_gets_a_size_that_ends_the_timeouts(each_stage):
    stage = each_stage
    run = stage.run("Bursts")
    assert run.checkpoint()["wait_timeouts"] > 0
    finding = run.await_finding("pool_too_small")
    stage.assert_site(finding)
    assert "The route's limit of 2 binds; the pool's total of 20 does not." in finding["summary"]
    route = assert_counts_agree(run, run)
    assert route["leases"] == stage.upstream.requests
    run.await_route(lambda route: route["status"] == "ok")
    assert "default_limits" in run.await_finding("risky_config")["evidence"]["settings"]
    (finding,) = (f for f in run.finish(["pool_too_small"])["findings"] if f["kind"] == "pool_too_small")

    size = finding["evidence"]["suggested_limit"]
    assert 20 < size <= 30
    twin = stage.run("Bursts", limit=size, total=finding["evidence"]["suggested_pool_limit"])
    assert stage.assert_quiet(twin)["routes"][0]["wait_timeouts"] == 0


def test_burst_against_the_total_names_the_total(stage):
    run = stage.run("Bursts", limit=50, total=2)
    run.checkpoint()
    finding = run.await_finding("pool_too_small")
    assert finding["evidence"]["binding_limit"] == "pool"
    assert "setMaxTotal" in finding["advice"]
    run.finish(["pool_too_small"])


def test_long_polls_with_a_read_timeout_are_long_holders(each_stage):
    stage = each_stage
    run = stage.run("LongPolls", readTimeout=5000, pollTimeout=30_000)
    run.checkpoint()
    stage.assert_site(run.await_finding("long_holders", lambda finding: finding["count"] == 3))
    route = run.await_route(
        lambda route: route["waiters"] and route["waiters"][0]["site"] and route["holders"][0]["count"] == 3
    )
    stage.assert_site(route["holders"][0])
    stage.assert_site(route["waiters"][0], "victim")
    assert (route["holders"][0]["phase"], route["holders"][0]["timeouts"]["read"]) == ("awaiting response", "30 s")
    assert route["timeouts"] == {"lease": "1 s", "connect": "20 s", "read": "5 s to 30 s"}
    run.finish(["long_holders"])


def test_long_polls_with_no_read_timeout_stop_looking_hung_once_one_comes_back(stage):
    run = stage.run("LongPolls")
    run.checkpoint()
    assert "may be a long poll" in run.await_finding("hung_read")["summary"]
    stage.assert_site(run.await_finding("long_holders"))
    run.finish(["long_holders"], passing=["hung_read"])


def test_long_polls_in_a_pool_of_their_own_are_quiet(each_stage):
    each_stage.assert_quiet(each_stage.run("LongPolls", fixed=True))


def test_slow_upstream_ends_when_it_recovers(each_stage):
    stage = each_stage
    stage.upstream.defaults["delay"] = 0.02
    run = start_traffic(stage, threshold_s=30, warmUp=40)
    stage.upstream.defaults["delay"] = 2
    run.resume()
    run.checkpoint()
    finding = run.await_finding("slow_upstream")
    stage.assert_site(finding)
    assert finding["evidence"]["norm_ms"] < 300 < 1000 < finding["evidence"]["response_ms"]
    assert "A restart will not help" in finding["advice"]

    stage.upstream.defaults["delay"] = 0.02
    run.await_route(lambda route: route["status"] == "ok")
    run.watch.look_for(QUIET_S)
    assert not any(f["active"] for f in run.finish(["slow_upstream"])["findings"] if f["kind"] == "slow_upstream")


def test_server_that_never_answers_is_a_hung_read(each_stage):
    stage = each_stage
    run = start_traffic(stage, query="hold=head", stuck=True)
    run.resume()
    run.checkpoint()
    finding = run.await_finding("hung_read", lambda finding: finding["count"] == 4)
    stage.assert_site(finding)
    assert "socketTimeout" in finding["advice"]
    assert finding["evidence"].get("sockets") == ({"ESTABLISHED": 4} if stage.kernel else None)
    assert_counts_agree(run, run, ["leased"])
    run.finish(["hung_read"])


@pytest.mark.parametrize("connect_timeout_ms", [0, 1500])
@pytest.mark.parametrize("kernel", [pytest.param(True, marks=pytest.mark.kernel), False])
def test_unanswered_syns_are_a_connect_stall(stage, connect_timeout_ms, kernel):
    stage.use(FullBacklog())
    run = start_traffic(stage, connectTimeout=connect_timeout_ms, stuck=True)
    run.resume()
    run.checkpoint()
    finding = run.await_finding(
        "connect_stall", lambda f: f["site"] and (not kernel or f["evidence"].get("retransmits"))
    )
    stage.assert_site(finding)
    assert list(finding["evidence"]["phases"]) == ["connecting"]
    if kernel:
        assert list(finding["evidence"]["sockets"]) == ["SYN_SENT"]
        assert run.metric("socket_retransmits_total") > 0
    run.finish(["connect_stall"])


def test_silent_tls_peer_is_a_stall_in_the_handshake(stage):
    stage.tls = True
    stage.upstream.shutdown()
    run = start_traffic(stage, stuck=True)
    run.resume()
    run.checkpoint()
    finding = run.await_finding("connect_stall", lambda finding: finding["count"] == 4)
    assert finding["evidence"]["phases"] == {"handshake": 4}
    run.finish(["connect_stall"])


@pytest.mark.parametrize(
    "options",
    [{"query": "delay=0.02"}, {"query": "hold=head", "readTimeout": 200, "pause": 300}],
    ids=["upstream-answers", "read-timeout-set"],
)
def test_steady_traffic_twin_is_quiet(each_stage, options):
    run = start_traffic(each_stage, warmUp=0 if "readTimeout" in options else 5, **options)
    run.resume()
    each_stage.assert_quiet(run)


def test_old_leases_in_good_order_are_quiet_even_across_a_stop(each_stage):
    stage = each_stage
    run = stage.run("Healthy")
    run.checkpoint()
    run.collect_garbage()
    route = run.await_route(lambda route: route["leased"] == 5 and route["idle"] == 1)
    os.kill(route["pid"], signal.SIGSTOP)
    time.sleep(QUIET_S)
    os.kill(route["pid"], signal.SIGCONT)
    run.watch.look_for(QUIET_S)
    route = assert_all_phases_show(run)
    assert route["status"] == "saturated"
    assert route["sockets"] is None or route["sockets"]["idle"] == {"CLOSE_WAIT": 1}
    stage.upstream.release()
    run.finish()


def assert_all_phases_show(run):
    expected = {"awaiting response", "reading", "part-read", "sending"}
    return run.await_route(lambda route: {group["phase"] for group in route["holders"]} == expected)
