from harness.databases import POSTGRESQL_DRIVER
from harness.java import pool_programs
from harness.pool_incidents import closed
from harness.pools import Pool, incident_tests, postgresql


def pool(version, **traits):
    programs = pool_programs("pools/tomcat_jdbc", f"org.apache.tomcat:tomcat-jdbc:{version}", POSTGRESQL_DRIVER)
    # A closed DataSource makes a new pool for its next caller.
    return Pool(f"tomcat-jdbc {version}", programs, postgresql, "maxActive", expires=True, without=(closed,), **traits)


# The latest releases keep each handle reachable.
test_incident = incident_tests(pool("11.0.30", proves_leak=False), pool("8.5.100", java=8), others=[pool("11.0.22")])
