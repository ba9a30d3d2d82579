from harness.databases import POSTGRESQL_DRIVER
from harness.java import pool_programs
from harness.pool_incidents import closed
from harness.pools import Pool, incident_tests, postgresql


def pool(version, java=None):
    programs = pool_programs("pools/c3p0", f"com.mchange:c3p0:{version}", POSTGRESQL_DRIVER)
    traits = {"proves_leak": False, "unlimited_wait_setting": "checkoutTimeout", "expires": True, "java": java}
    # A closed DataSource has let go of its pools, so its refusals cannot be counted against one.
    return Pool(f"c3p0 {version}", programs, postgresql, "maxPoolSize", without=(closed,), **traits)


test_incident = incident_tests(pool("0.15.1"), oldest=pool("0.9.5.5", java=8))
