"""What can be told of the holders of a pool of one's own, and what must not be."""

from harness import native
from harness.product import causes
from harness.stage import QUIET_S


def test_a_lease_is_not_abandoned_on_its_age_alone(stage):
    run = native.start(stage, "own_pool", "holds")
    run.checkpoint()
    assert run.watch.look_for(QUIET_S)["routes"][0]["leased"] == 2
    report = run.finish()
    assert report["routes"][0]["leases"] == 2


def test_a_response_that_nobody_reads_is_abandoned_where_reads_are_reported(stage):
    run = native.start(stage, "own_pool", "leaves_unread")
    run.checkpoint()
    finding = run.await_finding("abandoned")
    assert (finding["count"], finding["client"]) == (1, "httpclient-cpp")
    assert finding["site"]["function"].endswith("leaves_unread")
    assert "try-with-resources" not in finding["advice"] and "EntityUtils" not in finding["advice"]


def test_leases_whose_threads_have_ended_are_abandoned(stage):
    run = native.start(stage, "own_pool", "threads_end")
    run.checkpoint()
    finding = run.await_finding("abandoned", lambda finding: finding["count"] == 2)
    assert "has ended" in finding["summary"]


def test_holders_that_wait_on_another_pool_are_held_elsewhere(stage):
    run = native.start(stage, "own_pool", "calls_another_pool")
    run.checkpoint()
    finding = run.await_finding("held_elsewhere")
    assert (finding["doing"], finding["caused_by"]["route"]) == ("other_pool", "http://payments:80")
    assert [finding["kind"] for finding in causes(run.report()) if finding["active"]] == ["held_elsewhere"]
