"""commons-pool2, with objects of a class that no adapter knows. Its users have test files of their own."""

import pytest

from harness import pool_incidents
from harness.java import object_pool_programs
from harness.pools import Pool, incident_tests, redis, set_up
from harness.stage import assert_counts_agree


def pool(version, java=None):
    programs = object_pool_programs("pools/commons_pool", f"org.apache.commons:commons-pool2:{version}")
    traits = {"proves_leak": False, "unlimited_wait_setting": "maxWait", "java": java}
    return Pool(f"commons-pool2 {version}", programs, redis, "maxTotal", "driver.Family.Session", **traits)


NEWEST = pool("2.13.1")
test_incident = incident_tests(NEWEST, oldest=pool("2.4.2", java=8))


@pytest.mark.matrix
@pytest.mark.parametrize("version", ["2.6.2", "2.9.0", "2.10.0", "2.11.1", "2.12.1"])
def test_lease_counts_once_whichever_overload_calls_the_other(stage, version):
    pool_incidents.leak(stage, pool(version), set_up(stage, pool(version)))


def test_caller_that_is_refused_at_once_counts_as_a_timeout(stage):
    set_up(stage, NEWEST)
    run = stage.run("ErrorBody", refuse=True)
    assert run.checkpoint()["wait_timeouts"] == 3
    assert_counts_agree(run, run)
    run.await_route(lambda route: route["status"] == "starved")


@pytest.mark.matrix
def test_pool_with_no_limit_needs_no_timeout(stage):
    set_up(stage, NEWEST)
    report = stage.assert_quiet(stage.run("ErrorBody", fixed=True, limit=-1, wait=0))
    assert report["findings"] == []
