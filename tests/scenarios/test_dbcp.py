"""DBCP2, and Tomcat's renamed copy of it."""

from harness.databases import POSTGRESQL_DRIVER
from harness.java import Programs, digest, pool_programs
from harness.paths import BUILD
from harness.pool_incidents import closed, leak, reclaim
from harness.pools import Pool, incident_tests, postgresql
from harness.tools import once


class ForTomcat(Programs):
    """The same driver class, with the packages renamed as Tomcat renames them."""

    def sources(self):
        (family,) = self.files("Family.java")
        text = family.read_text().replace("org.apache.commons.", "org.apache.tomcat.dbcp.")

        def write(directory):
            directory.mkdir()
            (directory / family.name).write_text(text)

        renamed = once(BUILD / "programs" / digest(text), write) / family.name
        return [renamed if path == family else path for path in super().sources()]


def pool(client, programs, java):
    # A closed BasicDataSource has let go of its pool, so its refusals cannot be counted against it.
    traits = {"unlimited_wait_setting": "maxWaitMillis", "expires": True, "java": java, "without": (closed,)}
    return Pool(client, programs, postgresql, "maxTotal", **traits)


def dbcp(version, java=None):
    programs = pool_programs("pools/dbcp", f"org.apache.commons:commons-dbcp2:{version}", POSTGRESQL_DRIVER)
    return pool(f"commons-dbcp {version}", programs, java)


def tomcat(version, java=None):
    programs = pool_programs("pools/dbcp", f"org.apache.tomcat:tomcat-dbcp:{version}", POSTGRESQL_DRIVER)
    return pool(f"tomcat-dbcp {version}", ForTomcat(**vars(programs)), java)


test_incident = incident_tests(dbcp("2.14.0"), oldest=dbcp("2.1.1", java=8))
test_incident_on_tomcats_copy = incident_tests(tomcat("11.0.18"), tomcat("8.5.100", java=8), usual=(leak, reclaim))
