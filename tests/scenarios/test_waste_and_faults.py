"""Connections that are thrown away, and pools that are misused or broken."""

import dataclasses

import pytest

from harness.java import HTTPCLIENT4_ONLY
from harness.stage import assert_counts_agree


@pytest.mark.parametrize(
    ("reason", "options"),
    [("closed_unread", {}), ("aborted", {"abort": True}), ("server_close", {"consume": True, "query": "close=1"})],
)
def test_churn_names_its_reason_its_line_and_the_retries(each_stage, reason, options):
    stage = each_stage
    run = stage.run("Churn", **options)
    assert run.checkpoint()["failures"] == 0
    finding = run.await_finding("connection_churn", lambda finding: finding["evidence"]["recent_leases"] == 82)
    stage.assert_site(finding)
    assert finding["evidence"]["reason"] == reason
    assert (
        finding["evidence"]["reasons"][reason]
        == finding["evidence"]["statuses"]["200"]
        == (78 if "query" in options else 80)
    )
    assert finding["evidence"]["retries"] == run.metric("retries_total") == 2
    assert run.await_finding("risky_config")["evidence"]["settings"] == [
        "lease_timeout",
        "connect_timeout",
        "read_timeout",
    ]
    assert run.finish(["connection_churn"])["routes"][0]["leases"] == stage.upstream.requests


def test_server_that_closes_first_gives_stale_connections_and_its_idle_limit(each_stage):
    stage = each_stage
    run = stage.run("Stale")
    assert run.checkpoint()["failures"] == 0
    finding = run.await_finding(
        "stale_connections", lambda finding: finding["count"] == finding["evidence"]["retries"] == 3
    )
    stage.assert_site(finding)
    assert finding["evidence"]["failed_after_idle_ms"] > 800
    if stage.kernel:
        assert 250 < finding["evidence"]["peer_idle_limit_ms"] < 800
    run.finish(["stale_connections"])


def test_client_per_upload_is_one_finding_and_one_series(each_stage):
    stage = each_stage
    run = stage.run("ClientPerUpload")
    run.checkpoint()
    stage.assert_site(run.await_finding("pool_per_request", lambda finding: finding["count"] == 60))
    assert [sample.value for sample in run.samples() if sample.name == "leasewatch_leases_total"] == [60]
    run.finish(["pool_per_request"])


def test_error_that_shuts_the_pool_down_is_named(each_stage):
    stage = each_stage
    run = stage.run("ErrorInRequest")
    assert run.checkpoint()["failures"] == 5
    finding = run.await_finding("pool_shut_down", lambda finding: finding["count"] == 5)
    stage.assert_site(finding)
    assert finding["evidence"]["closed_by_error"]
    assert finding["stack"][0]["function"].endswith("ConnectionManager.shutdown")
    assert run.finish(["pool_shut_down"])["routes"][0]["status"] == "closed"


def test_close_of_a_shared_client_is_named(stage):
    run = stage.run("ErrorInRequest", close=True)
    run.checkpoint()
    finding = run.await_finding("pool_shut_down")
    stage.assert_site(finding, "close")
    assert not finding["evidence"]["closed_by_error"]
    run.finish(["pool_shut_down"])


@pytest.mark.parametrize("main", ["Churn", "Stale", "ClientPerUpload", "ErrorInRequest"])
def test_twin_is_quiet(each_stage, main):
    each_stage.assert_quiet(each_stage.run(main, fixed=True))


def test_slot_lost_to_a_cancel_is_the_librarys_fault(each_stage):
    stage = each_stage
    stage.tls = False
    stage.programs = dataclasses.replace(HTTPCLIENT4_ONLY, coordinates=("org.apache.httpcomponents:httpclient:4.5.2",))
    run = stage.run("CancelRace")
    assert run.checkpoint()["leased"] == 1
    finding = run.await_finding("lost_by_library")
    stage.assert_site(finding, "pool")
    assert (finding["count"], finding["client"]) == (1, "httpclient 4.5.2")
    assert_counts_agree(run, run, ["leased"])
    run.finish(["lost_by_library"])


def test_same_cancel_on_a_mended_library_is_quiet(stage):
    stage.programs = HTTPCLIENT4_ONLY
    assert stage.assert_quiet(stage.run("CancelRace"))["routes"][0]["leases"] == 1
