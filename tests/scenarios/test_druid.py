from harness.databases import POSTGRESQL_DRIVER
from harness.java import pool_programs
from harness.pools import Pool, incident_tests, postgresql


def pool(version, java=None):
    programs = pool_programs("pools/druid", f"com.alibaba:druid:{version}", POSTGRESQL_DRIVER)
    traits = {"unlimited_wait_setting": "maxWait", "expires": True, "java": java}
    return Pool(f"druid {version}", programs, postgresql, "maxActive", **traits)


test_incident = incident_tests(pool("1.2.28"), oldest=pool("1.1.10", java=8))
