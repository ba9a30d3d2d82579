from harness.databases import POSTGRESQL_DRIVER
from harness.java import pool_programs
from harness.pools import Pool, incident_tests, postgresql


def pool(version):
    programs = pool_programs("pools/agroal", f"io.agroal:agroal-pool:{version}", POSTGRESQL_DRIVER)
    return Pool(f"agroal {version}", programs, postgresql, "maxSize", unlimited_wait_setting="acquisitionTimeout")


test_incident = incident_tests(pool("3.2.1"), oldest=pool("1.16"))
