"""Leases that never come back, or not in time."""

import pytest

from harness.stage import assert_counts_agree


def test_body_read_only_on_success_is_a_proven_leak(each_stage):
    stage = each_stage
    run = stage.run("ErrorBody")
    assert run.checkpoint()["wait_timeouts"] == 3
    run.collect_garbage()

    finding = run.await_finding("leaked", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert finding["evidence"]["statuses"] == {"502": 2, "503": 1}
    assert "all on status 5xx" in finding["summary"]
    assert finding["evidence"]["phases"] == {"unread": 3}
    assert "evictors never touch leased connections" in finding["advice"]
    assert (finding["pool"], finding["route"]) == ("ErrorBody.main", stage.upstream.url)

    route = assert_counts_agree(run, run)
    assert (route["status"], route["limit"], route["pool_limit"]) == ("starved", 3, 20)
    assert route["leases"] == stage.upstream.requests == 23
    assert run.metric("leaked_leases") == run.metric("leases_leaked_total") == run.metric("wait_timeouts_total") == 3
    run.finish(["leaked"], passing=["abandoned"])


def test_stream_dropped_on_a_parse_error_is_suspected_and_then_proven(each_stage):
    stage = each_stage
    run = stage.run("UnclosedStream")
    run.checkpoint()
    stage.upstream.close_connections()
    suspicion = run.await_report(lambda report: [f for f in report["findings"] if f["count"] == 3])[0]
    assert suspicion["kind"] in ("abandoned", "leaked")
    stage.assert_site(suspicion)

    run.collect_garbage()
    finding = run.await_finding("leaked", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert finding["evidence"]["phases"] == {"part-read": 3}
    route = assert_counts_agree(run, run, ["leased", "idle"])
    if stage.kernel:
        assert (route["sockets"]["leased"], route["sockets"]["idle"]) == ({"CLOSE_WAIT": 3}, {"CLOSE_WAIT": 2})
        assert (finding["evidence"]["sockets"], finding["evidence"]["idle_close_wait"]) == ({"CLOSE_WAIT": 3}, 2)
        assert run.metric("sockets", state="CLOSE_WAIT", leased="true") == 3
        assert 3 * 10_000 < finding["evidence"]["unread_bytes"] == run.metric("socket_unread_bytes") < 3 * 40_100
    else:
        assert route["sockets"] is None
    report = run.finish(["leaked"], passing=["abandoned"])
    assert report["routes"][0]["abandoned_withdrawn"] == 0


def test_slow_leak_in_a_large_pool_gives_the_time_left_and_then_the_blocked_threads(each_stage):
    stage = each_stage
    run = stage.run("UnclosedObject")
    run.checkpoint()
    run.await_route(lambda route: route["leased"] >= 30)
    run.collect_garbage()
    finding = run.await_finding("leaked", lambda finding: "empty_in_ms" in finding["evidence"])
    stage.assert_site(finding)
    # About 990 slots are left, and one goes every 100 ms or a little more.
    assert 80_000 < finding["evidence"]["empty_in_ms"] < 400_000

    run.resume()
    run.checkpoint()
    run.collect_garbage()
    finding = run.await_finding("leaked", lambda f: f["count"] == 1024 and f["evidence"]["waiting"] == 20)
    assert finding["headline"] == "1024 of 1024 slots lost, 20 callers waiting"
    assert run.metric("pool_empty_in_seconds") == 0
    assert assert_counts_agree(run, run)["wait_timeouts"] == 0
    run.finish(["leaked"], passing=["abandoned"])


def test_streams_kept_in_a_list_are_suspected_and_then_cleared(each_stage):
    stage = each_stage
    run = stage.run("KeptStreams")
    run.checkpoint()
    run.collect_garbage()
    finding = run.await_finding("abandoned", lambda finding: finding["count"] == 4)
    stage.assert_site(finding)
    assert (finding["certainty"], finding["evidence"]["phases"]) == ("suspected", {"part-read": 4})
    assert assert_counts_agree(run, run)["waiting"] == 8

    run.resume()
    run.checkpoint()
    run.await_route(lambda route: route["abandoned_withdrawn"] == 4)
    assert run.finish(passing=["abandoned"])["routes"][0]["leaked"] == 0


def test_threads_that_wait_on_the_pool_they_hold_are_nested(each_stage):
    stage = each_stage
    run = stage.run("Nested")
    run.checkpoint()
    finding = run.await_finding("nested_lease", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    inner = stage.programs.line_of("Nested", "inner")
    assert {"function": "com.shop.Nested.search", "file": "Nested.java", "line": inner} in finding["waiter_stack"]
    (holders,) = run.await_route(lambda route: route["holders"][0]["newest_ms"] > 3000)["holders"]
    assert (holders["count"], holders["phase"]) == (3, "waiting on the same pool")
    assert_counts_agree(run, run)
    run.finish(["nested_lease"])


def test_nested_wait_that_times_out_was_not_idle_time(stage):
    run = stage.run("Nested", leaseTimeout=3500)
    run.checkpoint()
    run.await_finding("nested_lease")
    (finding,) = (f for f in run.finish(["nested_lease"])["findings"] if f["kind"] == "nested_lease")
    assert not finding["active"]


def test_loop_that_opens_more_streams_than_slots_is_abandoned_by_its_own_waiter(each_stage):
    stage = each_stage
    run = stage.run("OpeningLoop", thread="merger")
    run.checkpoint()
    finding = run.await_finding("abandoned", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert 'Thread "merger" opened all 3' in finding["summary"]
    assert_counts_agree(run, run)
    run.finish(["abandoned"])


@pytest.mark.parametrize(
    "main", ["ErrorBody", "UnclosedStream", "UnclosedObject", "KeptStreams", "Nested", "OpeningLoop"]
)
def test_twin_is_quiet(each_stage, main):
    each_stage.assert_quiet(each_stage.run(main, fixed=True))
