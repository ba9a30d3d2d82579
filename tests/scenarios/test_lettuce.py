from dataclasses import replace

import pytest

from harness.java import object_pool_programs
from harness.pool_incidents import cannot_connect, leak, reclaim, slow_upstream
from harness.pools import Pool, incident_tests, redis, set_up


def pool(version, pool_version, java=None):
    jars = (f"io.lettuce:lettuce-core:{version}", f"org.apache.commons:commons-pool2:{pool_version}")
    traits = {"proves_old_leak": False, "unlimited_wait_setting": "maxWait", "java": java}
    programs = object_pool_programs("pools/lettuce", *jars)
    return Pool(f"lettuce {version}", programs, redis, "maxTotal", "redis://127.0.0.1:{port}", **traits)


NEWEST = pool("7.9.0.RELEASE", "2.13.1")
test_incident = incident_tests(
    NEWEST,
    oldest=pool("5.3.7.RELEASE", "2.8.1", java=8),
    usual=(leak, slow_upstream, cannot_connect, reclaim),
)


@pytest.mark.matrix
def test_pool_that_wraps_nothing_as_in_spring_is_promised_neither_proof_nor_reclaim(stage):
    stage.options["unwrapped"] = True
    leak(stage, replace(NEWEST, proves_leak=False), set_up(stage, NEWEST))
