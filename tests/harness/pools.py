"""What a test says of a pool, and how the shared incidents are run on it. A pool's whole test file can be:

def druid(version, java=None):
    return Pool(f"druid {version}", pool_programs("pools/druid", ...), postgresql, "maxActive", java=java)

test_incident = incident_tests(newest=druid("1.2.28"), oldest=druid("1.1.10", java=8))
"""

from collections.abc import Callable
from dataclasses import dataclass

import pytest

from harness import pool_incidents
from harness.databases import PostgreSQL, Redis
from harness.java import Programs


def postgresql(stage):
    server = stage.stack.enter_context(PostgreSQL())
    stage.options["jdbc"] = server.jdbc_url
    return server


def redis(stage):
    server = stage.stack.enter_context(Redis())
    stage.options["port"] = server.port
    return server


def http(stage):
    return stage.upstream


@dataclass(frozen=True)
class Pool:
    client: str  # as reports name it, with its version
    programs: Programs
    peer: Callable  # starts the server, and puts its address in the stage's options
    limit_setting: str  # that advice must name
    route: str = "jdbc:postgresql://127.0.0.1:{port}"
    proves_leak: bool = True
    proves_old_leak: bool = True  # from before an attach, where it proves any
    expires: bool = False  # with the option "expire", it takes a lease back after 3 s
    unlimited_wait_setting: str = ""  # where the pool waits for ever by default
    own_leases: int | None = 0  # that it takes itself as it starts; None if a cancelled caller may have had one
    java: int | None = None
    without: tuple = ()  # the incidents that do not apply

    def has(self, incident):
        if incident in pool_incidents.ON_JDBC:
            return self.peer is postgresql and self.has(pool_incidents.reclaim)
        needs = {pool_incidents.reclaim: self.proves_leak, pool_incidents.expired: self.expires}
        return incident not in self.without and needs.get(incident, True)


def incident_tests(newest, oldest=None, others=(), usual=pool_incidents.USUAL):
    """One test for each incident on each release. Without --matrix: `usual` on the newest, and a leak on the oldest."""

    def cases():
        for pool in filter(None, (newest, oldest, *others)):
            always = usual if pool is newest else (pool_incidents.leak,) if pool is oldest else ()
            for incident in pool_incidents.ALL:
                if pool.has(incident):
                    marks = [] if incident in always else [pytest.mark.matrix]
                    name = f"{pool.client.replace(' ', '-')}-{incident.__name__}"
                    yield pytest.param(pool, incident, id=name, marks=marks)

    @pytest.mark.parametrize(("pool", "incident"), list(cases()))
    def test_incident(stage, pool, incident):
        incident(stage, pool, set_up(stage, pool))

    return test_incident


def set_up(stage, pool):
    """Puts the pool's programs on the stage, with the verifier on, and returns the server."""
    stage.programs, stage.java = pool.programs, pool.java
    stage.jvm_flags += ("-Xverify:all",)
    return pool.peer(stage)
