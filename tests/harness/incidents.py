"""The three cases that every client must pass on every JVM. Each returns the run, which has ended."""

import pytest

from harness.stage import QUIET_S, assert_counts_agree


def in_matrix(*values, **options):
    """A parameter set that runs only with --matrix."""
    return pytest.param(*values, marks=pytest.mark.matrix, **options)


def leak(stage, **options):
    run = stage.run("ErrorBody", **options)
    assert run.checkpoint()["wait_timeouts"] == 3
    run.collect_garbage()
    finding = run.await_finding("leaked", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    route = assert_counts_agree(run, run)
    assert (route["status"], route["limit"]) == ("starved", 3), route
    # Old releases of HikariCP take one more themselves, as they start.
    assert route["leases"] == 23 + route["client"].startswith("hikaricp 2.4"), route
    run.last = run.finish(["leaked"], passing=["abandoned"])
    return run


def undersized(stage, **options):
    run = stage.run("Bursts", limit=2, **options)
    assert run.checkpoint()["wait_timeouts"] > 0
    finding = run.await_finding("pool_too_small")
    stage.assert_site(finding)
    assert finding["evidence"]["limit"] == 2
    assert assert_counts_agree(run, run)["discarded"] == 0
    run.last = run.finish(["pool_too_small"])
    return run


def healthy(stage, **options):
    run = stage.run("Healthy", **options)
    run.checkpoint()
    run.collect_garbage()
    run.watch.look_for(QUIET_S)
    run.await_route(lambda route: route["leased"] >= 3)
    stage.upstream.release()
    run.last = run.finish()
    return run


def healthy_async(stage, **options):
    """An asynchronous client's caller holds nothing, so what is left of the healthy cases is the long poll."""
    run = stage.run("LongPolls", fixed=True, **options)
    run.last = stage.assert_quiet(run)
    return run
